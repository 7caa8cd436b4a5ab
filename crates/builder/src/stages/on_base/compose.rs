//! What follows from a base and the application's own settings: the builder's files, and the run configuration.

use super::OnBase;
use crate::stages::configure::{add_loader_cache, starts_with_init};
use crate::stages::{user, volumes};
use scratchkit_analysis::{CACHE_PATH, loader_cache};
use scratchkit_common::Result;
use scratchkit_definition::{At, Config, Definition, Launch, Parsed, Runtime};
use scratchkit_oci::{DEFAULT_PATH, RunConfig};
use scratchkit_sources::base::bundles;
use scratchkit_sources::builtin::trust::{BUNDLE, EXTRA_BUNDLE};
use scratchkit_sources::{Add, environment};
use scratchkit_tree::{Accounts, Builtin, Claim, Entry, ImagePath, OnConflict, Origin, Tree};

impl OnBase {
    fn inherited(&self) -> &RunConfig {
        &self.base.image.config.config
    }

    /// The base's files, and those of the builder that it lacks.
    pub(crate) fn first_tree(&self) -> Result<Tree> {
        self.own.additions.on(&self.base.files.tree, &self.certificates, self.wants_init(), self.platform)
    }

    /// A base's own entrypoint may have to be PID 1, so by default only the application's command gets the init.
    fn wants_init(&self) -> bool {
        let has_own_program =
            self.own.entrypoint.is_some() || self.own.cmd.is_some() && self.inherited().entrypoint.is_empty();
        self.own.init.unwrap_or(has_own_program)
    }

    /// Adds the accounts and the certificates after the entries, and returns the user as the config spells it.
    pub(crate) fn complete(&self, tree: &mut Tree, keys: &Definition, declared: &Accounts) -> Result<String> {
        let zone = self
            .own
            .env
            .iter()
            .rev()
            .find(|(name, _)| name == "TZ" && !self.own.removed.has_variable(name))
            .map(|(_, zone)| zone.as_str());
        self.own.additions.complete(tree, &self.base.files.tree, &self.certificates, zone)?;
        self.own.additions.add_notices(tree, self.platform)?;
        if self.own.run.user.is_empty() {
            return Ok(self.inherited().user.clone());
        }
        let span = keys.config.user.as_ref().map_or(self.base.span, |user| user.span);
        let config = Config { user: Some(At { value: self.own.run.user.clone(), span }), ..Config::default() };
        let accounts = Accounts::of(tree)?.or(declared);
        Ok(user::settle(tree, keys, &config, &accounts, None)?.1)
    }

    /// The entrypoint and its arguments. Our programs in front of the base's go where the application has its own.
    pub(super) fn command(&self, has_launcher: bool) -> (Vec<String>, Vec<String>) {
        let (own, base) = (&self.own, self.inherited());
        // As in a Dockerfile, the old arguments do not suit a new entrypoint.
        if let Some(entrypoint) = &own.entrypoint {
            return (entrypoint.clone(), own.cmd.clone().unwrap_or_default());
        }
        let mut words = &base.entrypoint[..];
        for (program, goes) in
            [(Runtime::INIT_PATH, own.init == Some(false) || has_launcher), (Launch::PROGRAM_PATH, has_launcher)]
        {
            if goes && words.first().is_some_and(|first| first == program) {
                words = &words[words.iter().position(|word| word == "--").unwrap_or(0) + 1..];
            }
        }
        (words.to_vec(), own.cmd.as_ref().unwrap_or(&base.cmd).clone())
    }

    pub(crate) fn run_config(&self, user: String, tree: &Tree) -> Result<RunConfig> {
        let (own, mut run) = (self.own.run.clone(), RunConfig { user, ..self.own.removed.strip(self.inherited()) });
        if !own.working_dir.is_empty() {
            run.working_dir = own.working_dir;
        }
        run.exposed_ports.extend(own.exposed_ports);
        run.volumes.extend(own.volumes);
        run.labels.extend(own.labels);
        run.stop_signal = own.stop_signal.or(run.stop_signal);
        run.healthcheck = own.healthcheck.or(run.healthcheck);

        let (roots, mut defaults) = (bundles(tree), vec![("PATH", DEFAULT_PATH)]);
        let bundle = roots
            .keys()
            .next()
            .filter(|_| tree.resolve(BUNDLE).is_err())
            .map_or(BUNDLE.to_owned(), ImagePath::to_string);
        // A base's programs find its own roots, but some look only at their hashed names.
        if !roots.is_empty() && bundles(&self.base.files.tree).is_empty() || self.own.additions.has_extra_ca() {
            defaults.push(("SSL_CERT_FILE", &bundle));
        }
        if self.own.additions.has_extra_ca() {
            defaults.extend([("NODE_EXTRA_CA_CERTS", EXTRA_BUNDLE), ("REQUESTS_CA_BUNDLE", &bundle)]);
        }
        run.env =
            environment::on_base(&run.env, &defaults, &self.own.env, &self.own.removed, self.own.launcher_expands)?;

        (run.entrypoint, run.cmd) = self.command(!self.own.launcher.is_empty());
        let has_init = starts_with_init(run.entrypoint.first(), &run, tree);
        run.entrypoint.splice(0..0, self.own.launcher.clone());
        if self.wants_init() && !has_init {
            run.entrypoint.splice(0..0, [Runtime::INIT_PATH.to_owned(), "--".to_owned()]);
        }
        Ok(run)
    }

    /// The application's own `volumes`, and a working folder that the base leaves to the runtime to make.
    pub(crate) fn add_folders(
        &self,
        tree: &mut Tree,
        run: &RunConfig,
        volumes: &[At<Parsed<ImagePath>>],
        accounts: &Accounts,
        entries: &[Add],
    ) -> Result<()> {
        if run.working_dir == self.inherited().working_dir && tree.resolve(&run.working_dir).is_err() {
            let folder = Entry::folder(Claim::Exists, 0o755, &Origin::builtin(Builtin::Skeleton));
            tree.insert(&run.working_dir.parse()?, folder, OnConflict::Fail)?;
        }
        let worker = match &self.own.worker {
            Some(name) => accounts.resolve(name)?,
            // The start checks explain a user that the image lacks.
            None => match accounts.run_as(&run.user) {
                Ok(user) => user.ids,
                Err(_) => return Ok(()),
            },
        };
        volumes::add(tree, volumes, &accounts.login(worker), entries)
    }

    /// The base's cache stays, unless the files above it change what the loader should find.
    pub(crate) fn add_loader_cache(&self, tree: &mut Tree, run: &RunConfig) -> Result<()> {
        let is_for_loader = |path: &ImagePath| path.relative().windows(3).any(|part| part == b".so");
        if !tree.iter().any(|(path, entry)| !entry.origin.is_base() && !entry.is_folder() && is_for_loader(&path)) {
            return Ok(());
        }
        let (dlopen, path) = (Vec::from_iter(&self.own.dlopen), CACHE_PATH.parse()?);
        let before = tree.get(&path).cloned();
        add_loader_cache(tree, self.platform, run, &dlopen)?;
        let made = tree.get(&path).filter(|it| it.origin == Origin::builtin(Builtin::LoaderCache));
        let Some(made) = made.and_then(Entry::content).map(|content| content.head(u64::MAX)).transpose()? else {
            return Ok(());
        };
        if before.as_ref().is_none_or(|it| it.origin.is_base())
            && loader_cache(&self.base.files.tree, self.platform, run, &dlopen) == Some(made)
        {
            tree.remove(&path);
            before.map(|entry| tree.insert(&path, entry, OnConflict::Replace)).transpose()?;
        }
        Ok(())
    }
}
