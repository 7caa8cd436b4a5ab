//! `env`

use crate::start::become_program;
use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ffi::CStr;
use scratchkit_bare::output::{stdout, write_all};
use scratchkit_bare::path::with_c_path;
use scratchkit_bare::report::{Context, Outcome, Report};
use scratchkit_bare::{Invocation, text};
use scratchkit_syntax::env;

const USAGE: &str = "\
Usage: env [OPTION]... [NAME=VALUE]... [COMMAND [ARGUMENT]...]
  -i, --ignore-environment  start with no variables
  -u, --unset=NAME          remove a variable
  -C, --chdir=FOLDER        run the command in this folder
  -S, --split-string=TEXT   split TEXT into arguments, for #! lines
  -0, --null                end each printed variable with a zero byte";

pub fn main(invocation: Invocation) -> u8 {
    crate::run("env", USAGE, 125, &invocation, |report, args| run(report, args, &invocation))
}

fn run(report: &Report, args: &[&CStr], invocation: &Invocation) -> Outcome {
    let arguments: Vec<&[u8]> = args.iter().map(|arg| arg.to_bytes()).collect();
    let request = env::parse(&arguments, &|name| invocation.var(name)).map_err(|message| report.misuse(message))?;
    if let Some(option) = request.gnu_option {
        return Err(report.misuse(text!("option '", option, "' is not supported")));
    }
    let settings: Vec<CString> =
        request.settings.iter().map(|entry| with_c_path(entry, |entry| entry.into())).collect();
    let mut env: Vec<&CStr> = invocation.env.clone();
    env.retain(|entry| !request.starts_empty && !request.unset.iter().any(|name| name == name_of(entry)));
    for setting in &settings {
        match env.iter_mut().find(|entry| name_of(entry) == name_of(setting)) {
            Some(entry) => *entry = setting,
            None => env.push(setting),
        }
    }
    if request.command.is_empty() {
        if request.folder.is_some() {
            return Err(report.misuse(text!("-C needs a command")));
        }
        let end = if request.ends_with_zero { "\0" } else { "\n" };
        let all: Vec<u8> = env.iter().flat_map(|entry| text!(entry, end)).collect();
        return write_all(stdout(), &all).map_err(|errno| text!("write error: ", errno));
    }
    if let Some(folder) = &request.folder {
        rustix::process::chdir(folder.as_slice()).context("cannot change directory to", folder)?;
    }
    become_program("env", &request.command, &env)
}

fn name_of(entry: &CStr) -> &[u8] {
    entry.to_bytes().split(|byte| *byte == b'=').next().unwrap_or_default()
}
