//! Points the standard streams where a command's redirections say, and back afterwards.

use crate::expand::Mode;
use crate::shell::Shell;
use alloc::vec::Vec;
use rustix::fd::{AsFd, BorrowedFd, OwnedFd};
use rustix::io::{self, Result};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};
use scratchkit_bare::report::Outcome;
use scratchkit_bare::{files, raw, text};
use scratchkit_syntax::script_sh::tree::{Access, Redirection, Target};
use scratchkit_syntax::sh;

/// The streams as they were. Dropping it puts them back.
pub(crate) struct Streams([Option<OwnedFd>; 3]);

impl Streams {
    /// Makes the redirections last.
    pub(crate) fn keep(&mut self) {
        self.0 = Default::default();
    }

    fn save(&mut self, stream: u8) -> Result<()> {
        let index = usize::from(stream);
        if self.0[index].is_none() {
            self.0[index] = Some(io::fcntl_dupfd_cloexec([raw::stdin(), raw::stdout(), raw::stderr()][index], 10)?);
        }
        Ok(())
    }
}

impl Drop for Streams {
    fn drop(&mut self) {
        for (stream, saved) in (0..).zip(&self.0) {
            // Both descriptors are open, so it cannot fail.
            let _ = saved.as_ref().map(|saved| point(stream, saved.as_fd()));
        }
    }
}

pub(crate) fn point(stream: u8, file: BorrowedFd<'_>) -> Result<()> {
    match stream {
        0 => dup2_stdin(file),
        1 => dup2_stdout(file),
        _ => dup2_stderr(file),
    }
}

impl Shell<'_> {
    /// `None` after a failure, which has been reported.
    pub(crate) fn redirect(&mut self, redirections: &[Redirection]) -> Option<Streams> {
        // As in dash, no file is touched before all of their names are known.
        let mut paths = Vec::new();
        for Redirection { target, .. } in redirections {
            paths.push(if let Target::File(_, word) = target { self.text(word, Mode::Whole) } else { Vec::new() });
        }
        let mut streams = Streams(Default::default());
        for (redirection, path) in redirections.iter().zip(paths) {
            if let Err(message) = self.apply(redirection, path, &mut streams) {
                self.complain(&message);
                return None;
            }
        }
        Some(streams)
    }

    fn apply(
        &mut self,
        &Redirection { stream, ref target }: &Redirection,
        path: Vec<u8>,
        streams: &mut Streams,
    ) -> Outcome {
        streams.save(stream).map_err(|errno| text!("cannot redirect: ", errno))?;
        let target = match target {
            Target::File(Access::Read, _) => sh::Target::Read(path),
            Target::File(Access::Write, _) => sh::Target::Write(path),
            Target::File(Access::Append, _) => sh::Target::Append(path),
            Target::Stream(other) => sh::Target::Stream(*other),
            Target::Document(index) => {
                let body = self.try_text(&self.program.documents[*index], Mode::Whole)?;
                return feed(stream, &body).map_err(|errno| text!("cannot keep a here-document in memory: ", errno));
            }
        };
        scratchkit_tools::sh::redirect(&sh::Redirection { stream, target })
    }
}

fn feed(stream: u8, body: &[u8]) -> Result<()> {
    point(stream, files::in_memory(body)?.as_fd())
}
