//! Starts programs and pipelines, and waits for them.

use crate::flow::Place;
use crate::redirect::point;
use crate::shell::{Shell, hold_signals};
use alloc::ffi::CString;
use alloc::vec::Vec;
use rustix::fd::{AsFd, OwnedFd};
use rustix::io::{Errno, Result};
use rustix::pipe::{PipeFlags, pipe_with};
use scratchkit_bare::path::Quoted;
use scratchkit_bare::{exec, raw, text};
use scratchkit_syntax::script_sh::tree::Command;

impl Shell<'_> {
    /// `words` is not empty. If it cannot start, the process ends with 127 or 126, as a shell does.
    pub(crate) fn become_program(&self, words: &[&[u8]]) -> ! {
        self.signals.release();
        let environment = self.variables.environment();
        let all = words.iter().copied().chain(environment.iter().map(Vec::as_slice));
        let owned = Vec::from_iter(all.map(|word| CString::new(word).unwrap_or_default()));
        let strings = Vec::from_iter(owned.iter().map(CString::as_c_str));
        let (args, env) = strings.split_at(words.len());
        let failure = exec::search_and_exec(args[0], args, env, self.variables.get(b"PATH"));
        self.complain(&failure.cause.unwrap_or_else(|| text!(Quoted(words[0]), ": ", failure.errno)));
        raw::exit(if matches!(failure.errno, Errno::NOENT | Errno::NOTDIR) { 127 } else { 126 })
    }

    pub(crate) fn run_program(&self, words: &[&[u8]]) -> u8 {
        match self.required(raw::fork()) {
            0 => self.become_program(words),
            child => self.wait(&[child]),
        }
    }

    /// Each command gets a process of its own, so none changes our variables.
    pub(crate) fn pipe(&mut self, commands: &[Command], place: Place) -> u8 {
        let (mut children, mut input) = (Vec::new(), None::<OwnedFd>);
        for (index, command) in commands.iter().enumerate() {
            self.at = command.at;
            let pipe = (index + 1 < commands.len()).then(|| self.required(pipe_with(PipeFlags::CLOEXEC)));
            let (next_input, output) = pipe.unzip();
            let child = self.required(raw::fork());
            if child == 0 {
                drop(next_input);
                for (stream, end) in (0..).zip([input, output]) {
                    self.required(end.map_or(Ok(()), |end| point(stream, end.as_fd())));
                }
                // This process is not PID 1, and so simply dies of a request to stop.
                self.signals.release();
                self.signals = hold_signals().unwrap_or_else(|message| self.give_up(&message));
                raw::exit(self.command(command, Place { is_last: true, ..place }));
            }
            children.push(child);
            input = next_input;
        }
        self.wait(&children)
    }

    /// After a request to stop, it ends the script, and never with 0.
    fn wait(&self, children: &[i32]) -> u8 {
        let mut codes = alloc::vec![None; children.len()];
        let stop_code = self.required(self.signals.wait_for_all(children, &mut codes));
        let mut from_last = codes.into_iter().flatten().rev();
        let status = from_last.find(|code| *code != 0 || !self.options.fails_with_pipe).unwrap_or(0);
        if stop_code != 0 {
            raw::exit(if status == 0 { stop_code } else { status });
        }
        status
    }

    fn required<T>(&self, result: Result<T>) -> T {
        result.unwrap_or_else(|errno| self.give_up(&text!("cannot run the command: ", errno)))
    }
}
