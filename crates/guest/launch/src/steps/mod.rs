//! Runs a list of steps in order.

mod run;
mod scripts;
mod server;
mod templates;

use crate::environment::Environment;
use crate::files;
use alloc::vec::Vec;
use rustix::fs::OFlags;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::{complain, text};
use scratchkit_syntax::step::{self, Action, Step};
use server::Server;

/// Gives the container's command, which may depend on the variables.
pub(crate) type Command<'a> = &'a dyn Fn(&Environment) -> Outcome<Vec<Vec<u8>>>;

struct Context<'a> {
    command: Command<'a>,
    env: &'a mut Environment,
}

/// Stops at the first step that fails. Either way, every server that a step started has ended when this returns.
pub(crate) fn run(steps: &[Step<'_>], command: Command<'_>, env: &mut Environment) -> Outcome {
    let (mut context, mut servers) = (Context { command, env }, Vec::new());
    let outcome = steps.iter().try_for_each(|step| context.take(step, &mut servers));
    servers.iter().rev().map(Server::stop).fold(outcome, Outcome::and)
}

impl Context<'_> {
    fn take(&mut self, step: &Step<'_>, servers: &mut Vec<Server>) -> Outcome {
        if !step.when.iter().all(|condition| step::holds(condition, &|name| self.env.get(name)) == Some(true)) {
            return Ok(());
        }
        match &step.action {
            Action::Fail(message) => return Err(text!(message)),
            Action::Say(message) => complain!("scratchkit-launch: ", message),
            Action::Set(pairs) => {
                let before = self.env.clone();
                for (name, value) in pairs {
                    self.env.set(name, &before.expand(value)?);
                }
            }
            Action::Write { path, text, is_append } => {
                let how = if *is_append { OFlags::APPEND } else { OFlags::TRUNC };
                files::write(&self.env.expand(path)?, &self.env.expand(text)?, how, 0o600)?;
            }
            Action::Templates(templates) => templates::render(templates, self.env)?,
            Action::Run(run) => run::run(run, self)?,
            Action::Serve(serve) => servers.push(Server::start(serve, self)?),
            Action::Scripts(scripts) => scripts::run(scripts, self)?,
        }
        Ok(())
    }

    fn words(&self, written: &[&[u8]]) -> Outcome<Vec<Vec<u8>>> {
        let whole = if written.contains(&step::WHOLE_COMMAND) { (self.command)(self.env)? } else { Vec::new() };
        step::words(written, &whole, &|name| self.env.get(name))
    }
}
