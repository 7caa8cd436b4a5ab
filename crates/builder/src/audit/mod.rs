//! The audit: what in an image cannot load, and what should not be in it. It changes nothing.

mod contents;
mod finding;
mod foreign;
mod keys;
mod metadata;
mod policy;
mod programs;
mod sample;
mod tools;

pub use finding::{Check, Finding, Severity};
pub use foreign::Auditor;
pub(crate) use policy::{Policy, Size};

use crate::accounts::Ids;
use crate::closure::Loader;
use crate::config::DEFAULT_PATH;
use crate::project::Observer;
use sample::Sample;
use scratchkit_common::{Result, bail};
use scratchkit_oci::RunConfig;
use scratchkit_tree::{ImagePath, Tree};
use std::collections::BTreeSet;

/// How many findings of one name a build prints.
const SHOWN: usize = 10;

pub(crate) struct Subject<'a> {
    pub(crate) tree: &'a Tree,
    pub(crate) run: &'a RunConfig,
    /// `None` if the image does not know its own user.
    pub(crate) user: Option<Ids>,
    /// `None` for a platform that we do not know.
    pub(crate) loader: Option<&'a Loader<'a>>,
}

impl Subject<'_> {
    /// The real paths of the folders on PATH.
    fn path_folders(&self) -> BTreeSet<ImagePath> {
        let folders = self.run.var("PATH").unwrap_or(DEFAULT_PATH).split(':').map(|folder| {
            let start = if folder.starts_with('/') { "" } else { &self.run.working_dir };
            self.tree.resolve(format!("{start}/{folder}"))
        });
        folders.flatten().map(|found| found.path).collect()
    }

    /// Adds to `findings`. The result is judged by the policy, and sorted with the gravest first.
    fn audit(&self, policy: &Policy, read_all: bool, mut findings: Vec<Finding>) -> Result<Vec<Finding>> {
        policy.validate()?;
        let on_path = self.path_folders();
        let (mut sample, mut size) = (Sample::default(), metadata::Size::default());
        findings.extend(metadata::of_user(self));
        for (path, entry) in self.tree.iter() {
            findings.extend(metadata::of_entry(self, &path, entry));
            findings.extend(tools::of_entry(self.tree, &path, entry, policy, &on_path)?);
            if policy.max_size.is_some() {
                size.add(entry);
            }
            sample.offer(path, entry);
        }
        findings.extend(policy.max_size.as_ref().and_then(|limit| size.beyond(limit.0.0)));
        findings.extend(contents::expired_certificates(self.tree)?);
        let binaries = contents::read(sample.files(read_all), read_all, &mut findings)?;
        if let Some(loader) = self.loader {
            programs::check(self.run, loader, policy, &on_path, &binaries, &mut findings)?;
        }
        for finding in &mut findings {
            finding.severity = policy.judge(finding, self.tree);
        }
        findings.sort_by(|a, b| (a.severity, a.check, &a.path).cmp(&(b.severity, b.check, &b.path)));
        Ok(findings)
    }
}

/// Fails on any error, after showing the warnings that are not in `warned` yet.
pub(crate) fn during_build(
    subject: &Subject<'_>,
    policy: &Policy,
    observer: &dyn Observer,
    warned: &mut BTreeSet<String>,
) -> Result<()> {
    let findings = subject.audit(policy, policy.needs_every_file(), Vec::new())?;
    let mut errors = Vec::new();
    for group in findings.chunk_by(|a, b| (a.severity, a.check) == (b.severity, b.check)) {
        let (severity, check) = (group[0].severity, group[0].check);
        let lines = group.iter().take(SHOWN).map(|finding| {
            let entry = finding.path.as_ref().and_then(|path| subject.tree.get(path));
            let from = entry.map(|entry| format!(" (from {})", entry.origin.label)).unwrap_or_default();
            let separator = if severity == Severity::Error { "\nhint: " } else { "; " };
            format!("{check}: {}{from}{separator}{}", finding.message, finding.hint)
        });
        let more = (group.len() > SHOWN).then(|| format!("{check}: {} more, not shown", group.len() - SHOWN));
        match severity {
            Severity::Error => errors.extend(more.into_iter().chain(lines)),
            Severity::Warning => {
                lines.chain(more).filter(|it| warned.insert(it.clone())).for_each(|it| observer.warn(&it))
            }
            Severity::Waived => {}
        }
    }
    if !errors.is_empty() {
        let platform = subject.loader.map(|loader| format!(" for {}", loader.platform)).unwrap_or_default();
        bail!("the image{platform} fails the audit\n{}", errors.join("\n"));
    }
    Ok(())
}
