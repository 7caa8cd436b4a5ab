//! Building one recipe in the sandbox, unless the cache has its result.

use super::file::{Recipe, SourceCode};
use crate::source::{Download, Request};
use scratchkit_common::cache;
use scratchkit_common::{Context, Result, error, threads};
use scratchkit_oci::{Digest, Platform};
use scratchkit_packages::Root;
use scratchkit_sandbox::Toolchain;
use scratchkit_tree::{Content, FIXED_TIME, Origin, Unpacked};
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const DRIVER: &str = include_str!("build.sh");
pub const BUCKET: &str = "recipes-v1";
const SHOWN_LINES: usize = 20;
const SHOWN_BYTES: u64 = 4096;

/// What one recipe is built from.
pub(super) struct Job<'a> {
    pub(super) recipe: &'a Recipe,
    pub(super) platform: Platform,
    pub(super) source: Vec<&'a Download>,
    pub(super) toolchain: Vec<&'a Download>,
    pub(super) needs: Vec<&'a Compiled>,
}

/// A tar archive of what a recipe installed.
#[derive(Clone)]
pub(super) struct Compiled {
    pub(super) archive: Content,
    digest: Digest,
}

fn digests(inputs: &[&Download]) -> String {
    inputs.iter().map(|file| file.input.pinned.digest.to_string()).collect()
}

impl Job<'_> {
    /// Everything that decides the result.
    fn key(&self) -> Result<String> {
        let needs: Vec<&Digest> = self.needs.iter().map(|compiled| &compiled.digest).collect();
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
        for file in &self.source {
            let name = match self.recipe.source {
                SourceCode::Debian { .. } => {
                    file.input.pinned.path.iter().flat_map(|path| path.rsplit('/').next()).collect()
                }
                SourceCode::Url { .. } => "archive".to_owned(),
            };
            copy(&file.content, format!("in/{name}"))?;
        }
        for (compiled, number) in self.needs.iter().zip(1000..) {
            copy(&compiled.archive, format!("needs/{number}"))?;
        }
        for (name, text) in &self.recipe.files {
            fs::write(work.join("files").join(name), text)?;
        }
        fs::write(work.join("script"), &self.recipe.script)?;
        Ok(fs::write(work.join("build.sh"), DRIVER)?)
    }
}

impl Job<'_> {
    pub(super) fn result(&self, request: &Request<'_>) -> Result<Arc<Compiled>> {
        let key = self.key()?;
        request.image_work.once(usize::MAX, key.clone(), || self.cached_or_built(&key, request))
    }

    fn cached_or_built(&self, key: &str, request: &Request<'_>) -> Result<Compiled> {
        let cache = cache::folder()?;
        cache::hold(&cache);
        let folder = cache.join(BUCKET).join(key);
        // Another build of the same recipe waits here, and then finds the result.
        let turn = cache::private_bucket(&cache, BUCKET)
            .and_then(|_| fs::create_dir_all(&folder))
            .and_then(|()| File::create(folder.join("lock")));
        let _turn = turn.and_then(|file| file.lock().map(|()| file)).with_context(|| {
            error!("cannot write to {}", folder.display(), hint = "SCRATCHKIT_CACHE moves the cache")
        })?;
        if let Some(compiled) = kept(&folder) {
            return Ok(compiled);
        }

        request.workplace.observer.note(&format!(
            "building the recipe {} for {}",
            self.recipe.name.as_str(),
            self.platform
        ));
        let toolchain =
            request.image_work.once(usize::MAX, digests(&self.toolchain), || unpack_toolchain(&self.toolchain))?;
        self.build(&toolchain, &folder)?;
        kept(&folder).context("its result vanished from the cache")
    }

    fn build(&self, toolchain: &Toolchain, folder: &Path) -> Result<()> {
        let (work, log) = (Scratch::new(folder.join("work"))?, folder.join("log"));
        self.lay_out(&work.0).with_context(|| format!("cannot write to {}", work.0.display()))?;
        let mut environment = self.environment();
        environment.push(("JOBS", threads::budget().to_string()));
        let folders = [(work.0.as_path(), "/work"), (&work.0.join("deps"), "/deps")];
        if !toolchain.run(&["bash", "/work/build.sh"], &folders, &environment, File::create(&log)?)? {
            return Err(
                error!("its build failed", hint = "the whole log is {}", log.display()).with_details(ending(&log)?)
            );
        }
        let result = work.0.join("result.tar");
        let metadata =
            result.symlink_metadata().ok().filter(fs::Metadata::is_file).context("its build left no result")?;
        let digest = Content::host(result.clone(), &metadata).digest()?;
        fs::rename(result, folder.join("result.tar"))?;
        Ok(fs::write(folder.join("digest"), digest.to_string())?)
    }
}

fn unpack_toolchain(toolchain: &[&Download]) -> Result<Toolchain> {
    let sandbox = Toolchain::find_sandbox()?;
    let packages: Vec<_> = toolchain.iter().map(|file| file.as_package()).collect();
    let mut root = Root::unpack(&packages, &Origin::named("the toolchain"), &Unpacked::default())?;
    root.drop_docs();
    if let Some(clash) = root.clashes.iter().find(|clash| root.tree.get(&clash.path).is_some()) {
        return Err(clash.error().with_hint("take one of them out of the recipe's `tools`"));
    }
    Toolchain::new(sandbox, root.tree, &["/work", "/deps"])
}

/// The result in the cache, if it is whole.
fn kept(folder: &Path) -> Option<Compiled> {
    let path = folder.join("result.tar");
    let archive = Content::host(path.clone(), &path.metadata().ok()?);
    let digest = archive.digest().ok()?;
    (fs::read_to_string(folder.join("digest")).ok()? == digest.as_ref()).then_some(Compiled { archive, digest })
}

fn ending(log: &Path) -> Result<Vec<String>> {
    let (mut file, mut bytes) = (File::open(log)?, Vec::new());
    file.seek(io::SeekFrom::Start(file.metadata()?.len().saturating_sub(SHOWN_BYTES)))?;
    file.read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<String> = text.lines().map(|line| format!("  {}", line.replace('\t', " "))).collect();
    Ok(lines[lines.len().saturating_sub(SHOWN_LINES)..].to_vec())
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
