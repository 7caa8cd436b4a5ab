//! Points the standard streams of this process where a command's redirections say.

use rustix::fd::AsFd;
use rustix::fs::OFlags;
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};
use scratchkit_bare::report::{Outcome, failure};
use scratchkit_bare::{files, raw, text};
use scratchkit_syntax::sh::{Redirection, Target};

pub fn apply(Redirection { stream, target }: &Redirection) -> Outcome {
    let open =
        |path: &[u8], flags| files::open(path, flags, 0o666).map_err(|errno| failure("cannot open", path, errno));
    let file = match target {
        Target::Read(path) => Some(open(path, OFlags::RDONLY)?),
        Target::Write(path) => Some(open(path, OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC)?),
        Target::Append(path) => Some(open(path, OFlags::WRONLY | OFlags::CREATE | OFlags::APPEND)?),
        Target::Stream(_) => None,
    };
    let other = if *target == Target::Stream(1) { raw::stdout() } else { raw::stderr() };
    let source = file.as_ref().map_or(other, AsFd::as_fd);
    let result = match stream {
        0 => dup2_stdin(source),
        1 => dup2_stdout(source),
        _ => dup2_stderr(source),
    };
    result.map_err(|errno| text!("cannot redirect: ", errno))
}
