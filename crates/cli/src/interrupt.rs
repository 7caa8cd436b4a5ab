//! Ending a build early, with nothing left behind.

use crate::terminal;
use scratchkit_common::{Context, Result, TempFolder, error};
use scratchkit_sandbox::{Runner, SignalSender};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level;

/// From here on, Ctrl-C and SIGTERM first remove every [`TempFolder`].
pub fn clean_up_on_signal() -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        TempFolder::abandon_all();
        terminal::report(&error!("interrupted by {}", low_level::signal_name(signal).unwrap_or("a signal")));
        // A shell stops its loop only for a program that the signal itself ended. PID 1 cannot be ended so.
        if std::process::id() != 1 {
            let _ = low_level::emulate_default_handler(signal);
        }
        low_level::exit(128 + signal);
    });
    Ok(())
}

/// One folder for all temporary files of this process, so that they go with it however it ends.
pub fn gather_temporary_files() -> Result<TempFolder> {
    let parent = std::path::absolute(std::env::temp_dir())?;
    let folder = TempFolder::new_in(&parent);
    let folder = folder
        .with_context(|| error!("cannot write to {}", parent.display(), hint = "TMPDIR chooses another folder"))?;
    let _already_set = tempfile::env::override_temp_dir(folder.path());
    Ok(folder)
}

/// From here on, signals go to the containers of `runner`, and no longer end this process.
pub fn forward_signals(runner: &Runner) -> Result<()> {
    let (mut signals, sender) = (Signals::new(SignalSender::signals())?, runner.signal_sender());
    std::thread::spawn(move || signals.forever().for_each(|signal| sender.send(signal)));
    Ok(())
}
