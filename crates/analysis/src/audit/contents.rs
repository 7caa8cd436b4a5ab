//! Findings about what files hold. Every file is looked at, by this build or by an earlier one.

use super::plain_files::PlainFiles;
use super::{credentials, keys};
use crate::finding::Finding;
use crate::installed::is_folder_of_packages;
use scratchkit_common::{Result, threads};
use scratchkit_definition::Check;
use scratchkit_oci::RunConfig;
use scratchkit_syntax::format::Format;
use scratchkit_tree::{AddEntry, Content, Entry, ImagePath, Origin, Provider};
use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use xxhash_rust::xxh3::Xxh3Default;

/// This much tells text from anything else, and holds any key that is not text.
const HEAD: u64 = 16 << 10;
/// How much of a text is searched at a time.
const PIECE: u64 = 1 << 20;
const FILES_WORTH_A_THREAD: usize = 64;
/// Where the package managers of languages put other people's libraries, whose tests have keys.
const LIBRARY_FOLDERS: [&str; 4] = ["node_modules", "site-packages", "dist-packages", "__pypackages__"];
/// These mean the same in a project, but an image may have any folder of such a name.
const LIBRARY_FOLDERS_OF_PROJECTS: [&str; 3] = ["gems", "vendor", "third_party"];

pub(crate) type File<'a> = (ImagePath, &'a Entry);

/// What the bytes of a file are, whatever it is called.
#[derive(Clone, Copy, PartialEq)]
enum Contents {
    Plain,
    Elf,
    PrivateKey,
    CloudKey,
    Login,
    LfsPointer,
}

/// Adds to `findings`, and returns the ELF files. `link_names` has, for a file, the name of a symlink to it that says
/// that it holds a login.
pub(crate) fn check<'a>(
    files: Vec<File<'a>>,
    link_names: &HashMap<ImagePath, ImagePath>,
    known: PlainFiles,
    findings: &mut Vec<Finding>,
) -> Result<Vec<File<'a>>> {
    let mut seen = HashSet::new();
    let contents = files.iter().filter_map(|(_, entry)| entry.content());
    let distinct = Vec::from_iter(contents.filter(|content| !content.is_shared() || seen.insert(content.identity())));
    let looked_at = threads::map(&distinct, FILES_WORTH_A_THREAD, |content| {
        known.find_or(content, || read(&mut content.open()?, content.size()), Contents::Plain)
    });

    let (mut notable, mut plain) = (HashMap::new(), Vec::new());
    for (content, outcome) in distinct.iter().zip(looked_at) {
        match outcome? {
            (Contents::Plain, key) => plain.extend(key),
            (other, _) => drop(notable.insert(content.identity(), other)),
        }
    }
    known.save(plain);

    let mut binaries = Vec::new();
    for (path, entry) in files {
        let Some(content) = entry.content() else { continue };
        let (check, what) = match notable.get(&content.identity()) {
            Some(Contents::Elf) => {
                binaries.push((path, entry));
                continue;
            }
            Some(Contents::LfsPointer) => {
                let what = "is a Git LFS pointer, and not the file that it stands for";
                let finding = Finding::about(Check::LfsPointer, &path, what, "run `git lfs pull`");
                findings.push(if is_users_own(&path, entry) { finding.grave() } else { finding });
                continue;
            }
            Some(Contents::PrivateKey) if is_test_of_package(&path) => continue,
            Some(Contents::PrivateKey) => (Check::PrivateKey, "a private key"),
            Some(Contents::CloudKey) => (Check::Credentials, "the key of a cloud account"),
            Some(Contents::Login) => (Check::Credentials, "a login"),
            Some(Contents::Plain) | None => {
                let link = link_names.get(&path).map_or(&[][..], ImagePath::relative);
                match credentials::in_settings_file(&[path.relative(), &source_path(&path, entry), link], content)? {
                    Some(what) => (Check::Credentials, what),
                    None => continue,
                }
            }
        };
        let finding = Finding::about(check, &path, &format!("holds {what}"), &cure(check, &path, entry));
        findings.push(if is_users_own(&path, entry) { finding.grave() } else { finding });
    }
    Ok(binaries)
}

/// A checksum of each file. The audit looks at the bytes on the way, so that it need not read them again.
pub fn checksums(files: &[Content], known: &mut PlainFiles) -> Result<Vec<u64>> {
    let look_at = |content: &Content| -> Result<_> {
        let mut reader = Summing(content.open()?, Xxh3Default::new());
        let (contents, key) = known.find_or(content, || read(&mut reader, content.size()), Contents::Plain)?;
        io::copy(&mut reader, &mut io::sink())?;
        Ok((reader.1.digest(), (contents == Contents::Plain).then_some(key)))
    };
    let results = threads::map(files, FILES_WORTH_A_THREAD, look_at).into_iter().collect::<Result<Vec<_>>>()?;
    known.add(files.iter().zip(&results).filter_map(|(content, (_, key))| Some((content.clone(), (*key)?))));
    Ok(results.iter().map(|(checksum, _)| *checksum).collect())
}

struct Summing<R>(R, Xxh3Default);

impl<R: Read> Read for Summing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|read| self.1.update(&buffer[..*read]))
    }
}

fn read(reader: &mut impl Read, size: u64) -> Result<Contents> {
    let mut bytes = Vec::with_capacity(size.min(HEAD + PIECE) as usize);
    bytes.resize(size.min(HEAD) as usize, 0);
    reader.read_exact(&mut bytes)?;
    match Format::of(&bytes) {
        // A program may hold a key's marker, or a key for its self-tests.
        Format::Elf => return Ok(Contents::Elf),
        Format::LfsPointer => return Ok(Contents::LfsPointer),
        _ => {}
    }
    let is_long_text = size > HEAD && memchr::memchr(0, &bytes).is_none();
    while is_long_text && reader.by_ref().take(PIECE).read_to_end(&mut bytes)? as u64 == PIECE {
        if keys::holds_private_key(&bytes) {
            return Ok(Contents::PrivateKey);
        }
        bytes.drain(..bytes.len() - keys::REACH);
    }
    Ok(match () {
        () if keys::holds_private_key(&bytes) => Contents::PrivateKey,
        () if size <= HEAD && credentials::is_cloud_key(&bytes) => Contents::CloudKey,
        () if size <= HEAD && credentials::is_login(&bytes) => Contents::Login,
        () => Contents::Plain,
    })
}

/// Packages such as tornado, pycryptodome and npm's ssh2 carry their tests, whose keys are public.
fn is_test_of_package(path: &ImagePath) -> bool {
    let mut inside = path.names().skip_while(|name| !is_folder_of_packages(name));
    inside.any(|name| matches!(name, b"test" | b"tests" | b"SelfTest" | b"__tests__"))
}

/// Where a local file lies in the user's project, since `to` may give it another name. It is empty for any other file.
fn source_path(path: &ImagePath, entry: &Entry) -> Vec<u8> {
    let Provider::Add(add @ AddEntry { is_local: true, .. }) = &entry.origin.provider else { return Vec::new() };
    let below_top = add.top.as_ref().and_then(|top| path.relative().strip_prefix(top.trim_matches('/').as_bytes()));
    match below_top {
        Some(rest) => {
            [add.subject.trim_end_matches('/').as_bytes(), rest.strip_prefix(b"/").unwrap_or(rest)].join(&b'/')
        }
        None => add.subject.clone().into_bytes(),
    }
}

/// It is neither a package's file nor part of a library that the user's folder has a copy of.
pub(super) fn is_users_own(path: &ImagePath, entry: &Entry) -> bool {
    let is_below = |path: &[u8], folders: &[&str]| {
        let is_python =
            |name: &[u8]| name.strip_prefix(b"python3.").is_some_and(|minor| minor.iter().all(u8::is_ascii_digit));
        let mut names = path.rsplit(|byte| *byte == b'/').skip(2);
        names.any(|name| is_python(name) || folders.iter().any(|folder| folder.as_bytes() == name))
    };
    let source = source_path(path, entry);
    let is_in_library = is_below(path.relative(), &LIBRARY_FOLDERS)
        || is_below(&source, &LIBRARY_FOLDERS)
        || is_below(&source, &LIBRARY_FOLDERS_OF_PROJECTS);
    matches!(&*entry.origin, Origin { provider: Provider::Add(add), package: None, .. } if add.is_local)
        && !is_in_library
}

/// A key in a variable is in the image's configuration, which every reader of the registry gets.
pub(crate) fn keys_in_variables(run: &RunConfig) -> impl Iterator<Item = Finding> {
    let variables = run.env.iter().filter_map(|line| line.split_once('='));
    variables.filter(|(_, value)| keys::holds_private_key(value.as_bytes())).map(|(name, _)| {
        let hint = "set it from a secret when the container starts; if it is meant, add `findings.private-key = \"allow\"` under [policy]";
        Finding::new(Check::PrivateKey, format!("the variable {name} holds a private key"), hint)
    })
}

/// The line that leaves a secret out, and the line that says that it is meant.
fn cure(check: Check, path: &ImagePath, entry: &Entry) -> String {
    let Provider::Add(add) = &entry.origin.provider else { return "leave it out, and mount it as a secret".to_owned() };
    let shown = path.to_string();
    let below_top = add.top.as_ref().and_then(|top| shown.strip_prefix(top.trim_end_matches('/')));
    let leave_out = match below_top {
        Some(relative) => format!("add `exclude = [{:?}]` to its [[add]]", globset::escape(relative)),
        None => "remove its [[add]]".to_owned(),
    };
    format!(
        "{leave_out}, and mount it as a secret; if it is meant to be in the image, add `waive.{check} = [{:?}]` under [policy]",
        globset::escape(&shown)
    )
}
