//! The temporary folder of one container: its root, with its volumes and the runtime's files beside it.

use crate::mounts::below;
use rustix::fs::{self, AtFlags, Gid, Mode, OFlags, StatVfsMountFlags, Timespec, Timestamps, Uid, XattrFlags};
use scratchkit_common::{Context, Result, TempFolder, ensure};
use scratchkit_tree::{Entry, ImagePath, Kind, Tree};
use std::borrow::Cow;
use std::fs::{File, Permissions};
use std::io::{self, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub(crate) const FILE_CAPABILITIES: &str = "security.capability";
pub(crate) const ROOT: &str = "rootfs";
const VOLUMES: &str = "volumes";

pub(crate) struct Bundle {
    root: File,
    /// Has a numbered folder for each of `volumes`. They lie outside the root, where no outer mount can hide them.
    volume_store: File,
    /// Outer ones first.
    volumes: Vec<ImagePath>,
    /// Only its owner may enter, so no other user of the host can reach a setuid file or a secret in it.
    private: PathBuf,
    /// Holds `private`. If this process is killed, the next one removes it.
    temporary: TempFolder,
}

impl Bundle {
    /// Without `real_ids`, every file belongs to the caller and has no capabilities.
    pub(crate) fn unpack(tree: &Tree, volumes: Vec<ImagePath>, real_ids: bool) -> Result<Self> {
        let bundle = Self::empty(volumes).context("cannot create a temporary root; TMPDIR chooses the folder")?;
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

    fn empty(volumes: Vec<ImagePath>) -> Result<Self> {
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
        std::fs::create_dir(private.join(VOLUMES))?;
        let volume_store = File::open(private.join(VOLUMES))?;
        Ok(Self { root, volume_store, volumes, private, temporary })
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

    /// The folder to mount for the volume at `path`.
    pub(crate) fn volume(&self, path: &ImagePath) -> PathBuf {
        let number = self.volumes.iter().position(|volume| volume == path).expect("every volume was unpacked");
        self.file(VOLUMES).join(number.to_string())
    }

    /// Where `path` is unpacked: in the innermost of `volumes` that holds it, or else in the root.
    fn place<'a>(&self, path: &'a ImagePath, volumes: &[ImagePath]) -> (&File, Cow<'a, [u8]>) {
        match volumes.iter().enumerate().rev().find_map(|(number, volume)| Some((number, below(path, volume)?))) {
            Some((number, rest)) => (&self.volume_store, [format!("{number}/").as_bytes(), rest].concat().into()),
            None => (&self.root, path.relative().into()),
        }
    }

    fn create(&self, path: &ImagePath, entry: &Entry, real_ids: bool) -> Result<()> {
        let (top, name) = self.place(path, &self.volumes);
        match &entry.kind {
            Kind::Folder(_) => {
                fs::mkdirat(top, &*name, Mode::RWXU)?;
                if let Some(number) = self.volumes.iter().position(|volume| volume == path) {
                    let (top, mount_point) = self.place(path, &self.volumes[..number]);
                    fs::mkdirat(top, &*mount_point, Mode::RWXU)?;
                }
            }
            Kind::File(content) => {
                let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
                let mut file = File::from(fs::openat(top, &*name, flags, Mode::RUSR | Mode::WUSR)?);
                io::copy(&mut BufReader::with_capacity(1 << 16, content.open()?), &mut file)?;
                self.set_metadata(path, entry, real_ids)?;
                // A change of owner would have cleared them.
                if let Some(capabilities) = entry.meta.xattrs.get(FILE_CAPABILITIES).filter(|_| real_ids) {
                    fs::fsetxattr(&file, FILE_CAPABILITIES, capabilities, XattrFlags::empty())?;
                }
            }
            Kind::Symlink(target) => {
                fs::symlinkat(target.as_slice(), top, &*name)?;
                self.set_metadata(path, entry, real_ids)?;
            }
            // An image gets no devices but the runtime's.
            Kind::Special => {}
        }
        Ok(())
    }

    fn set_metadata(&self, path: &ImagePath, Entry { kind, meta, .. }: &Entry, real_ids: bool) -> Result<()> {
        let (top, name) = self.place(path, &self.volumes);
        let (path, itself) = (&*name, AtFlags::SYMLINK_NOFOLLOW);
        if real_ids {
            ensure!(meta.uid != u32::MAX && meta.gid != u32::MAX, "its owner is not a valid id");
            fs::chownat(top, path, Some(Uid::from_raw(meta.uid)), Some(Gid::from_raw(meta.gid)), itself)?;
        }
        if !matches!(kind, Kind::Symlink(_)) {
            fs::chmodat(top, path, Mode::from_raw_mode(meta.mode), AtFlags::empty())?;
        }
        let time = Timespec { tv_sec: meta.mtime.try_into().unwrap_or(i64::MAX), tv_nsec: 0 };
        Ok(fs::utimensat(top, path, &Timestamps { last_access: time, last_modification: time }, itself)?)
    }
}
