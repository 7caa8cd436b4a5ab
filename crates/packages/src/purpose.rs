//! Tells the software that a definition names from what only comes with it.

use crate::configure::UnknownSetting;
use crate::control::{dependencies, in_order};
use crate::interpreter::Interpreter;
use crate::knowledge::{KNOWLEDGE, find_all};
use crate::root::Root;
use scratchkit_common::Result;
use scratchkit_tree::{Content, Entry, ImagePath, Kind, Origin};

/// Packages of these sections are named for their other files, whatever scripts they have.
const SECTIONS_WITHOUT_PROGRAMS: [&str; 7] = ["libs", "libdevel", "oldlibs", "fonts", "doc", "localization", "debug"];

/// What the software that a definition names cannot work without, and an image may lack.
#[derive(Clone, Default)]
pub struct Essentials {
    /// They need their interpreters.
    pub(crate) scripts: Vec<ImagePath>,
    /// Each has an empty file in its place, which another entry must replace, or `exclude` must leave out.
    pub(crate) settings: Vec<UnknownSetting>,
}

impl Root {
    /// Leaves out Perl and its modules where they only serve side scripts. `named` are those that the entry
    /// names, and `all_named` also has the packages of the image's other entries.
    pub fn keep_to_purpose(
        &mut self,
        named: &[&str],
        all_named: &[&str],
        mut settings: Vec<UnknownSetting>,
    ) -> Result<Essentials> {
        let needs = dependencies(&self.controls);
        let named =
            Vec::from_iter((0..self.controls.len()).filter(|place| named.contains(&self.controls[*place].name())));

        let (mut essential, mut keeps_perl) = (Vec::new(), all_named.iter().any(|name| name.contains("perl")));
        for &place in &named {
            let control = &self.controls[place];
            // A package such as `postgresql-client` only leads to those that have its programs.
            let family = in_order(&needs, [place], |other| self.controls[other].source() == control.source());
            let programs = Vec::from_iter(family.iter().flat_map(|member| self.programs(*member)));
            let is_all_scripts =
                programs.iter().all(|(_, interpreter)| interpreter.as_ref().is_some_and(Interpreter::is_installers));
            let is_namesake = |path: &ImagePath| {
                path.name().is_some_and(|name| control.name().as_bytes().starts_with(&name.to_ascii_lowercase()))
            };
            let takes_all = is_all_scripts && !programs.iter().any(|(path, _)| is_namesake(path));
            let main = Vec::from_iter(programs.iter().filter(|(path, _)| takes_all || is_namesake(path)));

            keeps_perl |= programs.is_empty() && needs[place].iter().any(|other| is_perl(self.controls[*other].name()));
            keeps_perl |=
                main.iter().any(|(_, interpreter)| interpreter.as_ref().is_some_and(|it| it.name() == "perl"));
            if !SECTIONS_WITHOUT_PROGRAMS
                .contains(&control.fields.get("Section").rsplit('/').next().unwrap_or_default())
            {
                // A package of data or modules may have tools for administrators beside them.
                let is_for_users = |path: &ImagePath| is_namesake(path) || path.parent().name() == Some(b"bin");
                essential.extend(main.iter().map(|(path, _)| path.clone()).filter(is_for_users));
            }
        }
        let sources = Vec::from_iter(named.iter().map(|place| self.controls[*place].source().to_owned()));
        let place_of = |root: &Self, name: &str| {
            root.controls.iter().position(|it| it.name() == name && sources.iter().any(|source| source == it.source()))
        };
        settings.retain(|it| self.tree.get(&it.path).is_none() && place_of(self, &it.package).is_some());
        for (setting, place) in
            Vec::from_iter(settings.iter().filter_map(|it| Some((it, place_of(self, &it.package)?))))
        {
            self.generate(
                place,
                &setting.path,
                Entry::file(Content::memory(Vec::new()), 0o644, &Origin::named("a script")),
            )?;
        }
        if !keeps_perl {
            let is_perl = |place: usize| is_perl(self.controls[place].name());
            let kept = in_order(&needs, named.iter().copied(), |place| !is_perl(place));
            let dropped = in_order(&needs, named, |_| true).into_iter().filter(|place| !kept.contains(place));
            self.leave_out(&Vec::from_iter(dropped));
        }
        Ok(Essentials { scripts: essential, settings })
    }

    /// What the dependencies have that an image only needs if one of its programs asks for it.
    pub fn on_demand(&self, all_named: &[&str]) -> Vec<ImagePath> {
        let is_named = |folder: &ImagePath| {
            self.folders.get(folder).into_iter().flatten().any(|name| all_named.contains(&&**name))
        };
        let folders = KNOWLEDGE
            .on_demand
            .iter()
            .flat_map(|row| find_all(&self.tree, &row.folder))
            .filter(|folder| !is_named(folder));
        folders.flat_map(|folder| self.tree.at_and_below(&folder)).map(|(path, _)| path).collect()
    }

    /// What a package has on PATH, each with its interpreter if it is a script.
    fn programs(&self, place: usize) -> impl Iterator<Item = (ImagePath, Option<Interpreter>)> {
        let on_path = self.packages[place]
            .files
            .keys()
            .filter(|path| matches!(path.parent().relative(), b"usr/bin" | b"usr/sbin"));
        on_path.filter_map(|path| {
            let entry = self.tree.resolve(path.relative()).ok()?.entry;
            matches!(entry.kind, Kind::File(_)).then(|| (path.clone(), Interpreter::of(entry)))
        })
    }
}

fn is_perl(package: &str) -> bool {
    matches!(package, "perl" | "perl-base") || package.starts_with("lib") && package.ends_with("-perl")
}
