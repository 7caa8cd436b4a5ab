//! Why a rebuild differs, by the provenances of the two builds.

use crate::diff::{Change, changes};
use scratchkit_attest::Claims;

#[derive(Default)]
pub struct Causes {
    /// The image came with its provenance.
    pub is_known: bool,
    pub builder: Vec<Change>,
    pub compilers: Vec<Change>,
    pub inputs: Vec<Change>,
    /// Sentences for people.
    pub findings: Vec<String>,
}

impl Causes {
    pub(super) fn between(theirs: Option<&Claims>, ours: &Claims) -> Self {
        let Some(theirs) = theirs else {
            let [version, rustc] = ["scratchkit", "rustc"].map(|key| &ours.builder[key]);
            let findings = vec![
                "the image has no provenance, so its inputs, its builder and its compression level are not known"
                    .to_owned(),
                format!("the rebuild is by scratchkit {version}, compiled with {rustc}"),
            ];
            return Self { findings, ..Self::default() };
        };
        // What only one side has is the definition's doing.
        let on_both_sides =
            |a, b| changes(a, b).into_iter().filter(|it| it.a.is_some() && it.b.is_some()).collect::<Vec<_>>();
        let mut causes = Self {
            is_known: true,
            builder: on_both_sides(&theirs.builder, &ours.builder),
            compilers: on_both_sides(&theirs.compilers, &ours.compilers),
            inputs: changes(&theirs.inputs, &ours.inputs),
            findings: Vec::new(),
        };
        causes.findings = causes.find(theirs, ours);
        causes
    }

    fn find(&self, theirs: &Claims, ours: &Claims) -> Vec<String> {
        let mut findings = Vec::new();
        findings.extend(theirs.vars.difference(&ours.vars).map(|name| format!("only A was built with --var {name}")));
        findings.extend(ours.vars.difference(&theirs.vars).map(|name| format!("only B was built with --var {name}")));
        if !self.builder.is_empty() {
            let verdict =
                if self.inputs.is_empty() && findings.is_empty() { "is the likely cause" } else { "may be a cause" };
            findings.push(format!("a different builder {verdict}: verify with the one that built A"));
        }
        if !self.compilers.is_empty() {
            findings.push("a different compiler built a program: build it with the one that A names".to_owned());
        }
        let shared: Vec<&str> = theirs.vars.intersection(&ours.vars).map(String::as_str).collect();
        if !shared.is_empty() {
            findings.push(format!("values of --var are not recorded, and may differ: {}", shared.join(", ")));
        }
        if findings.is_empty() && self.inputs.is_empty() {
            findings.push(
                "no recorded input differs: look for a file's mode, or an empty folder, in the list above".to_owned(),
            );
        }
        findings
    }
}
