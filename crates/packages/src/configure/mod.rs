//! Gives unpacked packages what installing them would. Their scripts are followed on the tree, and never run.

mod accounts;
mod alternatives;
mod caches;
mod debconf;
mod dpkg;
mod effects;
mod graphviz;
mod notes;
mod system;
mod systemd;
mod wrappers;

pub use notes::UnknownSetting;

use crate::control::{self, Control};
use crate::knowledge::{KNOWLEDGE, find_all};
use crate::root::Root;
use effects::Effects;
use notes::Notes;
use scratchkit_common::Result;
use scratchkit_shell::{Machine, run_script};
use scratchkit_tree::{Accounts, Claim, Entry, Kind, OnConflict, Origin, Tree};
use std::collections::BTreeSet;
use system::Debian;

/// What scripts take for granted. None of it reaches an image unless a script changes it.
const FOLDERS: [&str; 17] = [
    "/etc/default",
    "/etc/ssl/certs",
    "/home",
    "/opt",
    "/root",
    "/run/lock",
    "/srv",
    "/tmp",
    "/usr/local/bin",
    "/usr/local/lib",
    "/usr/local/share",
    "/var/backups",
    "/var/cache",
    "/var/lib/misc",
    "/var/log",
    "/var/spool",
    "/var/tmp",
];
const LINKS: [(&str, &str); 2] = [("/var/run", "/run"), ("/var/lock", "/run/lock")];

/// One system, into which an image's entries install their packages in turn. So a later entry's module finds an earlier
/// one's interpreter, and each package is configured once.
pub struct Installation {
    machine: Machine,
    debian: Debian,
    effects: Effects,
}

/// The result for one entry, beside its files.
pub struct Configured {
    /// Those that its packages made or use.
    pub accounts: Accounts,
    /// Sentences about what could not be worked out.
    pub notes: Vec<String>,
    /// The settings that only a real program could make.
    pub unknown_settings: Vec<UnknownSetting>,
}

impl Installation {
    /// `architecture` is Debian's name for it.
    pub fn new(architecture: &'static str) -> Self {
        let machine = Machine::new(Tree::default(), Accounts::default());
        Self { machine, debian: Debian::new(architecture), effects: Effects::default() }
    }

    /// A package uses an account of the `image` that has the name which it asks for.
    pub fn configure(&mut self, root: &mut Root, image: &Accounts) -> Result<Configured> {
        self.machine.accounts = accounts::standard_beside(image.clone());
        let order = control::in_order(&control::dependencies(&root.controls), 0..root.controls.len(), |_| true);
        let new = Vec::from_iter(
            order.into_iter().filter(|it| !self.debian.database.packages.contains_key(root.controls[*it].name())),
        );
        self.unpack(root, &new)?;

        let mut notes = Notes::default();
        for control in new.iter().map(|place| &root.controls[*place]) {
            self.debian.debconf.load(control.file("templates").unwrap_or_default());
            self.stand_in_for_dependencies(control, &mut notes);
            self.run(control, "preinst", &["install"], &mut notes);
            self.run(control, "config", &["configure", ""], &mut Notes::default());
            self.run(control, "postinst", &["configure", ""], &mut notes);
            systemd::make_folders_of_services(&mut self.machine, &self.debian.database.packages[control.name()].files);
            for after in KNOWLEDGE.after.iter().filter(|after| after.package == control.name()) {
                run_script(&after.script, &["sh"], &[], &mut self.machine, &mut self.debian);
            }
            caches::add_settings(&mut self.machine, control.name());
            self.effects.take(&mut self.machine, control.name());
        }
        for control in &root.controls {
            let triggers =
                self.debian.database.activated_triggers(control, new.iter().map(|place| &*root.controls[*place]));
            if !triggers.is_empty() {
                self.run(control, "postinst", &["triggered", &triggers.join(" ")], &mut notes);
            }
        }

        notes.unowned.extend(std::mem::take(&mut self.machine.unowned).iter().map(ToString::to_string));
        notes.faults.extend(std::mem::take(&mut self.debian.caches.omissions));
        let accounts = self.effects.apply(&self.machine, root, &mut notes)?;
        wrappers::replace(root)?;
        add_state_folders(root)?;
        Ok(Configured {
            accounts,
            unknown_settings: std::mem::take(&mut notes.unknown_settings),
            notes: notes.sentences(),
        })
    }

    /// Adds the packages at the places `new`. What scripts have changed stays.
    fn unpack(&mut self, root: &Root, new: &[usize]) -> Result<()> {
        if self.debian.database.packages.is_empty() {
            self.machine.tree = root.tree.clone();
        } else {
            for (path, entry) in root.tree.iter() {
                if self.machine.tree.get(&path).is_none() && !self.effects.has(&path) {
                    self.machine.tree.insert(&path, entry.clone(), OnConflict::Unpack)?;
                }
            }
        }
        for folder in FOLDERS {
            self.machine
                .make_folder(folder, if matches!(folder, "/run/lock" | "/tmp" | "/var/tmp") { 0o1777 } else { 0o755 });
        }
        for (path, target) in LINKS {
            if self.machine.find_link(path).is_none() {
                self.machine.link(path, target);
            }
        }
        self.machine.write(debconf::LIBRARY, "", 0o644);
        self.machine.changed.clear();

        for (control, package) in new.iter().map(|place| (&root.controls[*place], &root.packages[*place])) {
            let files = package.files.keys().filter_map(|path| root.tree.get(path));
            let owners = BTreeSet::from_iter(
                files.filter(|it| !matches!(it.kind, Kind::Symlink(_))).map(|it| (it.meta.uid, it.meta.gid)),
            );
            if package.files.keys().any(|path| path.parent().relative() == b"usr/sbin") {
                // A server's settings and defaults may name any of them.
                accounts::use_standard(&mut self.machine);
            }
            for (uid, gid) in owners {
                self.machine.user(&uid.to_string());
                self.machine.group(&gid.to_string());
            }
            self.effects.take(&mut self.machine, control.name());
            self.debian.database.add(control.clone(), package.files.keys().map(Machine::spell).collect());
        }
        Ok(())
    }

    fn stand_in_for_dependencies(&mut self, control: &Control, notes: &mut Notes) {
        for absent in
            KNOWLEDGE.absent.iter().filter(|absent| control.related("Depends").any(|name| name == absent.package))
        {
            if !self.debian.database.packages.contains_key(&absent.package) {
                run_script(&absent.script, &["sh"], &[], &mut self.machine, &mut self.debian);
            }
            notes.faults.push(format!("{} {}", control.name(), absent.note));
        }
    }

    fn run(&mut self, control: &Control, script: &str, arguments: &[&str], notes: &mut Notes) {
        let (Some(text), name) = (control.file(script), control.name()) else { return };
        let first_line = text.lines().next().unwrap_or_default();
        if text.starts_with("\x7fELF")
            || first_line.starts_with("#!") && !first_line.split(' ').any(|word| word.ends_with("sh"))
        {
            notes.faults.push(format!("the {script} of {name} was not followed, since it is no shell script"));
            return;
        }
        let environment = [
            ("DPKG_MAINTSCRIPT_PACKAGE", name),
            ("DPKG_MAINTSCRIPT_NAME", script),
            ("DPKG_MAINTSCRIPT_ARCH", control.fields.get("Architecture")),
            ("DPKG_MAINTSCRIPT_PACKAGE_REFCOUNT", "1"),
            ("DPKG_ROOT", ""),
            ("DEBIAN_FRONTEND", "noninteractive"),
            ("PATH", "/usr/sbin:/usr/bin:/sbin:/bin"),
        ];
        let path = format!("/var/lib/dpkg/info/{name}.{script}");
        let report =
            run_script(text, &[&[&*path], arguments].concat(), &environment, &mut self.machine, &mut self.debian);
        self.effects.take(&mut self.machine, name);
        notes
            .faults
            .extend(report.fault.map(|fault| format!("the {script} of {name} was only followed in part: {fault}")));
        notes.not_followed.entry(name.to_owned()).or_default().extend(report.not_followed);
    }
}

/// Programs take these for granted. A root that has only libraries or data gets none.
fn add_state_folders(root: &mut Root) -> Result<()> {
    let has_programs =
        ["/usr/bin", "/usr/sbin"].iter().any(|folder| !find_all(&root.tree, &format!("{folder}/*")).is_empty());
    let origin = Origin::named("a system");
    let folder = |mode| Entry::folder(Claim::Exists, mode, &origin);
    let folders = ["/var/cache", "/var/lib", "/var/log", "/var/spool"].map(|path| (path, folder(0o755)));
    let locks = [("/run/lock", folder(0o1777)), ("/var/lock", Entry::symlink("/run/lock", &origin))];
    for (path, entry) in folders.into_iter().chain(locks).filter(|_| has_programs) {
        if root.tree.resolve(path).is_err() {
            root.tree.insert(&path.parse()?, entry, OnConflict::Unpack)?;
        }
    }
    Ok(())
}
