//! `ls`, with one name to a line.

use crate::accounts::Names;
use crate::listing::{self, harmless};
use alloc::vec;
use alloc::vec::Vec;
use core::ffi::CStr;
use rustix::fs::{self, Stat};
use rustix::time::{ClockId, clock_gettime};
use scratchkit_bare::options::{self, Spec, Takes};
use scratchkit_bare::report::{Context, Outcome, Report};
use scratchkit_bare::{Invocation, files, path, text};

const USAGE: &str = "\
Usage: ls [OPTION]... [FILE]...
  -l, -n    a long listing; -n shows owners as numbers
  -a, -A    also names that start with a dot; -A without . and ..
  -d        a folder itself, not what it holds
  -R        also the folders below
  -L        follow symlinks
  -h        sizes such as 1.5K
  -t, -S    newest or largest first
  -r        in reverse
  -1        one name to a line, as always";

const FLAGS: &[Spec<u8>] = &[
    Spec("l", "", Takes::Nothing, b'l'),
    Spec("n", "numeric-uid-gid", Takes::Nothing, b'n'),
    Spec("a", "all", Takes::Nothing, b'a'),
    Spec("A", "almost-all", Takes::Nothing, b'A'),
    Spec("d", "directory", Takes::Nothing, b'd'),
    Spec("R", "recursive", Takes::Nothing, b'R'),
    Spec("L", "dereference", Takes::Nothing, b'L'),
    Spec("h", "human-readable", Takes::Nothing, b'h'),
    Spec("t", "", Takes::Nothing, b't'),
    Spec("S", "", Takes::Nothing, b'S'),
    Spec("r", "reverse", Takes::Nothing, b'r'),
    Spec("1", "", Takes::Nothing, b'1'),
];

pub fn main(invocation: Invocation) -> u8 {
    crate::run("ls", USAGE, 2, &invocation, run)
}

struct File {
    name: Vec<u8>,
    path: Vec<u8>,
    stat: Stat,
}

struct Lister<'a> {
    report: &'a Report,
    flags: Vec<u8>,
    users: Names,
    groups: Names,
    has_printed: bool,
}

fn run(report: &Report, args: &[&CStr]) -> Outcome {
    let line = options::parse(FLAGS, args).map_err(|message| report.misuse(message))?;
    let flags: Vec<u8> = line.options.iter().map(|(letter, _)| *letter).collect();
    let (users, groups) =
        if flags.contains(&b'n') { (Names::none(), Names::none()) } else { (Names::of_users(), Names::of_groups()) };
    let mut lister = Lister { report, flags, users, groups, has_printed: false };
    let operands = if line.operands.is_empty() { vec![&b"."[..]] } else { line.operands };
    let follow =
        |name: &[u8]| !lister.has(b"lnd") && files::status(name, true).is_ok_and(|stat| files::kind(&stat).is_dir());
    let named = lister.sorted(operands.iter().filter_map(|name| lister.look(name, name, follow(name))).collect());
    let (folders, others): (Vec<&File>, Vec<&File>) =
        named.iter().partition(|file| files::kind(&file.stat).is_dir() && !lister.has(b"d"));
    lister.print(&others);
    lister.has_printed = !others.is_empty();
    let is_titled = operands.len() > 1 || lister.has(b"R");
    folders.into_iter().for_each(|folder| lister.list(folder, is_titled, &mut Vec::new()));
    Ok(())
}

impl Lister<'_> {
    fn has(&self, any_of: &[u8]) -> bool {
        any_of.iter().any(|letter| self.flags.contains(letter))
    }

    fn look(&self, name: &[u8], path: &[u8], follow: bool) -> Option<File> {
        let stat = files::status(path, follow || self.has(b"L")).context("cannot access", path);
        let stat = stat.map_err(|message| self.report.record(Err(message))).ok()?;
        Some(File { name: name.to_vec(), path: path.to_vec(), stat })
    }

    fn sorted(&self, mut files: Vec<File>) -> Vec<File> {
        let weight = |file: &File| match self.flags.iter().rfind(|letter| b"tS".contains(letter)) {
            Some(b't') => (file.stat.st_mtime, file.stat.st_mtime_nsec),
            Some(_) => (file.stat.st_size, 0),
            None => (0, 0),
        };
        files.sort_unstable_by(|a, b| weight(b).cmp(&weight(a)).then_with(|| a.name.cmp(&b.name)));
        if self.has(b"r") {
            files.reverse();
        }
        files
    }

    fn list(&mut self, folder: &File, is_titled: bool, ancestors: &mut Vec<files::Identity>) {
        if ancestors.contains(&files::identity(&folder.stat)) {
            return self.report.record(Err(text!(path::Quoted(&folder.path), " leads in a circle")));
        }
        let mut names = match files::list(&folder.path).context("cannot open directory", &folder.path) {
            Ok(names) => names,
            Err(message) => return self.report.record(Err(message)),
        };
        if is_titled {
            self.report.print(&text!(if self.has_printed { "\n" } else { "" }, harmless(&folder.path), ":"));
            self.has_printed = true;
        }
        names.retain(|name| self.has(b"aA") || !name.starts_with(b"."));
        if self.flags.iter().rfind(|letter| b"aA".contains(letter)) == Some(&b'a') {
            names.extend([text!("."), text!("..")]);
        }
        let held = self
            .sorted(names.iter().filter_map(|name| self.look(name, &path::join(&folder.path, name), false)).collect());
        if self.has(b"ln") {
            let kibibytes = held.iter().map(|file| file.stat.st_blocks as u64).sum::<u64>().div_ceil(2);
            self.report.print(&text!(
                "total ",
                if self.has(b"h") { listing::human_size(kibibytes << 10) } else { text!(kibibytes) }
            ));
        }
        self.print(&held.iter().collect::<Vec<_>>());
        ancestors.push(files::identity(&folder.stat));
        for file in &held {
            if self.has(b"R") && files::kind(&file.stat).is_dir() && !matches!(&file.name[..], b"." | b"..") {
                self.list(file, true, ancestors);
            }
        }
        ancestors.pop();
    }

    fn print(&self, files: &[&File]) {
        if !self.has(b"ln") {
            return files.iter().for_each(|file| self.report.print(&harmless(&file.name)));
        }
        let rows: Vec<[Vec<u8>; 4]> = files.iter().map(|file| self.columns(&file.stat)).collect();
        let widths = [0, 1, 2, 3].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
        let now = clock_gettime(ClockId::Realtime).tv_sec;
        for (file, row) in files.iter().zip(&rows) {
            let mut line = listing::mode(files::kind(&file.stat), file.stat.st_mode);
            for (cell, width) in row.iter().zip(widths) {
                let gap = vec![b' '; width - cell.len()];
                line.extend(if cell[0].is_ascii_digit() { text!(" ", gap, cell) } else { text!(" ", cell, gap) });
            }
            let target = files::read_link(&file.path).ok().filter(|_| files::kind(&file.stat).is_symlink());
            let name = text!(file.name, target.map(|target| text!(" -> ", target)).unwrap_or_default());
            self.report.print(&text!(line, " ", listing::date(file.stat.st_mtime, now), " ", harmless(&name)));
        }
    }

    fn columns(&self, stat: &Stat) -> [Vec<u8>; 4] {
        let size = match files::kind(stat) {
            fs::FileType::CharacterDevice | fs::FileType::BlockDevice => {
                text!(fs::major(stat.st_rdev), ", ", fs::minor(stat.st_rdev))
            }
            _ if self.has(b"h") => listing::human_size(stat.st_size as u64),
            _ => text!(stat.st_size as u64),
        };
        [text!(stat.st_nlink), self.users.name_or_number(stat.st_uid), self.groups.name_or_number(stat.st_gid), size]
    }
}
