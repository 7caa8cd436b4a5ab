//! Answers wrong usage, `-h`, `-l` and `--version` in tini's words.

use crate::log::log;
use core::ffi::CStr;
use scratchkit_bare::output::{stderr, stdout, write_all};
use scratchkit_bare::{Invocation, complain, raw};
use scratchkit_syntax::init::{self, Refusal};

/// Docker and scripts read the version of tini from the start of this line.
const VERSION: &str = concat!("tini version 0.19.0 - scratchkit ", env!("CARGO_PKG_VERSION"), "\n");
const LICENSE: &str = concat!("scratchkit-init is under the licence ", env!("CARGO_PKG_LICENSE"), ".\n");
const USAGE: &str = "\
Usage: scratchkit-init [OPTIONS] -- PROGRAM [ARGS]

Like tini, runs PROGRAM, forwards signals, reaps zombies.

  -s                 Be a subreaper (TINI_SUBREAPER)
  -g                 Signal the child's process group (TINI_KILL_PROCESS_GROUP)
  -e CODE            Exit with 0 when the child exits with CODE
  -p SIGNAL          Receive SIGNAL when the parent dies
  -w                 Warn of each reaped zombie
  -v                 Say more, up to -vvv (TINI_VERBOSITY)
  --rewrite FROM:TO  Pass signal FROM on as TO; 0 drops it (SCRATCHKIT_INIT_REWRITE)
  --grace SECONDS    After the child, send TERM to the rest and wait (SCRATCHKIT_INIT_GRACE)
  -h, -l, --version  Show this help, licence or version
";

pub type Options = init::Options<&'static CStr>;

/// Exits if there is no program to start.
pub fn read(options: &mut Options, invocation: &Invocation) {
    let (name, arguments) = invocation.args.split_first().unwrap_or((&c"", &[]));
    let Err(refusal) = options.read(arguments, &|name| invocation.var(name)) else { return };
    match refusal {
        Refusal::Help => show(USAGE),
        Refusal::License => show(LICENSE),
        Refusal::Version => show(VERSION),
        Refusal::NoProgram => {}
        Refusal::UnknownOption(option) => {
            let cure = "'\nIf it is meant for the program, put -- before the program.";
            complain!(*name, ": invalid option -- '", option.get(..1).unwrap_or_default(), cure);
        }
        Refusal::MissingValue(option) => complain!(*name, ": option requires an argument -- '", option, "'"),
        Refusal::BadValue { source, value, note } => {
            log!(Fatal, "Not a valid option for ", source, ": ", value, note);
            raw::exit(1)
        }
    }
    let _ = write_all(stderr(), USAGE.as_bytes());
    raw::exit(1)
}

fn show(text: &str) -> ! {
    raw::exit(write_all(stdout(), text.as_bytes()).is_err().into())
}
