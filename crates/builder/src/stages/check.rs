//! Runs the start checks and the audit, and fails the build if the policy makes an error of any finding.

use super::configure::Configured;
use super::plan_layers::SharedLayers;
use super::resolve::Variant;
use scratchkit_analysis::{Finding, PlainFiles, Setting, Severity, Subject, examine};
use scratchkit_common::{Error, Result, Span};
use scratchkit_oci::Platform;
use scratchkit_sources::builtin::runtime;
use scratchkit_tree::{Tree, digest};
use std::fmt;
use std::path::Path;

/// How many findings of one name are shown.
const SHOWN: usize = 10;

pub(crate) struct Checked<'a> {
    pub(crate) image: Configured<'a>,
    /// None is an error.
    pub(crate) findings: Vec<Finding>,
    pub(crate) shared_layers: SharedLayers,
}

/// The cause of an [`Error`] for an image that fails its checks: `error.downcast_ref::<Rejected>()` gives it.
#[derive(Debug)]
pub struct Rejected {
    pub platform: Platform,
    /// All of them, with the gravest first.
    pub findings: Vec<Finding>,
}

impl Rejected {
    /// The first cause for which the image cannot start.
    fn of_start(&self) -> Option<&Finding> {
        self.findings.iter().filter(|finding| finding.setting.is_some()).min_by_key(|finding| finding.setting)
    }
}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.of_start() {
            Some(finding) => f.write_str(&finding.message),
            None => write!(f, "the image for {} fails the audit", self.platform),
        }
    }
}

/// `warn` gets a line for each warning.
pub(crate) fn check<'a>(
    image: Configured<'a>,
    shared_layers: SharedLayers,
    known: PlainFiles,
    warn: &mut dyn FnMut(String),
) -> Result<Checked<'a>> {
    let (variant, tools) = (image.variant, Vec::from_iter(runtime::tool_names()));
    let subject = Subject {
        tree: &image.tree,
        hidden: &[],
        run: &image.run,
        platform: Ok(variant.platform),
        is_finished: false,
        tools: &tools,
    };
    let rejected = Rejected { platform: variant.platform, findings: examine(&subject, &variant.keys.policy, known)? };
    if let Some(finding) = rejected.of_start().cloned() {
        return Err(Error::new(rejected)
            .with_hint(finding.hint)
            .at(finding.setting.and_then(|setting| span_of(setting, &image))));
    }

    for (line, hint) in lines(&rejected.findings, Severity::Warning, &image.tree) {
        warn(hint.map_or(line.clone(), |hint| format!("{line}; {hint}")));
    }
    let mut errors = lines(&rejected.findings, Severity::Error, &image.tree);
    let Some(last_hint) = errors.iter_mut().rev().find_map(|(_, hint)| hint.take()) else {
        return Ok(Checked { image, findings: rejected.findings, shared_layers });
    };
    let details =
        errors.into_iter().flat_map(|(line, hint)| [line].into_iter().chain(hint.map(|hint| format!("  {hint}"))));
    Err(Error::new(rejected).with_details(details).with_hint(last_hint))
}

/// The files that the last build found nothing in. `memory` is the folder that remembers them.
pub(crate) fn plain_files(memory: Option<&Path>, variant: &Variant<'_>) -> PlainFiles {
    let version = env!("CARGO_PKG_VERSION");
    let name =
        format!("{version} {} {:?} {:?}", variant.platform, variant.files.folder(), variant.files.path().file_name());
    PlainFiles::load(memory.map(|folder| folder.join(digest::of(name.as_bytes()).digest())))
}

fn span_of(setting: Setting, Configured { config, variant, .. }: &Configured<'_>) -> Option<Span> {
    let command = || config.entrypoint.as_ref().filter(|words| !words.is_empty()).or(config.cmd.as_ref());
    match setting {
        Setting::User => config.user.as_ref().map(|user| user.span),
        Setting::WorkingFolder => config.workdir.as_ref().map(|folder| folder.span),
        Setting::DefaultCommand => variant.keys.launch.as_ref()?.default_command.as_ref().map(|words| words.span),
        Setting::Command => command().map(|words| words.span),
        Setting::Step(number) => variant.keys.launch.as_ref()?.all_steps().nth(number).map(|step| step.span),
        Setting::HealthCheck => config.healthcheck.as_ref().map(|check| check.command.span),
    }
}

/// A line and its hint for each finding of this severity, up to [`SHOWN`] of each name.
fn lines(findings: &[Finding], severity: Severity, tree: &Tree) -> Vec<(String, Option<String>)> {
    let mut lines = Vec::new();
    for group in findings
        .chunk_by(|a, b| (a.severity, a.check) == (b.severity, b.check))
        .filter(|group| group[0].severity == severity)
    {
        let check = group[0].check;
        lines.extend(group.iter().take(SHOWN).map(|finding| {
            let entry = finding.path.as_ref().and_then(|path| tree.get(path));
            let from = entry.map(|entry| format!(" (from {})", entry.origin)).unwrap_or_default();
            (format!("{check}: {}{from}", finding.message), Some(finding.hint.clone()))
        }));
        lines
            .extend((group.len() > SHOWN).then(|| (format!("{check}: {} more, not shown", group.len() - SHOWN), None)));
    }
    lines
}
