//! Ending a build early, with nothing left behind.

use crate::terminal;
use scratchkit_common::{Result, TempFolder, error};
use scratchkit_sandbox::{Runner, SignalSender};
use signal_hook::consts::{SIGINT, SIGTERM, SIGWINCH};
use signal_hook::iterator::Signals;
use signal_hook::low_level;

/// From here on, Ctrl-C and SIGTERM first remove every [`TempFolder`].
fn clean_up_on_signal() -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || signals.forever().next().map(die_of));
    Ok(())
}

/// Removes every [`TempFolder`], and ends the process as `signal` would have.
fn die_of(signal: i32) {
    TempFolder::abandon_all();
    terminal::report(&error!("interrupted by {}", low_level::signal_name(signal).unwrap_or("a signal")));
    // A shell stops its loop only for a program that the signal itself ended. PID 1 cannot be ended so.
    if std::process::id() != 1 {
        let _ = low_level::emulate_default_handler(signal);
    }
    low_level::exit(128 + signal);
}

/// From here on, all temporary files of this process are in one folder, which goes with it however it ends. Most work needs
/// no temporary file, so if the folder cannot be made, it is left to the work that does to say so.
///
/// Call it once, and keep the result to the end: the process cannot be given another folder.
pub fn leave_nothing_behind() -> Result<Option<TempFolder>> {
    clean_up_on_signal()?;
    let folder = TempFolder::new_in(&std::path::absolute(std::env::temp_dir())?).ok();
    Ok(folder.inspect(|folder| drop(tempfile::env::override_temp_dir(folder.path()))))
}

/// Once `runner` has been asked for a container, signals go there. Before that, there is only a build to end.
pub fn forward_signals(runner: &Runner) -> Result<()> {
    let (mut signals, sender) = (Signals::new(SignalSender::signals())?, runner.signal_sender());
    std::thread::spawn(move || {
        for signal in signals.forever() {
            if sender.is_heard() {
                sender.send(signal);
            } else if signal != SIGWINCH {
                die_of(signal);
            }
        }
    });
    Ok(())
}
