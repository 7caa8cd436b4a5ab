//! The start checks on a rebased image. Its policy is not known, so only what the new base breaks is refused.

use super::Job;
use super::fit::Side;
use crate::stages::check::Rejected;
use scratchkit_analysis::{Finding, PlainFiles, Severity, Subject, examine};
use scratchkit_common::{Error, Result};
use scratchkit_definition::{Check, Policy, Runtime};
use scratchkit_oci::RunConfig;
use scratchkit_sources::builtin::runtime;

/// What says that a program or a plug-in cannot be loaded.
const OF_LOADING: [Check; 7] = [
    Check::CannotLoad,
    Check::MissingLibrary,
    Check::MissingVersion,
    Check::MissingSymbol,
    Check::MissingDependency,
    Check::WrongArchitecture,
    Check::WrongLibc,
];
const SHOWN: usize = 10;
const HINT: &str = "choose a base that has what the application needs, or build the image again on this one";

impl Job<'_> {
    /// Returns the warnings that the image did not have on its old base.
    pub(super) fn check(&self, old: &Side<'_>, new: &Side<'_>) -> Result<Vec<Finding>> {
        let mut findings = self.examine(new)?;
        // A `cmd` that was the program must still be one, although the new base's entrypoint takes any arguments.
        let is_program = |run: &RunConfig| run.entrypoint.iter().all(|word| word == Runtime::INIT_PATH || word == "--");
        if is_program(old.run) && !is_program(new.run) && old.run.cmd == new.run.cmd {
            let run = &RunConfig { entrypoint: Vec::new(), ..new.run.clone() };
            findings.extend(self.examine(&Side { run, ..*new })?.into_iter().filter(|it| it.setting.is_some()));
        }
        findings.retain(|finding| finding.severity != Severity::Waived);
        if findings.iter().all(|finding| finding.setting.is_none()) && !findings.is_empty() {
            // The waived ones are about the old base's own files.
            let before = self.examine(old)?;
            findings.retain(|it| !before.iter().any(|old| (old.check, &old.path) == (it.check, &it.path)));
        }
        let is_grave = |finding: &Finding| finding.setting.is_some() || OF_LOADING.contains(&finding.check);
        for finding in &mut findings {
            finding.severity = if is_grave(finding) { Severity::Error } else { Severity::Warning };
        }
        let line = |finding: &Finding| format!("{}: {}", finding.check, finding.message);
        if !findings.iter().any(is_grave) {
            findings.iter().take(SHOWN).for_each(|finding| self.observer.warn(&line(finding)));
            return Ok(findings);
        }
        let starts = findings.iter().all(|finding| finding.setting.is_none());
        let details = Vec::from_iter(findings.iter().filter(|it| starts && is_grave(it)).take(SHOWN).map(line));
        Err(Error::new(Rejected { platform: self.platform, findings }).with_details(details).with_hint(HINT))
    }

    fn examine(&self, &Side { tree, run, .. }: &Side<'_>) -> Result<Vec<Finding>> {
        let (tools, platform) = (&Vec::from_iter(runtime::tool_names()), Ok(self.platform));
        examine(
            &Subject { tree, hidden: &[], run, platform, is_finished: true, tools },
            &Policy::default(),
            PlainFiles::default(),
        )
    }
}
