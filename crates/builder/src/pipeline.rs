//! One definition's way through the stages.

use crate::built::Built;
use crate::options::Outputs;
use crate::outputs::{Images, OpenOutputs, Staged};
use crate::stages::check::{Checked, check, plain_files};
use crate::stages::configure::configure;
use crate::stages::fetch::{Fetched, fetch};
use crate::stages::metadata::Metadata;
use crate::stages::plan_layers::{Parents, plan_layers};
use crate::stages::populate::populate;
use crate::stages::resolve::{Resolved, Variant};
use crate::stages::write::Writer;
use crate::test::cases;
use scratchkit_common::{Observer, Result, Silent, threads};
use scratchkit_definition::Naming;
use scratchkit_oci::{Compression, Layers};
use scratchkit_sources::bytecode::{Bytecode, Compiler};
use scratchkit_sources::{OwnFiles, SharedWork};
use scratchkit_tree::Tree;
use std::collections::BTreeSet;
use std::path::PathBuf;

/// What all definitions of one call share.
pub(crate) struct Pipeline<'a> {
    pub(crate) writer: Writer<'a>,
    pub(crate) own_files: OwnFiles,
    pub(crate) shared: SharedWork,
    /// The folder where builds remember what they have learnt of files.
    pub(crate) scans: Option<PathBuf>,
}

/// Gives each platform its time and annotations.
pub(crate) type Describe<'a> = &'a dyn Fn(&Variant<'_>) -> Result<Metadata>;

impl Pipeline<'_> {
    /// Every platform is checked before any is compressed, so that a build which must fail does so early.
    pub(crate) fn prepare<'a>(
        &self,
        resolved: &'a Resolved<'a>,
        describe: Describe<'_>,
        observer: &dyn Observer,
    ) -> Result<Vec<Checked<'a>>> {
        resolved.note_unlocked(observer);
        let mut warned = BTreeSet::new();
        let warn_once = &mut |line: String| {
            if warned.insert(line.clone()) {
                observer.warn(&line);
            }
        };
        let mut images = Vec::new();
        for fetched in fetch(resolved, &self.shared, self.scans.as_deref(), observer)? {
            let metadata = describe(fetched.variant)?;
            let mut known = plain_files(self.scans.as_deref(), fetched.variant);
            let assemble = |fetched: &Fetched<'a>, known: &mut _, observer: &dyn Observer| {
                let compiler = Compiler::start(&fetched.compiler, &self.shared);
                let populated = populate(fetched, &self.own_files, &self.shared, observer)?;
                let compile = |tree: &mut _, run: &_| {
                    let (lock, platform) = (std::path::absolute(&resolved.lock.path).ok(), fetched.variant.platform);
                    let image = format!("{lock:?} {platform} {}", fetched.variant.depth);
                    compiler.map(|compiler| Bytecode::compile(&compiler, tree, run, &image, observer)).transpose()
                };
                configure(populated, metadata.clone(), self.scans.as_deref(), known, compile)
            };
            let own = || assemble(&fetched, &mut known, observer);
            let assemble = &|parent: &Fetched<'a>| assemble(parent, &mut Default::default(), &Silent);
            let (image, shared_layers) = Parents { assemble, work: &self.shared }.below(own, &fetched.parents)?;
            images.push(check(image, shared_layers, known, warn_once)?);
        }
        Ok(images)
    }

    pub(crate) fn stage(
        &self,
        namings: Vec<Naming>,
        checked: Vec<Checked<'_>>,
        observer: &dyn Observer,
    ) -> Result<Staged> {
        // A mistake in a [[test]] should not wait for the day that someone runs it.
        let tests =
            checked.iter().map(|it| cases::of(it.image.variant.files, &it.image.variant.keys, &(&it.image).into()));
        let tests = tests.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let write = |image: &Checked<'_>| self.writer.write(image, &plan_layers(image)?, observer);
        let images = checked.iter().map(write).collect::<Result<Vec<_>>>()?;
        let top = self.writer.top(&images, &checked[0].image.metadata.of_index)?;

        let (trees, findings): (Vec<Tree>, _) = checked.into_iter().map(|it| (it.image.tree, it.findings)).unzip();
        // Freeing a large tree takes a tenth of a rebuild's time.
        threads::spawn(|| drop(trees));
        Ok(Staged { namings, top, images, findings, tests })
    }
}

/// Builds one image into a temporary layout, from its sources alone: nothing that an earlier build made of them is used.
pub(crate) fn build_afresh(
    compression: Compression,
    observer: &dyn Observer,
    stage: impl FnOnce(&Pipeline<'_>) -> Result<Staged>,
) -> Result<Built> {
    let temporary = Outputs::default();
    let outputs = OpenOutputs::open(&temporary, &Images::unnamed(1))?;
    let (staging, cache) = (&outputs.staging, crate::cache::folder().ok());
    let writer = Writer {
        staging,
        layers: Layers::new(staging, compression, None),
        compression,
        with_inventory: false,
        memory: None,
    };
    let own_files = OwnFiles::new(outputs.paths().chain(cache.as_deref()));
    let staged = stage(&Pipeline { writer, own_files, shared: SharedWork::default(), scans: None })?;
    Ok(outputs.publish(vec![staged], observer)?.remove(0))
}
