//! dpkg's database, as scripts ask it: packages, versions, overrides of modes, and triggers.

use crate::control::Control;
use crate::knowledge::matches;
use crate::version;
use scratchkit_shell::{Call, Options, Status, status};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(super) struct Database {
    architecture: &'static str,
    pub(super) packages: BTreeMap<String, Package>,
    /// By path, as `dpkg-statoverride --list` prints them.
    overrides: BTreeMap<String, String>,
    triggers: BTreeSet<String>,
}

pub(super) struct Package {
    control: Arc<Control>,
    pub(super) files: Vec<String>,
}

impl Database {
    pub(super) fn new(architecture: &'static str) -> Self {
        Self { architecture, packages: BTreeMap::new(), overrides: BTreeMap::new(), triggers: BTreeSet::new() }
    }

    pub(super) fn add(&mut self, control: Arc<Control>, files: Vec<String>) {
        self.triggers.extend(triggers(&control, "activate").map(str::to_owned));
        self.packages.insert(control.name().to_owned(), Package { control, files });
    }

    /// Those of its triggers that a script has named, or that a file of another of the `new` packages lies below.
    pub(super) fn activated_triggers<'a>(
        &self,
        control: &'a Control,
        new: impl Iterator<Item = &'a Control>,
    ) -> Vec<&'a str> {
        let others =
            Vec::from_iter(new.filter(|it| it.name() != control.name()).filter_map(|it| self.packages.get(it.name())));
        let is_active = |trigger: &&str| {
            let is_below = |file: &String| file.strip_prefix(trigger).is_some_and(|rest| rest.starts_with('/'));
            self.triggers.contains(*trigger) || others.iter().any(|package| package.files.iter().any(is_below))
        };
        triggers(control, "interest").filter(is_active).collect()
    }

    pub(super) fn trigger(&mut self, call: &mut Call<'_>) -> Status {
        self.triggers.extend(Options::parse(call.arguments, "by-package").operands);
        status(true)
    }

    /// `dpkg` and `dpkg-query`.
    pub(super) fn query(&self, call: &mut Call<'_>) -> Status {
        if let [flag, left, relation, right] = call.arguments
            && flag == "--compare-versions"
        {
            return compare(left, relation, right);
        }
        let options = Options::parse(call.arguments, "f showformat admindir root");
        if options.has("print-architecture") {
            call.print_line(self.architecture);
        }
        if options.has("print-architecture print-foreign-architectures") {
            return status(true);
        }
        if options.has("S search") {
            let owners = self.packages.iter().flat_map(|(name, it)| it.files.iter().map(move |file| (name, file)));
            owners
                .filter(|(_, file)| options.operands.contains(file))
                .for_each(|(name, file)| call.print_line(format!("{name}: {file}")));
            return status(!call.output.is_empty());
        }
        let patterns = Vec::from_iter(options.operands.iter().filter_map(|name| name.split(':').next()));
        let mut is_found = false;
        for (name, Package { control, files }) in
            self.packages.iter().filter(|(name, _)| patterns.iter().any(|it| matches(it, name)))
        {
            is_found = true;
            match () {
                () if options.has("L listfiles") => files.iter().for_each(|file| call.print_line(file)),
                () if options.has("s status") => {
                    call.print_line(scratchkit_shell::decode(control.fields.as_installed(|_| true).as_bytes()))
                }
                () if options.has("l list") => call.print_line(format!("ii  {name} {}", control.fields.get("Version"))),
                () if options.has("W show") => {
                    call.output += &show(control, options.value("f showformat").unwrap_or("${Package}\t${Version}\n"))
                }
                () => return None,
            }
        }
        status(is_found)
    }

    pub(super) fn stat_override(&mut self, call: &mut Call<'_>) -> Status {
        let options = Options::parse(call.arguments, "root admindir instdir");
        match &options.operands[..] {
            [user, group, mode, path] if options.has("add") => {
                let number = u32::from_str_radix(mode, 8).ok()?;
                self.overrides.insert(path.clone(), options.operands.join(" "));
                let is_set = call.machine.set_owner(path, user.trim_start_matches('#'), group.trim_start_matches('#'));
                call.machine.change(path, |meta, _| meta.mode = if is_set { number & 0o7777 } else { meta.mode });
                status(true)
            }
            [path] if options.has("list") => {
                status(self.overrides.get(path).map(|line| call.print_line(line)).is_some())
            }
            [path] if options.has("remove") => status(self.overrides.remove(path).is_some()),
            _ => None,
        }
    }
}

/// `verb` is `interest` or `activate`, which may have an ending such as `-noawait`.
fn triggers<'a>(control: &'a Control, verb: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = control.file("triggers").unwrap_or_default().lines();
    lines.filter(move |line| line.trim_start().starts_with(verb)).filter_map(|line| line.split_whitespace().nth(1))
}

fn show(control: &Control, format: &str) -> String {
    let format = format.replace("\\n", "\n").replace("\\t", "\t");
    let mut pieces = format.split("${");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.filter_map(|piece| piece.split_once('}')).fold(start, |text, (field, rest)| {
        let value = match field {
            "Status" => "install ok installed",
            "db:Status-Status" => "installed",
            "db:Status-Want" => "install",
            "db:Status-Abbrev" => "ii ",
            _ => control.fields.get(field.trim_start_matches("binary:")),
        };
        text + value + rest
    })
}

/// No version is earlier than any, unless the relation ends in `-nl`.
fn compare(left: &str, relation: &str, right: &str) -> Status {
    let order = match (left.is_empty(), right.is_empty()) {
        (false, false) => version::compare(left, right),
        (left, right) if relation.ends_with("-nl") => left.cmp(&right),
        (left, right) => right.cmp(&left),
    };
    status(match relation.trim_end_matches("-nl") {
        "lt" | "<<" => order.is_lt(),
        "le" | "<=" | "<" => order.is_le(),
        "eq" | "=" => order.is_eq(),
        "ne" => order.is_ne(),
        "ge" | ">=" | ">" => order.is_ge(),
        "gt" | ">>" => order.is_gt(),
        _ => return None,
    })
}
