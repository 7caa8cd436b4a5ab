//! `env`

use crate::start::become_program;
use alloc::vec::Vec;
use core::ffi::CStr;
use scratchkit_bare::options::{self, Spec, Takes};
use scratchkit_bare::output::{stdout, write_all};
use scratchkit_bare::report::{Context, Outcome, Report};
use scratchkit_bare::{Invocation, text};

const USAGE: &str = "\
Usage: env [OPTION]... [NAME=VALUE]... [COMMAND [ARGUMENT]...]
  -i, --ignore-environment  start with no variables
  -u, --unset=NAME          remove a variable
  -C, --chdir=FOLDER        run the command in this folder
  -0, --null                end each printed variable with a zero byte";

#[derive(Clone, Copy)]
enum Flag {
    Empty,
    Unset,
    Folder,
    Null,
}

const FLAGS: &[Spec<Flag>] = &[
    Spec("i", "ignore-environment", Takes::Nothing, Flag::Empty),
    Spec("u", "unset", Takes::Value, Flag::Unset),
    Spec("C", "chdir", Takes::Value, Flag::Folder),
    Spec("0", "null", Takes::Nothing, Flag::Null),
];

pub fn main(invocation: Invocation) -> u8 {
    crate::run("env", USAGE, 125, &invocation, |report, args| run(report, args, invocation.env.clone()))
}

fn run<'a>(report: &Report, args: &[&'a CStr], mut env: Vec<&'a CStr>) -> Outcome {
    // Options end at the first operand; what follows belongs to the command.
    let has_operand =
        |count: &usize| options::parse(FLAGS, &args[..=*count]).is_ok_and(|line| !line.operands.is_empty());
    let (flags, mut rest) = args.split_at((0..args.len()).find(has_operand).unwrap_or(args.len()));
    let (mut end, mut folder) = ("\n", None);
    for (flag, value) in options::parse(FLAGS, flags).map_err(|message| report.misuse(message))?.options {
        match flag {
            Flag::Empty => env.clear(),
            Flag::Unset => env.retain(|entry| Some(name_of(entry)) != value),
            Flag::Folder => folder = value,
            Flag::Null => end = "\0",
        }
    }
    if let Some(after) = rest.strip_prefix(&[c"-"]) {
        (rest, env) = (after, Vec::new());
    }
    let (settings, command) = rest.split_at(rest.iter().take_while(|word| word.to_bytes().contains(&b'=')).count());
    for setting in settings {
        match env.iter_mut().find(|entry| name_of(entry) == name_of(setting)) {
            Some(entry) => *entry = setting,
            None => env.push(setting),
        }
    }
    if command.is_empty() {
        if folder.is_some() {
            return Err(report.misuse(text!("-C needs a command")));
        }
        let all: Vec<u8> = env.iter().flat_map(|entry| text!(entry, end)).collect();
        return write_all(stdout(), &all).map_err(|errno| text!("write error: ", errno));
    }
    if let Some(folder) = folder {
        rustix::process::chdir(folder).context("cannot change directory to", folder)?;
    }
    become_program("env", &command.iter().map(|word| word.to_bytes()).collect::<Vec<_>>(), &env)
}

fn name_of(entry: &CStr) -> &[u8] {
    entry.to_bytes().split(|byte| *byte == b'=').next().unwrap_or_default()
}
