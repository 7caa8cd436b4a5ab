//! An image and the settings, worked out into exactly what a runtime is asked for.

use crate::bundle::FILE_CAPABILITIES;
use crate::runtime::{Found, Runtime};
use crate::{Capability, Mount, MountSource, Settings, Tracer, mounts, platform};
use scratchkit_common::{Context, Result, ensure};
use scratchkit_oci::{ImageConfig, RunConfig};
use scratchkit_tree::{Accounts, RunAs};
use scratchkit_tree::{ImagePath, Kind, Tree, Unresolved};
use std::collections::BTreeMap;

pub struct Container {
    pub(crate) runtime: Found,
    /// The image's files, with the mount points.
    pub(crate) tree: Tree,
    pub(crate) command: Vec<String>,
    pub(crate) probe: Option<Vec<String>>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) workdir: ImagePath,
    pub(crate) user: RunAs,
    pub(crate) mounts: Vec<Mount>,
    pub(crate) capabilities: Vec<Capability>,
    pub(crate) host_network: bool,
    pub(crate) tracer: Option<Tracer>,
}

impl Container {
    /// Without a `runtime`, the best one on PATH is taken.
    pub fn new(config: &ImageConfig, tree: &Tree, settings: &Settings, runtime: Option<Runtime>) -> Result<Self> {
        platform::check(config)?;
        let image = &config.config;
        let user = Accounts::of(tree)?.run_as(settings.user.as_ref().unwrap_or(&image.user))?;
        let mut tree = tree.clone();
        mounts::add_standard(&mut tree, settings.host_network)?;
        let mounts = mounts::add(&mut tree, &settings.mounts, image.volumes.keys())?;
        let workdir = settings.workdir.clone().map_or_else(|| image.working_dir.parse(), Ok)?;
        let workdir =
            mounts::make_point(&mut tree, &workdir, true).with_context(|| format!("cannot work in {workdir}"))?;
        let container = Self {
            command: command(image, settings)?,
            probe: settings.probe.clone(),
            env: environment(image, settings, &user)?,
            capabilities: settings.capabilities.clone(),
            host_network: settings.host_network,
            tracer: settings.tracer.clone(),
            runtime: Found::on_path(runtime)?,
            tree,
            workdir,
            user,
            mounts,
        };
        for command in [&container.command].into_iter().chain(&container.probe) {
            container.check_command(command)?;
        }
        Ok(container)
    }

    /// Runtimes report a missing program with an exit code that the program itself might have given.
    fn check_command(&self, command: &[String]) -> Result<()> {
        ensure!(!command.iter().any(|word| word.contains('\0')), "an argument cannot hold a zero byte");
        let program = command.first().context("a command must start with a program")?;
        let folders = if program.contains('/') { "" } else { &self.env["PATH"] };
        let from_host = |path: &ImagePath| {
            let mut shared = self.mounts.iter().filter(|mount| matches!(mount.source, MountSource::Host { .. }));
            shared.any(|mount| mounts::below(path, &mount.to).is_some())
        };
        let found = folders.split(':').any(|folder| {
            let path = if folder.is_empty() { program.clone() } else { format!("{folder}/{program}") };
            let path = if path.starts_with('/') { path } else { format!("{}/{path}", self.workdir) };
            match self.tree.resolve(path) {
                Ok(found) => {
                    from_host(&found.path) || found.entry.content().is_some() && found.entry.meta.mode & 0o111 != 0
                }
                Err(Unresolved::Missing { path, .. }) => from_host(&path),
                Err(_) => false,
            }
        });
        ensure!(found, "the image has no executable file {program:?}", hint = "`scratchkit ls` lists what it has");
        Ok(())
    }

    /// The value of HOME in it.
    pub fn home(&self) -> &str {
        &self.env["HOME"]
    }

    /// The real paths of its mounts and volumes.
    pub fn mount_points(&self) -> Vec<ImagePath> {
        self.mounts.iter().map(|mount| mount.to.clone()).collect()
    }

    /// Outer ones first.
    pub(crate) fn volumes(&self) -> Vec<ImagePath> {
        let volumes = self.mounts.iter().filter(|mount| matches!(mount.source, MountSource::Volume));
        volumes.map(|mount| mount.to.clone()).collect()
    }

    /// How this run differs from one under a real engine, if that matters to this image.
    pub fn caveat(&self) -> Option<String> {
        if self.runtime.has_real_ids() {
            return None;
        }
        let mut differences = Vec::new();
        if self.ids() != (self.user.ids.uid, self.user.ids.gid) {
            differences.push(format!("the user is 0:0, not {}:{}", self.user.ids.uid, self.user.ids.gid));
        }
        if !self.user.groups.is_empty() {
            differences.push("the user lacks its other groups".to_owned());
        }
        let volumes = self.volumes();
        let differs = self.tree.iter().find(|(path, entry)| {
            let is_roots_home = path.relative() == b"root" && self.tree.children(path).next().is_none();
            // The root is read-only, so there only reading and executing can differ.
            let possible = if volumes.iter().any(|volume| mounts::below(path, volume).is_some()) { 0o7 } else { 0o5 };
            let changed = (self.user.access(&entry.meta) ^ entry.meta.mode >> 6) & possible != 0;
            changed && !is_roots_home && !matches!(entry.kind, Kind::Symlink(_))
        });
        if let Some((path, _)) = differs {
            differences.push(format!("the user owns every file, which changes its access to {path}"));
        }
        if let Some((path, _)) = self.tree.iter().find(|(_, entry)| entry.meta.xattrs.contains_key(FILE_CAPABILITIES)) {
            differences.push(format!("{path} loses its file capabilities"));
        }
        if self.capabilities.iter().any(|added| matches!(&*added.0, "CAP_SETUID" | "CAP_SETGID" | "CAP_CHOWN")) {
            differences.push("there is no other uid or gid to change to".to_owned());
        }
        if !self.runtime.is_oci() && self.user.ids.uid != 0 && !self.capabilities.is_empty() {
            differences.push("added capabilities take effect, which in Kubernetes needs root or `caps`".to_owned());
        }
        let cause = if self.runtime.as_root { "under" } else { "under rootless" };
        (!differences.is_empty()).then(|| format!("{cause} {}, {}", self.runtime.kind, differences.join("; ")))
    }

    /// The uid and gid that the program will see.
    pub(crate) fn ids(&self) -> (u32, u32) {
        // runc insists that root is mapped, and an ordinary user can map only one id.
        if self.runtime.kind == Runtime::Runc && !self.runtime.as_root {
            (0, 0)
        } else {
            (self.user.ids.uid, self.user.ids.gid)
        }
    }
}

fn command(image: &RunConfig, settings: &Settings) -> Result<Vec<String>> {
    let own = settings.entrypoint.is_some() || !settings.arguments.is_empty();
    let arguments = if own { &settings.arguments } else { &image.cmd };
    let command = [settings.entrypoint.as_ref().unwrap_or(&image.entrypoint).as_slice(), arguments].concat();
    ensure!(!command.is_empty(), "the image has no entrypoint and no cmd", hint = "name a program after `--`");
    Ok(command)
}

fn environment(image: &RunConfig, settings: &Settings, user: &RunAs) -> Result<BTreeMap<String, String>> {
    let defaults = [("PATH", scratchkit_oci::DEFAULT_PATH), ("HOME", &user.home), ("HOSTNAME", mounts::HOSTNAME)];
    let of_image = image.env.iter().filter_map(|entry| entry.split_once('='));
    let given = settings.env.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let mut env = BTreeMap::new();
    for (name, value) in defaults.into_iter().chain(of_image).chain(given) {
        ensure!(!name.is_empty() && !name.contains(['=', '\0']), "{name:?} is not the name of a variable");
        ensure!(!value.contains('\0'), "the value of {name} has a zero byte");
        env.insert(name.to_owned(), value.to_owned());
    }
    Ok(env)
}
