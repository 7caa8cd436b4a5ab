//! Following a script, command by command.

mod arithmetic;
mod builtins;
mod condition;
mod expand;
mod find;
mod flow;
mod programs;
mod state;

pub use state::{Report, System, Treatment};

use crate::machine::Machine;
use state::{Shell, Stop};
use std::thread;

/// Enough for the deepest nesting that the limits allow, also in a build that is not optimised.
const STACK_SIZE: usize = 64 << 20;

/// `arguments` start with the script's own name. A command that fails does not end the script, even under `set -e`,
/// since it may only have failed for want of a real system.
pub fn run_script(
    script: &str,
    arguments: &[&str],
    environment: &[(&str, &str)],
    machine: &mut Machine,
    system: &mut (dyn System + Send),
) -> Report {
    let run = || {
        let mut shell = Shell::new(machine, system);
        shell.scope.variables.extend(environment.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())));
        shell.scope.exported.extend(shell.scope.variables.keys().cloned());
        if let Err(Stop::Fault(fault)) =
            shell.run_as_program(script, Vec::from_iter(arguments.iter().map(|it| (*it).into())))
        {
            shell.report.fault = Some(fault);
        }
        shell.report
    };
    thread::scope(|scope| {
        let thread =
            thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, run).expect("cannot start a thread");
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
