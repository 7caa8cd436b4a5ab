//! The temporary folder of one container: its root, and the runtime's files beside it.

use rustix::fs::{self, AtFlags, Gid, Mode, OFlags, StatVfsMountFlags, Timespec, Timestamps, Uid, XattrFlags};
use scratchkit_common::{Context, Result, TempFolder, ensure};
use scratchkit_tree::{Entry, ImagePath, Kind, Tree};
use std::fs::{File, Permissions};
use std::io::{self, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub(crate) const FILE_CAPABILITIES: &str = "security.capability";
pub(crate) const ROOT: &str = "rootfs";

pub(crate) struct Bundle {
    root: File,
    /// Only its owner may enter, so no other user of the host can reach a setuid file or a secret in it.
    private: PathBuf,
    /// Holds `private`. If this process is killed, the next one removes it.
    temporary: TempFolder,
}

impl Bundle {
    /// Without `real_ids`, every file belongs to the caller and has no capabilities.
    pub(crate) fn unpack(tree: &Tree, real_ids: bool) -> Result<Self> {
        let bundle = Self::empty().context("cannot create a temporary root; TMPDIR chooses the folder")?;
        let mut folders = Vec::new();
        // A tree's paths pass through folders only, and each entry is created anew, so no symlink is ever followed.
        for (path, entry) in tree.iter() {
            let created = bundle.create(&path, entry, real_ids);
            created.with_context(|| format!("cannot unpack {path} into {}", bundle.path().display()))?;
            folders.extend(entry.is_folder().then_some((path, entry)));
        }
        // Last and innermost first, because a folder's own mode may lock us out.
        for (path, entry) in folders.iter().rev() {
            bundle.set_metadata(path, entry, real_ids).with_context(|| format!("cannot unpack {path}"))?;
        }
        Ok(bundle)
    }

    fn empty() -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("scratchkit-").permissions(Permissions::from_mode(0o700));
        // runc refuses a root with a symlink in its path.
        let temporary = TempFolder::new_in(&tempfile::env::temp_dir().canonicalize()?)?;
        let private = builder.tempdir_in(temporary.path())?.keep();
        let flags = fs::statvfs(&private)?.f_flag;
        ensure!(
            !flags.contains(StatVfsMountFlags::NOEXEC),
            "{} is mounted noexec",
            tempfile::env::temp_dir().display()
        );
        std::fs::create_dir(private.join(ROOT))?;
        let root = File::open(private.join(ROOT))?;
        root.set_permissions(Permissions::from_mode(0o755))?;
        Ok(Self { root, private, temporary })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.private
    }

    /// The folder in TMPDIR that holds all of it.
    pub(crate) fn outermost(&self) -> &TempFolder {
        &self.temporary
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    fn create(&self, path: &ImagePath, entry: &Entry, real_ids: bool) -> Result<()> {
        match &entry.kind {
            Kind::Folder(_) => fs::mkdirat(&self.root, path.relative(), Mode::RWXU)?,
            Kind::File(content) => {
                let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
                let mut file = File::from(fs::openat(&self.root, path.relative(), flags, Mode::RUSR | Mode::WUSR)?);
                io::copy(&mut BufReader::with_capacity(1 << 16, content.open()?), &mut file)?;
                self.set_metadata(path, entry, real_ids)?;
                // A change of owner would have cleared them.
                if let Some(capabilities) = entry.meta.xattrs.get(FILE_CAPABILITIES).filter(|_| real_ids) {
                    fs::fsetxattr(&file, FILE_CAPABILITIES, capabilities, XattrFlags::empty())?;
                }
            }
            Kind::Symlink(target) => {
                fs::symlinkat(target.as_slice(), &self.root, path.relative())?;
                self.set_metadata(path, entry, real_ids)?;
            }
            // An image gets no devices but the runtime's.
            Kind::Special => {}
        }
        Ok(())
    }

    fn set_metadata(&self, path: &ImagePath, Entry { kind, meta, .. }: &Entry, real_ids: bool) -> Result<()> {
        let (path, itself) = (path.relative(), AtFlags::SYMLINK_NOFOLLOW);
        if real_ids {
            ensure!(meta.uid != u32::MAX && meta.gid != u32::MAX, "its owner is not a valid id");
            fs::chownat(&self.root, path, Some(Uid::from_raw(meta.uid)), Some(Gid::from_raw(meta.gid)), itself)?;
        }
        if !matches!(kind, Kind::Symlink(_)) {
            fs::chmodat(&self.root, path, Mode::from_raw_mode(meta.mode), AtFlags::empty())?;
        }
        let time = Timespec { tv_sec: meta.mtime.try_into().unwrap_or(i64::MAX), tv_nsec: 0 };
        Ok(fs::utimensat(&self.root, path, &Timestamps { last_access: time, last_modification: time }, itself)?)
    }
}
