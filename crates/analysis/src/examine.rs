//! Every check on one image, judged by a policy.

use crate::audit::plain_files::PlainFiles;
use crate::audit::{certificates, contents, credentials, hidden, metadata, node_addons, programs, requirements, tools};
use crate::finding::{Finding, Setting, Severity};
use crate::loader::Loader;
use crate::start::Container;
use scratchkit_common::Result;
use scratchkit_definition::{Check, Level, Policy};
use scratchkit_oci::{DEFAULT_PATH, Hidden, Platform, RunConfig};
use scratchkit_tree::{Accounts, Entry, Ids, ImagePath, Kind, Patterns, Provider, RunAs, Tree};
use std::collections::{BTreeSet, HashMap};

/// An image that is being built, or a finished one.
pub struct Subject<'a> {
    pub tree: &'a Tree,
    /// What lower layers hold besides the tree.
    pub hidden: &'a [Hidden],
    pub run: &'a RunConfig,
    /// Or the name of one that we do not know.
    pub platform: Result<Platform, String>,
    /// A build must also have its working folder, which a runtime would otherwise make for root alone.
    pub is_finished: bool,
    /// What `tools` under `[runtime]` can add, for hints.
    pub tools: &'a [&'a str],
}

/// The start checks and the audit. The findings are sorted with the gravest first. `known` files are not opened.
pub fn examine(subject: &Subject<'_>, policy: &Policy, known: PlainFiles) -> Result<Vec<Finding>> {
    let &Subject { tree, run, tools, .. } = subject;
    let loader = subject.platform.as_ref().map(|platform| Loader::of_image(tree, *platform));
    let (user, root) = (Accounts::of(tree)?.run_as(&run.user), RunAs::only(Ids::ROOT));
    let started = &Default::default();
    let container = loader.as_ref().map(|loader| {
        let (user, creates_working_folder) = (user.as_ref().unwrap_or(&root), subject.is_finished);
        Container { tree, platform: loader.platform, loader, user, run, tools, creates_working_folder, started }
    });

    let mut findings = match (&user, container) {
        (Err(error), _) => {
            let finding = Finding::new(Check::CannotStart, error.message(), error.hint().unwrap_or("set another user"));
            vec![Finding { setting: Some(Setting::User), ..finding.fatal() }]
        }
        (Ok(_), Ok(container)) => container.check_start(),
        (Ok(_), Err(_)) => Vec::new(),
    };
    findings.extend(metadata::of_user(run, user.as_ref().ok().map(|user| user.ids)));
    findings.extend(certificates::expired_certificates(tree)?);
    findings.extend(requirements::missing(tree, run));

    let in_variables = contents::keys_in_variables(run);
    findings.extend(in_variables.map(|finding| if subject.is_finished { finding } else { finding.grave() }));

    let (on_path, mut link_names) = (folders_on_path(tree, run), HashMap::new());
    let (mut files, mut size) = (Vec::new(), metadata::Size::default());
    for (path, entry) in tree.iter() {
        findings.extend(metadata::of_entry(tree, run, &path, entry));
        findings.extend(tools::of_entry(tree, &path, entry, policy, &on_path)?);
        if matches!(entry.kind, Kind::Symlink(_)) && credentials::is_settings_file(path.relative()) {
            link_names.extend(tree.resolve(path.relative()).map(|target| (target.path, path.clone())));
        }
        if policy.max_size.is_some() {
            size.add(entry);
        }
        if entry.content().is_some_and(|content| content.size() > 0)
            && !matches!(entry.origin.provider, Provider::Builtin(_))
        {
            files.push((path, entry));
        }
    }
    findings.extend(policy.max_size.as_ref().and_then(|limit| size.beyond(limit.0.0)));
    findings.extend(hidden::secrets(subject.hidden)?);
    let addons = Vec::from_iter(files.iter().filter(|(path, _)| node_addons::is_addon(path)).cloned());
    let binaries = contents::check(files, &link_names, known, &mut findings)?;
    findings.extend(node_addons::for_other_systems(&addons, &binaries)?);
    match container {
        Ok(container) => programs::check(container, policy, &on_path, &binaries, &mut findings)?,
        Err(name) => {
            let message = format!("the programs were not checked: the platform {name} is not known");
            findings.push(Finding::new(Check::UnknownPlatform, message, "test them by running the image"));
        }
    }

    for finding in &mut findings {
        finding.severity = judge(policy, finding, tree);
    }
    findings.sort_by(|a, b| (a.severity, a.check, &a.path).cmp(&(b.severity, b.check, &b.path)));
    Ok(findings)
}

/// Their real paths.
fn folders_on_path(tree: &Tree, run: &RunConfig) -> BTreeSet<ImagePath> {
    let folders = run.var("PATH").unwrap_or(DEFAULT_PATH).split(':').map(|folder| {
        let start = if folder.starts_with('/') { "" } else { &run.working_dir };
        tree.resolve(format!("{start}/{folder}"))
    });
    folders.flatten().map(|found| found.path).collect()
}

fn judge(policy: &Policy, finding: &Finding, tree: &Tree) -> Severity {
    let is_waived = |(patterns, path): (&Patterns, &ImagePath)| {
        // Where /usr is merged, /bin/su stands for /usr/bin/su.
        let is_same =
            |short: &&[u8]| ImagePath::parse(short).is_ok_and(|it| tree.real_path(&it).as_ref() == Some(path));
        let spellings = [Some(path.relative()), path.relative().strip_prefix(b"usr/").filter(is_same)];
        spellings
            .into_iter()
            .flatten()
            .any(|spelling| patterns.cover(spelling, tree.get(path).is_some_and(Entry::is_folder)))
    };
    // No definition can mend its base, so a fault there counts only if it stops the start, or if the policy names it.
    let is_of_base = finding.path.as_ref().and_then(|path| tree.get(path)).is_some_and(|it| it.origin.is_base());
    let is_excused = is_of_base && finding.setting.is_none() && finding.check != Check::StaticOnly;
    match policy.level(finding.check) {
        None if is_excused => Severity::Waived,
        _ if finding.is_fatal && !is_excused => Severity::Error,
        _ if policy.waived(finding.check).zip(finding.path.as_ref()).is_some_and(is_waived) => Severity::Waived,
        Some(Level::Error) => Severity::Error,
        Some(Level::Warn) => Severity::Warning,
        Some(Level::Allow) => Severity::Waived,
        None => finding.severity,
    }
}
