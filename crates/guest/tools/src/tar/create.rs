//! `tar -c`

use super::header::{self, Member};
use super::stream::{BUFFER, Output};
use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use rustix::fd::OwnedFd;
use rustix::fs::{self, FileType, OFlags, Stat};
use scratchkit_bare::files::{self, Identity};
use scratchkit_bare::path::{self, Quoted};
use scratchkit_bare::report::{Context, Outcome, Report};
use scratchkit_bare::{complain, text};

/// A file, and its status as its header gives it.
type Opened = (OwnedFd, Stat);

pub(super) struct Packer<'a> {
    pub(super) report: &'a Report,
    pub(super) output: Output<'a>,
    pub(super) announce: &'a dyn Fn(&[u8]),
    /// The archive and the file that it replaces, which may lie among the files.
    pub(super) archive: [Option<Identity>; 2],
    pub(super) linked: BTreeMap<Identity, Vec<u8>>,
}

impl Packer<'_> {
    /// A file that cannot be read is reported and passed over. An error is about the archive itself.
    pub(super) fn pack(mut self, operands: &[&[u8]]) -> Outcome {
        for path in operands {
            let parts: Vec<&[u8]> = path.split(|byte| *byte == b'/').collect();
            let safe = parts.rsplit(|part| *part == b"..").next().unwrap_or_default();
            let name = safe.iter().filter(|part| !part.is_empty()).copied().collect::<Vec<_>>().join(&b'/');
            if path.starts_with(b"/") || safe.len() < parts.len() {
                complain!(
                    "tar: Removing leading `",
                    if path.starts_with(b"/") { "/" } else { "../" },
                    "' from member names"
                );
            }
            self.add(path, if name.is_empty() { b"." } else { &name })?;
        }
        self.output.write(&[0; 1024])?;
        self.output.finish()
    }

    fn add(&mut self, path: &[u8], name: &[u8]) -> Outcome {
        let (member, file) = match self.describe(path, name) {
            Ok(Some(found)) => found,
            other => {
                self.report.record(other.map(drop));
                return Ok(());
            }
        };
        (self.announce)(&member.name);
        header::write(&member, &mut self.output)?;
        if let Some((file, stat)) = file {
            self.pour(&file, &stat, path)?;
        }
        if member.kind == header::FOLDER {
            let listed = files::list(path).context("cannot read", path);
            let mut names = listed.map_err(|message| self.report.record(Err(message))).unwrap_or_default();
            names.sort_unstable();
            names.iter().try_for_each(|child| self.add(&path::join(path, child), &path::join(name, child)))?;
        }
        Ok(())
    }

    fn describe(&mut self, path: &[u8], name: &[u8]) -> Outcome<Option<(Member, Option<Opened>)>> {
        let stat = files::status(path, false).context("cannot read", path)?;
        let (identity, mode) = (files::identity(&stat), stat.st_mode & 0o7777);
        let plain = Member {
            name: name.to_vec(),
            mode,
            uid: stat.st_uid,
            gid: stat.st_gid,
            mtime: stat.st_mtime,
            ..Member::default()
        };
        let member = match (files::kind(&stat), self.linked.get(&identity)) {
            (FileType::Directory, _) => Member { kind: header::FOLDER, name: text!(name, "/"), ..plain },
            (FileType::Symlink, _) => {
                Member { kind: header::SYMLINK, link: files::read_link(path).context("cannot read", path)?, ..plain }
            }
            (FileType::Fifo, _) => Member { kind: header::FIFO, ..plain },
            (FileType::RegularFile, Some(first)) => Member { kind: header::HARD_LINK, link: first.clone(), ..plain },
            (FileType::RegularFile, None) if !self.archive.contains(&Some(identity)) => {
                let file = files::open(path, OFlags::RDONLY | OFlags::NONBLOCK, 0).context("cannot read", path)?;
                if stat.st_nlink > 1 {
                    self.linked.insert(identity, name.to_vec());
                }
                return Ok(Some((
                    Member { kind: header::FILE, size: stat.st_size as u64, ..plain },
                    Some((file, stat)),
                )));
            }
            _ => {
                complain!("tar: ", Quoted(path), " is left out: it is a socket, a device or the archive itself");
                return Ok(None);
            }
        };
        Ok(Some((member, None)))
    }

    /// Writes exactly as many bytes as the header has promised.
    fn pour(&mut self, file: &OwnedFd, before: &Stat, path: &[u8]) -> Outcome {
        let size = before.st_size as u64;
        let (mut buffer, mut left, mut fault) = (vec![0; size.min(BUFFER as u64) as usize], size, Ok(()));
        while left > 0 {
            let piece = &mut buffer[..left.min(BUFFER as u64) as usize];
            let read = fault.clone().and_then(|()| match rustix::io::read(file, &mut *piece) {
                Ok(0) => Err(text!(Quoted(path), " shrank while it was read; the rest is zeros")),
                other => other.context("cannot read", path),
            });
            let count = read.unwrap_or_else(|message| {
                fault = Err(message);
                piece.fill(0);
                piece.len()
            });
            self.output.write(&piece[..count])?;
            left -= count as u64;
        }
        let version =
            |stat: &Stat| (stat.st_size, stat.st_mtime, stat.st_mtime_nsec, stat.st_ctime, stat.st_ctime_nsec);
        if fault.is_ok() && fs::fstat(file).map(|after| version(&after)) != Ok(version(before)) {
            fault = Err(text!(Quoted(path), ": file changed as we read it; stop what writes to it, and pack it again"));
        }
        self.report.record(fault);
        self.output.write(header::padding(size))
    }
}
