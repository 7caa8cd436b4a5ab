//! `tar`: what `kubectl cp` runs, and `tar -zxvf`.

mod create;
mod destination;
mod extract;
mod header;
pub mod stream;

use crate::listing::{self, harmless};
use alloc::collections::BTreeMap;
use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ffi::CStr;
use extract::{Body, Unpacker, names};
use header::Member;
use rustix::fd::{AsFd, BorrowedFd};
use rustix::fs::{self, FileType, OFlags};
use rustix::process;
use scratchkit_bare::number::decimal;
use scratchkit_bare::options::{self, CommandLine, Spec, Takes};
use scratchkit_bare::output::{stdin, stdout};
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::{Context, Outcome, Report};
use scratchkit_bare::{Invocation, complain, files, sync, text};
use stream::{Input, Output};

const USAGE: &str = "\
Usage: tar {-c | -x | -t} [OPTION]... [NAME]...
  -f, --file=ARCHIVE      the archive; the default is -, for standard input or output
  -C, --directory=FOLDER  work in this folder
  -z, --gzip              compress with gzip; reading notices it anyway
  -v, --verbose           name each member
  -m, --touch             do not restore times
  -p, --same-permissions  ignore the umask, as root does
  -o, --no-same-owner, --no-same-permissions, --strip-components=N";

#[derive(Clone, Copy, PartialEq)]
enum Flag {
    Create,
    Extract,
    List,
    File,
    Folder,
    Gzip,
    Verbose,
    Touch,
    SameMode,
    OtherMode,
    OtherOwner,
    Strip,
}

const FLAGS: &[Spec<Flag>] = &[
    Spec("c", "create", Takes::Nothing, Flag::Create),
    Spec("x", "extract", Takes::Nothing, Flag::Extract),
    Spec("t", "list", Takes::Nothing, Flag::List),
    Spec("f", "file", Takes::Value, Flag::File),
    Spec("C", "directory", Takes::Value, Flag::Folder),
    Spec("z", "gzip", Takes::Nothing, Flag::Gzip),
    Spec("v", "verbose", Takes::Nothing, Flag::Verbose),
    Spec("m", "touch", Takes::Nothing, Flag::Touch),
    Spec("p", "same-permissions", Takes::Nothing, Flag::SameMode),
    Spec("", "no-same-permissions", Takes::Nothing, Flag::OtherMode),
    Spec("o", "no-same-owner", Takes::Nothing, Flag::OtherOwner),
    Spec("", "strip-components", Takes::Value, Flag::Strip),
];

pub fn main(invocation: Invocation) -> u8 {
    crate::run("tar", USAGE, 2, &invocation, run)
}

struct Task<'a> {
    report: &'a Report,
    line: CommandLine<'a, Flag>,
}

fn run(report: &Report, args: &[&CStr]) -> Outcome {
    let dashed = with_dashes(args);
    let args: Vec<&CStr> = dashed.iter().map(CString::as_c_str).collect();
    let task = Task { report, line: options::parse(FLAGS, &args).map_err(|message| report.misuse(message))? };
    let [creates, extracts, lists] = [Flag::Create, Flag::Extract, Flag::List].map(|flag| task.has(flag));
    if u8::from(creates) + u8::from(extracts) + u8::from(lists) != 1 {
        return Err(report.misuse(text!("give exactly one of -c, -x and -t")));
    }
    // In GNU tar, -C acts on the names that follow it.
    let is_name_first = |count| {
        let start = options::parse(FLAGS, &args[..count]).map(|line| Task { report, line });
        start.is_ok_and(|start| !start.line.operands.is_empty() && !start.has(Flag::Folder))
    };
    let folders = task.line.options.iter().filter(|(flag, _)| *flag == Flag::Folder).count();
    if folders > 1 || folders == 1 && (1..args.len().min(64)).any(is_name_first) {
        return Err(report.misuse(text!("-C is supported once, before the names")));
    }
    if creates && task.line.operands.is_empty() {
        return Err(report.misuse(text!("name the files to pack")));
    }
    let named = task.value(Flag::File).filter(|name| name != b"-");
    match named {
        Some(name) if creates => destination::write(name, &|file, old| task.create(Some(file), old)),
        None if creates => task.create(None, None),
        Some(name) => task.read(files::open(name, OFlags::RDONLY, 0).context("cannot open", name)?.as_fd()),
        None => task.read(stdin()),
    }
}

/// Turns the old form, `tar xCf FOLDER ARCHIVE`, into `tar -x -C FOLDER -f ARCHIVE`.
fn with_dashes(args: &[&CStr]) -> Vec<CString> {
    let mut rest = args.iter().map(|arg| CString::from(*arg)).peekable();
    let mut dashed = Vec::new();
    for letter in rest.next_if(|first| !first.as_bytes().starts_with(b"-")).unwrap_or_default().as_bytes() {
        dashed.extend(CString::new([b'-', *letter]));
        dashed.extend(rest.next_if(|_| b"fC".contains(letter)));
    }
    dashed.into_iter().chain(rest).collect()
}

impl Task<'_> {
    fn has(&self, wanted: Flag) -> bool {
        self.line.options.iter().any(|(flag, _)| *flag == wanted)
    }

    fn value(&self, wanted: Flag) -> Option<&[u8]> {
        self.line.options.iter().rfind(|(flag, _)| *flag == wanted)?.1
    }

    fn enter_folder(&self) -> Outcome {
        self.value(Flag::Folder).map_or(Ok(()), |folder| process::chdir(folder).context("cannot enter", folder))
    }

    /// `old` is the file that the archive will replace.
    fn create(&self, file: Option<BorrowedFd<'_>>, old: Option<files::Identity>) -> Outcome {
        self.enter_folder()?;
        let announce = &|name: &[u8]| match (self.has(Flag::Verbose), file) {
            (false, _) => {}
            (true, None) => complain!(harmless(name)),
            (true, Some(_)) => self.report.print(&harmless(name)),
        };
        let file = file.unwrap_or(stdout());
        let (output, archive) =
            (Output::new(file, self.has(Flag::Gzip))?, [fs::fstat(file).ok().map(|stat| files::identity(&stat)), old]);
        create::Packer { report: self.report, output, announce, archive, linked: BTreeMap::new() }
            .pack(&self.line.operands)
    }

    fn read(&self, file: BorrowedFd<'_>) -> Outcome {
        self.enter_folder()?;
        let is_root = process::geteuid().is_root();
        let keeps_mode = self.has(Flag::SameMode) || is_root && !self.has(Flag::OtherMode);
        let strip = self
            .value(Flag::Strip)
            .map_or(Some(0), decimal)
            .ok_or_else(|| text!("--strip-components takes a number"))?;
        let mut unpacker = Unpacker {
            strip: strip as usize,
            keeps_owner: is_root && !self.has(Flag::OtherOwner),
            keeps_time: !self.has(Flag::Touch),
            allowed: if keeps_mode { 0o7777 } else { 0o777 & !files::umask() },
            folders: Vec::new(),
            batch: sync::Batch::default(),
        };
        let mut unseen = self.line.operands.clone();
        let read = self.each_member(Input::new(file, self.has(Flag::Gzip))?, &mut unpacker, &mut unseen);
        unpacker.finish(self.report);
        read?;
        unseen.iter().for_each(|name| self.report.record(Err(text!(Quoted(name), " is not in the archive"))));
        Ok(())
    }

    fn each_member(&self, mut input: Input<'_>, unpacker: &mut Unpacker, unseen: &mut Vec<&[u8]>) -> Outcome {
        while let Some(member) = header::read(&mut input)? {
            let covers = |wanted: &&[u8]| names(wanted).eq(names(&member.name).take(names(wanted).count()));
            let is_wanted = self.line.operands.is_empty() || self.line.operands.iter().any(covers);
            unseen.retain(|wanted| !covers(wanted));
            let (padding, mut body) = (header::padding(member.size), Body { input: &mut input, left: member.size });
            match (is_wanted, self.has(Flag::List), self.has(Flag::Verbose)) {
                (true, true, true) => self.report.print(&long_line(&member)),
                (true, true, false) | (true, false, true) => self.report.print(&harmless(&member.name)),
                _ => {}
            }
            if is_wanted && self.has(Flag::Extract) {
                match unpacker.unpack(member, &mut body) {
                    Err(message) if message == stream::cut_short() => return Err(message),
                    outcome => self.report.record(outcome),
                }
            }
            body.left += padding.len() as u64;
            body.pour(&mut |_| Ok(()))?;
        }
        input.finish()
    }
}

fn long_line(member: &Member) -> Vec<u8> {
    let (kind, arrow) = match member.kind {
        header::FOLDER => (FileType::Directory, ""),
        header::SYMLINK => (FileType::Symlink, " -> "),
        header::HARD_LINK => (FileType::RegularFile, " link to "),
        header::FIFO => (FileType::Fifo, ""),
        _ => (FileType::RegularFile, ""),
    };
    let (mode, name) = (listing::mode(kind, member.mode), harmless(&text!(member.name, arrow, member.link)));
    text!(
        mode,
        " ",
        member.uid,
        "/",
        member.gid,
        " ",
        member.size,
        " ",
        listing::date(member.mtime, i64::MIN),
        " ",
        name
    )
}
