//! Argo CD's `gpg-wrapper.sh` and `git-verify-wrapper.sh`. It reads their stdout, and takes any other exit code than 0
//! for a fault of the installation, so a bad signature or a missing key must give 0.

use crate::arguments;
use crate::capture::{Captured, capture};
use scratchkit_bare::report::Report;
use scratchkit_bare::{Invocation, complain, raw, text};

pub fn gpg(invocation: Invocation) -> u8 {
    const NAME: &str = "gpg-wrapper";
    Report::run(NAME, &invocation, |report, _| {
        let words = [&[b"gpg".as_slice()], &arguments(&invocation)[..]].concat();
        report.print(&capture(NAME, &words, &invocation.env)?.output);
        Ok(())
    })
}

pub fn git_verify(invocation: Invocation) -> u8 {
    const NAME: &str = "git-verify-wrapper";
    Report::run(NAME, &invocation, |report, _| {
        let revision = arguments(&invocation).first().copied().filter(|revision| !revision.is_empty());
        let revision = revision.ok_or_else(|| text!("give it one commit or tag"))?;
        let git =
            |words: &[&[u8]]| capture(NAME, &[&[b"git".as_slice()], words, &[revision]].concat(), &invocation.env);
        let is_tag = git(&[b"describe", b"--exact-match"])?.code == 0;
        match git(&[if is_tag { b"verify-tag" } else { b"verify-commit" }])? {
            // No output stands for no signature, which git calls an error in a tag.
            Captured { code: 1, output } if is_tag && output.starts_with(b"error:") => report.print(b""),
            Captured { code: 0 | 1, output } => report.print(&output),
            Captured { code, output } => {
                complain!(output);
                raw::exit(code);
            }
        }
        Ok(())
    })
}
