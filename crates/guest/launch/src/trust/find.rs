//! From files, folders and patterns to certificates.

use crate::files::{self, kind};
use alloc::vec::Vec;
use rustix::fs::FileType;
use rustix::io::Errno;
use scratchkit_bare::path::{self, Quoted};
use scratchkit_bare::report::Outcome;
use scratchkit_bare::text;
use scratchkit_certs::{Certificate, Refusal};
use scratchkit_syntax::pattern;

pub const MAX_FILE_SIZE: usize = scratchkit_certs::MAX_FILE_SIZE as usize;

/// In a folder, a file with such an ending must hold a certificate.
const ENDINGS: &str = "crt cer cert pem der ca ca-bundle p7b p7c";

/// Each certificate once, with the first file that held it.
#[derive(Default)]
pub(super) struct Found(pub(super) Vec<(Certificate, Vec<u8>)>);

impl Found {
    pub(super) fn search(&mut self, place: &[u8]) -> Outcome {
        for alternative in pattern::alternatives(place).map_err(|cause| refusal(place, &cause))? {
            for path in matches(&alternative)? {
                match files::lstat(&path) {
                    Err(Errno::NOENT | Errno::NOTDIR) => {}
                    _ if is_folder(&path) => self.add_folder(&path)?,
                    _ => self.add_file(&path, true)?,
                }
            }
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &[u8]) -> Outcome {
        let names = files::visible_names(folder).map_err(|errno| unreadable(folder, errno))?;
        let has_ca = names.iter().any(|name| name == b"ca.crt");
        for name in &names {
            let ending = name.rsplit(|byte| *byte == b'.').next().unwrap_or_default();
            let ends_in = |known: &str| ending.eq_ignore_ascii_case(known.as_bytes());
            // Beside its CA, the tls.crt of a Secret is somebody's identity and not a root.
            let is_identity = ends_in("key") || has_ca && name == b"tls.crt";
            let file = path::join(folder, name);
            if !is_identity && !is_folder(&file) {
                self.add_file(&file, ENDINGS.split(' ').any(ends_in))?;
            }
        }
        Ok(())
    }

    fn add_file(&mut self, file: &[u8], must_hold_one: bool) -> Outcome {
        let bytes = match files::stat(file) {
            Ok(stat) if kind(&stat) != FileType::RegularFile => Ok(Vec::new()),
            _ => files::read(file, MAX_FILE_SIZE),
        };
        let certificates = match bytes.map(|bytes| scratchkit_certs::read(&bytes)) {
            Ok(Ok(certificates)) => certificates,
            Ok(Err(why)) if must_hold_one || why == Refusal::Damaged => {
                return Err(refusal(file, &text!(why.cause(), ": ", why.cure())));
            }
            Err(errno) if must_hold_one || errno == Errno::ACCESS => return Err(unreadable(file, errno)),
            _ => Vec::new(),
        };
        for certificate in certificates {
            // Signatures come last, and differ at once.
            if !self.0.iter().any(|(known, _)| known.der().iter().rev().eq(certificate.der().iter().rev())) {
                self.0.push((certificate, file.to_vec()));
            }
        }
        Ok(())
    }
}

/// The paths that a pattern without braces may mean. They need not exist.
fn matches(pattern: &[u8]) -> Outcome<Vec<Vec<u8>>> {
    let mut paths = alloc::vec![text!("/")];
    for part in pattern.split(|byte| *byte == b'/').filter(|part| !part.is_empty()) {
        for folder in core::mem::take(&mut paths) {
            if !pattern::has_wildcard(part) {
                paths.push(path::join(&folder, part));
                continue;
            }
            let names = match files::visible_names(&folder) {
                Err(Errno::NOENT | Errno::NOTDIR) => continue,
                names => names.map_err(|errno| unreadable(&folder, errno))?,
            };
            paths.extend(names.iter().filter(|name| pattern::fits(part, name)).map(|name| path::join(&folder, name)));
        }
    }
    Ok(paths)
}

fn is_folder(path: &[u8]) -> bool {
    files::stat(path).is_ok_and(|stat| kind(&stat) == FileType::Directory)
}

fn unreadable(path: &[u8], errno: Errno) -> Vec<u8> {
    refusal(path, &files::unreadable(errno, MAX_FILE_SIZE))
}

fn refusal(path: &[u8], cause: &[u8]) -> Vec<u8> {
    text!("trust: ", Quoted(path), " ", cause)
}
