//! A program for `GIT_ASKPASS`, which answers from the environment.

use scratchkit_bare::report::Report;
use scratchkit_bare::{Invocation, text};

pub fn main(invocation: Invocation) -> u8 {
    Report::run("git-askpass", &invocation, |report, args| {
        // git asks in these words in every locale. Any other question, such as ssh's, must not get the password.
        let name = match args.first().map(|prompt| prompt.to_bytes()) {
            Some(prompt) if prompt.starts_with(b"Username") => "GIT_USERNAME",
            Some(prompt) if prompt.starts_with(b"Password for '") && !prompt.starts_with(b"Password for 'cert:") => {
                "GIT_PASSWORD"
            }
            _ => return Err(text!("it answers git with GIT_USERNAME and GIT_PASSWORD: name it in GIT_ASKPASS")),
        };
        report.print(invocation.var(name.as_bytes()).ok_or_else(|| text!(name, " is not set"))?);
        Ok(())
    })
}
