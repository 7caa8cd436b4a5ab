//! Building one recipe in the sandbox, unless the cache has its result.

use super::file::{Recipe, Source};
use crate::Observer;
use crate::sources::Input;
use scratchkit_common::{Context, Result, bail, error};
use scratchkit_debian::Root;
use scratchkit_oci::{Digest, Platform};
use scratchkit_sandbox::Toolchain;
use scratchkit_tree::{Content, FIXED_TIME, Origin};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

const DRIVER: &str = include_str!("build.sh");
pub(crate) const BUCKET: &str = "recipes-v1";
const SHOWN_LINES: usize = 20;
const SHOWN_BYTES: u64 = 4096;

/// What one recipe is built from.
pub(super) struct Order<'a> {
    pub(super) recipe: &'a Recipe,
    pub(super) platform: Platform,
    pub(super) source: Vec<&'a Input>,
    pub(super) toolchain: Vec<&'a Input>,
    pub(super) needs: Vec<&'a Cooked>,
}

/// A tar archive of what a recipe installed.
#[derive(Clone)]
pub(super) struct Cooked {
    pub(super) archive: Content,
    digest: Digest,
}

#[derive(Default)]
pub(crate) struct Kitchen {
    /// A toolchain is unpacked once, and only if something must be built.
    workshops: BTreeMap<String, Toolchain>,
    cooked: BTreeMap<String, Cooked>,
}

fn digests(inputs: &[&Input]) -> String {
    inputs.iter().map(|input| input.pinned.digest.to_string()).collect()
}

impl Order<'_> {
    /// Everything that decides the result.
    fn key(&self) -> Result<String> {
        let needs: Vec<&Digest> = self.needs.iter().map(|cooked| &cooked.digest).collect();
        let (source, toolchain) = (digests(&self.source), digests(&self.toolchain));
        let parts = (DRIVER, &self.recipe.text, self.environment(), source, toolchain, needs);
        let digest = Content::memory(serde_json::to_vec(&parts)?).digest()?;
        Ok(format!("{}-{}", self.recipe.name.as_str(), &digest.digest()[..32]))
    }

    fn environment(&self) -> Vec<(&'static str, String)> {
        let triplet = &*self.platform.gnu_triplet();
        vec![
            ("PACKAGE", self.recipe.package_name()),
            ("LICENSE", self.recipe.license.clone()),
            ("CROSS", triplet.to_owned()),
            ("HOST", triplet.replace("gnu", "musl")),
            ("SOURCE_DATE_EPOCH", FIXED_TIME.to_string()),
        ]
    }

    fn lay_out(&self, work: &Path) -> Result<()> {
        for folder in ["in", "needs", "files", "deps"] {
            fs::create_dir_all(work.join(folder))?;
        }
        let copy = |content: &Content, to: String| io::copy(&mut content.open()?, &mut File::create(work.join(to))?);
        for input in &self.source {
            let name = match self.recipe.source {
                Source::Debian { .. } => input.pinned.path.iter().flat_map(|path| path.rsplit('/').next()).collect(),
                Source::Url { .. } => "archive".to_owned(),
            };
            copy(input.content(), format!("in/{name}"))?;
        }
        for (cooked, number) in self.needs.iter().zip(1000..) {
            copy(&cooked.archive, format!("needs/{number}"))?;
        }
        for (name, text) in &self.recipe.files {
            fs::write(work.join("files").join(name), text)?;
        }
        fs::write(work.join("script"), &self.recipe.script)?;
        Ok(fs::write(work.join("build.sh"), DRIVER)?)
    }
}

impl Kitchen {
    pub(super) fn cook(&mut self, order: &Order<'_>, observer: &dyn Observer) -> Result<Cooked> {
        let key = order.key()?;
        if let Some(cooked) = self.cooked.get(&key) {
            return Ok(cooked.clone());
        }
        let cache = scratchkit_remote::cache_folder()?;
        scratchkit_remote::hold_cache(&cache);
        let shelf = cache.join(BUCKET).join(&key);
        // Another build of the same recipe waits here, and then finds the result.
        let turn = fs::create_dir_all(&shelf).and_then(|()| File::create(shelf.join("lock")));
        let _turn = turn.and_then(|file| file.lock().map(|()| file)).with_context(|| {
            error!("cannot write to {}", shelf.display(), hint = "SCRATCHKIT_CACHE moves the cache")
        })?;
        let cooked = match kept(&shelf) {
            Some(cooked) => cooked,
            None => {
                observer.note(&format!("building the recipe {} for {}", order.recipe.name.as_str(), order.platform));
                self.build(order, &shelf)?;
                kept(&shelf).context("its result vanished from the cache")?
            }
        };
        Ok(self.cooked.entry(key).or_insert(cooked).clone())
    }

    fn build(&mut self, order: &Order<'_>, shelf: &Path) -> Result<()> {
        let workshop = match self.workshops.entry(digests(&order.toolchain)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(workshop(&order.toolchain)?),
        };
        let (work, log) = (Scratch::new(shelf.join("work"))?, shelf.join("log"));
        order.lay_out(&work.0).with_context(|| format!("cannot write to {}", work.0.display()))?;
        let mut environment = order.environment();
        environment.push(("JOBS", std::thread::available_parallelism()?.to_string()));
        let folders = [(work.0.as_path(), "/work"), (&work.0.join("deps"), "/deps")];
        if !workshop.run(&["bash", "/work/build.sh"], &folders, &environment, File::create(&log)?)? {
            bail!("its build failed:\n{}", ending(&log)?, hint = "the whole log is {}", log.display());
        }
        let result = work.0.join("result.tar");
        let metadata =
            result.symlink_metadata().ok().filter(fs::Metadata::is_file).context("its build left no result")?;
        let digest = Content::host(result.clone(), &metadata).digest()?;
        fs::rename(result, shelf.join("result.tar"))?;
        Ok(fs::write(shelf.join("digest"), digest.to_string())?)
    }
}

fn workshop(toolchain: &[&Input]) -> Result<Toolchain> {
    let sandbox = Toolchain::find_sandbox()?;
    let packages: Vec<_> = toolchain.iter().map(|input| (input.wanted.name.as_str(), input.content())).collect();
    let mut root = Root::unpack(&packages, &Origin::named("the toolchain"))?;
    root.drop_docs();
    Toolchain::new(sandbox, root.tree, &["/work", "/deps"])
}

/// The result in the cache, if it is whole.
fn kept(shelf: &Path) -> Option<Cooked> {
    let path = shelf.join("result.tar");
    let archive = Content::host(path.clone(), &path.metadata().ok()?);
    let digest = archive.digest().ok()?;
    (fs::read_to_string(shelf.join("digest")).ok()? == digest.as_ref()).then_some(Cooked { archive, digest })
}

fn ending(log: &Path) -> Result<String> {
    let (mut file, mut bytes) = (File::open(log)?, Vec::new());
    file.seek(io::SeekFrom::Start(file.metadata()?.len().saturating_sub(SHOWN_BYTES)))?;
    file.read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<String> = text.lines().map(|line| format!("  {}", line.replace('\t', " "))).collect();
    Ok(lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n"))
}

/// A folder with a fixed name, so that what a killed build left is removed by the next.
struct Scratch(PathBuf);

impl Scratch {
    fn new(path: PathBuf) -> Result<Self> {
        if path.exists() {
            fs::remove_dir_all(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(Self(std::path::absolute(path)?))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
