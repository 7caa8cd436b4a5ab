//! From a definition to a checked tree and configuration for each platform.

use crate::accounts::Accounts;
use crate::audit::{self, Subject};
use crate::checks::Container;
use crate::closure::{self, Loader};
use crate::definition::{Definition, Files, Locate};
use crate::dossier::Record;
use crate::image_tests::{self, Test};
use crate::project::{Project, Selection, Variant};
use crate::sources::Sources;
use crate::{Shared, config, inherit, launch, runtime, sources, system};
use scratchkit_common::{Context, Result, ensure, error};
use scratchkit_oci::{NewImage, Repository, Tag};
use scratchkit_tree::{FIXED_TIME, Tree};
use std::collections::BTreeSet;
use std::path::PathBuf;

/// Docker's overlay driver stops at 125, and a user may want to build on the image.
const MAX_LAYERS: usize = 100;

/// What a build is asked for.
pub struct Request<'a> {
    pub selection: Selection<'a>,
    /// With none, the definition chooses.
    pub tags: Vec<Tag>,
    /// The value of `SOURCE_DATE_EPOCH`.
    pub source_date: Option<String>,
    /// The build's own outputs, which must not be among its inputs.
    pub outputs: Vec<PathBuf>,
    pub shared: &'a Shared,
}

pub struct Plan {
    pub name: Repository,
    pub tags: Vec<Tag>,
    /// Sorted by platform.
    pub images: Vec<NewImage>,
    /// One for each image.
    pub records: Vec<Record>,
    /// In the same order of platforms.
    pub tests: Vec<Test>,
}

impl Plan {
    /// Reads the definition, gathers its sources, and fails if an image could not start.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Project::with(&request.selection, |project| Self::of(project, request))
    }

    fn of(mut project: Project<'_>, request: &Request<'_>) -> Result<Self> {
        let own_files: Vec<_> =
            project.files.paths().flat_map(|path| [path.to_owned(), path.with_extension("lock")]).collect();
        own_files.iter().try_for_each(|path| sources::refuse_output(path, &request.outputs))?;
        project.note_unlocked();
        project.fetch(request.shared)?;
        let files = project.files;
        let (mut naming, mut images, mut tests) = (None, Vec::new(), Vec::new());
        let (mut warned, mut records) = (BTreeSet::new(), Vec::new());
        for mut variant in project.variants {
            let named = (name(&variant.definition, files)?, tags(&variant.definition, request)?);
            ensure!(
                *naming.get_or_insert_with(|| named.clone()) == named,
                "the name and tags differ between platforms, which share one index",
                hint = "take {{{{arch}}}} out of them, or build one --platform at a time"
            );
            let (image, record) = assemble(&mut variant, files, request, &mut warned)?;
            tests.extend(image_tests::of(&variant.definition, &image, files)?);
            images.push(image);
            records.push(record);
        }
        let (name, tags) = naming.expect("there is at least one platform");
        Ok(Self { name, tags, images, records, tests })
    }
}

fn name(definition: &Definition, files: &Files) -> Result<Repository> {
    if let Some(name) = &definition.name {
        return Ok(name.0.clone());
    }
    let folder = files.folder().file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<&str> = folder.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let cleaned = if words.is_empty() { "image".to_owned() } else { words.join("-") };
    format!("localhost/{folder}").parse().or_else(|_| format!("localhost/{cleaned}").parse())
}

fn tags(definition: &Definition, request: &Request<'_>) -> Result<Vec<Tag>> {
    let mut tags: Vec<Tag> = Vec::new();
    let written: Vec<Tag> = definition.tags.iter().map(|tag| tag.0.clone()).collect();
    for tag in if request.tags.is_empty() { &written } else { &request.tags } {
        if !tags.contains(tag) {
            tags.push(tag.clone());
        }
    }
    Ok(if tags.is_empty() { vec!["latest".parse()?] } else { tags })
}

/// `warned` holds the warnings that earlier platforms have shown.
fn assemble(
    variant: &mut Variant,
    files: &Files,
    request: &Request<'_>,
    warned: &mut BTreeSet<String>,
) -> Result<(NewImage, Record)> {
    let (definition, platform) = (&mut variant.definition, variant.platform);
    let accounts = Accounts::declared(&definition.system)?;
    let mut tree = Tree::default();
    system::add(&mut tree, &definition.system, &accounts, files)?;
    runtime::add(&mut tree, &definition.runtime, platform)?;
    let mut layers = vec![system::LAYER.to_owned(), runtime::LAYER.to_owned()];
    layers.extend(definition.launch.as_ref().map(|_| launch::LAYER.to_owned()));
    let (outputs, &Selection { offline, observer, .. }) = (&request.outputs, &request.selection);
    let mut sources = Sources {
        files,
        platform,
        accounts: &accounts,
        outputs,
        shared: request.shared,
        offline,
        observer,
        inherited: None,
        records: Default::default(),
        kitchen: Default::default(),
        credits: Default::default(),
        last_image: Default::default(),
    };
    for (add, inputs) in definition.add.iter().zip(&variant.inputs) {
        sources.add(&mut tree, add, inputs).locate(add.span)?;
        if !layers.iter().any(|layer| layer == sources::layer(add)) {
            layers.push(sources::layer(add).to_owned());
        }
    }
    let unlisted = sources.write_records(&mut tree)?;
    let record = Record::new(files, definition, &request.selection.vars, sources.credits.sources, unlisted)?;
    if let Some((run, span)) = sources.inherited {
        inherit::fill_in(&mut definition.config, run, span).locate(span)?;
    }
    ensure!(layers.len() <= MAX_LAYERS, "an image may have {MAX_LAYERS} layers", hint = "let entries share a `layer`");

    let config = &definition.config;
    let accounts = accounts.behind(&tree)?;
    let ids = config
        .user
        .as_ref()
        .map_or_else(|| accounts.default_user(), |user| accounts.resolve(user).locate(user.span))?;
    let mut run = config::run_config(definition, ids, &tree)?;
    let launcher = definition.launch.as_ref().map(|keys| keys.install(&mut tree, config, &accounts, ids, platform));
    let launcher = launcher.transpose()?.inspect(|launcher| launcher.wrap(&mut run));
    let dlopen: Vec<&String> =
        definition.add.iter().flat_map(|add| &add.dlopen).flat_map(|names| names.iter()).collect();
    closure::write_cache_if_needed(&mut tree, platform, &run, &dlopen, &layers[layers.len() - 1])?;
    let loader = &Loader::of_image(&tree, platform);
    let container =
        Container { tree: &tree, platform, loader, user: ids, groups: &[], run: &run, launcher: launcher.as_ref() };
    container.check_start(config)?;
    let subject = Subject { tree: &tree, run: &run, user: Some(ids), loader: Some(loader) };
    audit::during_build(&subject, &definition.policy, observer, warned)?;
    // A second init would only warn that it is not PID 1.
    if definition.runtime.init.unwrap_or(true) && !container.starts_with_init(config) {
        container.check_program(runtime::INIT)?;
        run.entrypoint.splice(0..0, [runtime::INIT.to_owned(), "--".to_owned()]);
    }
    let created = created(request.source_date.as_deref())?;
    Ok((NewImage { platform, tree, layers, run, annotations: config.annotations.clone(), created }, record))
}

fn created(source_date: Option<&str>) -> Result<String> {
    let seconds = source_date.filter(|text| !text.is_empty()).map_or(Some(FIXED_TIME), |text| text.trim().parse().ok());
    let time = seconds.and_then(|seconds| jiff::Timestamp::from_second(seconds.try_into().ok()?).ok());
    let time = time.with_context(|| {
        error!(
            "SOURCE_DATE_EPOCH is {:?}",
            source_date.unwrap_or_default(),
            hint = "it takes seconds since 1970, as `git log -1 --format=%ct` prints them"
        )
    })?;
    Ok(time.to_string())
}
