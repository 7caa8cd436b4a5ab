//! The updates that `lock` has found, as text and as JSON.

use crate::terminal::printable;
use scratchkit_builder::{LockReport, LockState, Pinned, SourceChange, is_security_update};
use scratchkit_common::Result;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::path::Path;

/// A definition as it was named, and what became of it.
type Outcome<'a> = (&'a Path, Result<LockReport>);

/// One line of a lock that changes. It has neither side for a source without files.
struct Update<'a> {
    source: &'a SourceChange,
    old: Option<&'a Pinned>,
    new: Option<&'a Pinned>,
    /// The parent's lock that has the line.
    held_by: Option<&'a Path>,
    /// The version that the image has from its base, whatever this line says.
    in_base: Option<&'a str>,
}

fn updates(report: &LockReport) -> Vec<Update<'_>> {
    let own = report.changes.iter().map(|source| (None, source));
    let all = own.chain(report.inherited.iter().map(|(lock, source)| (Some(lock.as_path()), source)));
    let lines = all.flat_map(|(held_by, source)| {
        let files = Some(source.files()).filter(|files| !files.is_empty()).unwrap_or_else(|| vec![(None, None)]);
        files.into_iter().map(move |(old, new)| {
            let package = new.or(old).filter(|file| file.suite.is_some()).map(|file| &file.name);
            let mut from_base = report.from_base.iter().filter(|it| it.platform.to_string() == source.platform);
            let in_base = from_base.find(|it| Some(&it.name) == package).map(|it| &*it.version);
            Update { source, old, new, held_by, in_base }
        })
    });
    lines.collect()
}

impl Update<'_> {
    fn kind(&self) -> &'static str {
        match (self.old, self.new) {
            (Some(old), Some(new)) if old.digest == new.digest => "moved",
            (Some(_), Some(_)) => "updated",
            (Some(_), None) => "removed",
            (None, Some(_)) => "added",
            (None, None) if self.source.old.is_none() => "added",
            (None, None) if self.source.new.is_none() => "removed",
            (None, None) => "moved",
        }
    }

    fn is_security(&self) -> bool {
        let is_news = self.kind() != "moved" && self.source.old.is_some();
        is_news && self.in_base.is_none() && self.new.is_some_and(is_security_update)
    }

    fn line(&self) -> String {
        let SourceChange { source, platform, .. } = self.source;
        // A package's name says enough, and `layer 2` does not.
        let name = match self.new.or(self.old) {
            Some(file) if file.version.is_some() => file.name.clone(),
            Some(file) => format!("{source}: {}", file.name),
            None => source.clone(),
        };
        let what = match (self.old, self.new) {
            (Some(old), Some(new)) if old.label() != new.label() => format!("{} -> {}", old.label(), new.label()),
            (Some(old), Some(new)) if old.digest != new.digest => format!("{} -> {}", old.digest, new.digest),
            (Some(_), Some(new)) => {
                format!("{} moved to {}", new.label(), new.suite.as_deref().unwrap_or("a new path"))
            }
            (Some(file), None) | (None, Some(file)) => format!("{} {}", file.label(), self.kind()),
            (None, None) => self.kind().to_owned(),
        };
        let held = self.held_by.map(|lock| format!(", in {}", lock.display())).unwrap_or_default();
        let unused =
            self.in_base.map(|version| format!(", but the image has its base's {version}")).unwrap_or_default();
        format!("{name} {what} ({platform}{held}){unused}{}", if self.is_security() { " [security]" } else { "" })
    }

    fn json(&self) -> Value {
        json!({
            "change": self.kind(),
            "name": self.new.or(self.old).map(|file| &file.name),
            "old": self.old.map(Pinned::label),
            "new": self.new.map(Pinned::label),
            "old_digest": self.old.map(|file| &file.digest),
            "new_digest": self.new.map(|file| &file.digest),
            "suite": self.new.and_then(|file| file.suite.as_ref()),
            "security": self.is_security(),
            "platform": self.source.platform,
            "source": self.source.source,
            "in_base": self.in_base,
            "held_by": self.held_by.map(Path::to_string_lossy),
        })
    }
}

pub fn text(definition: &Path, report: &LockReport) -> String {
    let (lock, mut updates, mut lines) = (report.path.display(), updates(report), Vec::new());
    match report.state {
        LockState::Missing | LockState::Damaged => {
            lines.push(format!("{lock} is {}", state_name(report.state)));
            // All that it would pin is new, which is no news.
            updates.retain(|update| update.source.old.is_some());
        }
        LockState::Stale => lines.push(format!("{lock} is stale: it does not fit the definition")),
        LockState::Current | LockState::Outdated => {}
    }
    // Several entries may need one package.
    let mut seen = HashSet::new();
    lines.extend(updates.iter().map(Update::line).filter(|line| seen.insert(line.clone())));
    lines.iter().map(|line| printable(&format!("{}: {line}", definition.display())) + "\n").collect()
}

pub fn summary(outcomes: &[Outcome<'_>]) -> String {
    let reports = Vec::from_iter(outcomes.iter().flat_map(|(_, result)| result));
    let count = |is_it: &dyn Fn(&LockReport) -> bool| reports.iter().filter(|report| is_it(report)).count();
    let is_unlocked = |report: &LockReport| matches!(report.state, LockState::Missing | LockState::Damaged);
    let counts = [
        (count(&|it| it.state == LockState::Current), "up to date"),
        (count(&|it| !is_unlocked(it) && it.state != LockState::Current && !has_security(it)), "with updates"),
        (count(&|it| !is_unlocked(it) && has_security(it)), "with security updates"),
        (count(&is_unlocked), "without a usable lock"),
        (outcomes.len() - reports.len(), "failed"),
    ];
    let parts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
    format!("checked {}: {}", outcomes.len(), Vec::from_iter(parts).join(", "))
}

pub fn json(outcomes: &[Outcome<'_>]) -> Value {
    let describe = |(definition, result): &Outcome<'_>| {
        let report = result.as_ref().ok();
        let failure = result.as_ref().err();
        json!({
            "definition": definition.to_string_lossy(),
            "lock": report.map(|report| report.path.to_string_lossy()),
            "references": report.map(|report| &report.references),
            "base": report.and_then(|report| report.base.as_ref()),
            "state": report.map_or("failed", |report| state_name(report.state)),
            "security": report.is_some_and(has_security),
            "updates": Vec::from_iter(report.into_iter().flat_map(updates).map(|update| update.json())),
            "error": failure.map(|it| json!({ "message": it.message(), "details": it.details(), "hint": it.hint() })),
        })
    };
    json!({ "definitions": Vec::from_iter(outcomes.iter().map(describe)) })
}

fn has_security(report: &LockReport) -> bool {
    updates(report).iter().any(Update::is_security)
}

fn state_name(state: LockState) -> &'static str {
    match state {
        LockState::Current => "current",
        LockState::Outdated => "outdated",
        LockState::Stale => "stale",
        LockState::Missing => "missing",
        LockState::Damaged => "damaged",
    }
}
