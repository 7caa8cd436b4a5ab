//! `cargo xtask survey`: does a package that is only named do the same work as on a real Debian system?

mod debian;
mod files;
mod image;
mod namespaces;
mod report;
mod rows;
mod trial;

use crate::workspace::{Workspace, release_builder};
use anyhow::{Context, Result, ensure};
use debian::Debian;
use files::Files;
use image::Image;
use report::{Line, Verdict};
use rows::{Row, Rows};
use rustix::fs::Mode;
use std::fs::{self, File, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, io};
use trial::{Outcome, first_difference, transcript};

#[derive(clap::Args)]
pub struct Options {
    /// Packages of xtask/survey.toml (default: all)
    #[arg(value_name = "NAME")]
    packages: Vec<String>,
    /// Also list what the real installation's scripts made that our image lacks
    #[arg(long)]
    missing: bool,
    /// Only check the rows against the real installation, and build nothing
    #[arg(long, conflicts_with_all = ["missing", "relock"])]
    real_only: bool,
    /// Resolve our side's packages again
    #[arg(long)]
    relock: bool,
    /// Discard every kept installation, result and lock first
    #[arg(long)]
    fresh: bool,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<ExitCode> {
    let rows = Rows::read(&workspace.root.join("xtask/survey.toml"))?.select(&options.packages)?;
    ensure!(
        rustix::process::geteuid().is_root(),
        "the survey needs root, because it installs and mounts Debian systems"
    );
    rustix::process::umask(Mode::from_raw_mode(0o022));
    let builder = if options.real_only { None } else { Some(fs::canonicalize(release_builder()?)?) };

    // tests/src/cache.rs has the same default.
    let caches = env::var_os("SCRATCHKIT_TEST_CACHE").unwrap_or_else(|| "/var/cache/scratchkit-ci".into());
    let cache = std::path::absolute(caches)?.join("survey");
    fs::create_dir_all(&cache)?;
    let users = File::create(cache.with_extension("lock"))?;
    if options.fresh {
        users.lock()?;
        remove_folder(&cache.join("debian"))?;
    }
    users.lock_shared()?;

    let debian = Debian::prepare(&cache)?;
    let survey =
        Survey { options, builder, builder_cache: cache.join("builder"), base: Files::read(&[debian.base()])?, debian };
    let mut lines = Vec::new();
    for (package, row) in &rows {
        let line = survey.examine(package, row).with_context(|| format!("cannot survey {package}"))?;
        eprintln!("{package}: {} {}", line.verdict.name(), line.verdict.reason());
        lines.push(line);
    }
    print!("{}", report::markdown(&lines));
    eprintln!("Each package's layout and logs are in {}", survey.folder("NAME").display());
    let has_failed = lines.iter().any(|line| matches!(line.verdict, Verdict::Fails(_) | Verdict::BadRow(_)));
    Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

struct Survey<'a> {
    options: &'a Options,
    builder: Option<PathBuf>,
    builder_cache: PathBuf,
    debian: Debian,
    base: Files,
}

impl Survey<'_> {
    fn folder(&self, package: &str) -> PathBuf {
        self.debian.folder.join("results").join(package)
    }

    fn examine(&self, package: &str, row: &Row) -> Result<Line> {
        let folder = self.folder(package);
        fs::create_dir_all(&folder)?;
        let _lock = lock(&folder.join(".lock"))?;
        let layers = self.debian.install(package)?;
        let installed = Files::read(&layers)?;
        let line = |verdict, our_bytes| Line {
            package: package.into(),
            verdict,
            our_bytes,
            installed_bytes: installed.bytes(),
        };

        let real = match self.real_outcomes(row, &layers, &folder)? {
            Ok(outcomes) => outcomes,
            Err(reason) => return Ok(line(Verdict::BadRow(reason), None)),
        };
        let Some(builder) = &self.builder else { return Ok(line(Verdict::RealOnly, None)) };
        for stale in ["ours.log", "missing.txt"].into_iter().chain(self.options.relock.then_some("image.lock")) {
            ignore_absence(fs::remove_file(folder.join(stale)))?;
        }
        let image = match Image::build(builder, &self.builder_cache, package, &folder)? {
            Ok(image) => image,
            Err(reason) => return Ok(line(Verdict::Refused(reason), None)),
        };

        let layers = [image.root.clone()];
        let files = Files::read(&layers)?;
        let missing: String =
            installed.missing_from(&files, &self.base).iter().map(|line| format!("  {line}\n")).collect();
        fs::write(folder.join("missing.txt"), &missing)?;
        if self.options.missing {
            eprint!("{package}, beside its real installation:\n{missing}");
        }

        let ours = trial::run(&self.debian, row, &layers, &image.env)?;
        fs::write(folder.join("ours.log"), transcript(&ours))?;
        let unwanted = files.paths().find(|path| image::is_unwanted(path));
        let fault =
            first_difference(&real, &ours).or(unwanted.map(|path| format!("the image has /{}", path.display())));
        if fault.is_none() {
            remove_folder(&image.root)?;
        }
        Ok(line(fault.map_or(Verdict::Works, Verdict::Fails), Some((files.bytes(), image.compressed_bytes))))
    }

    /// The inner error says why the row is bad. A row runs twice, so that an output that varies is not blamed on us.
    fn real_outcomes(&self, row: &Row, layers: &[PathBuf], folder: &Path) -> Result<Result<Vec<Outcome>, String>> {
        let kept = folder.join(format!("real-{}.json", fingerprint(row)));
        if let Some(outcomes) = fs::read(&kept).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            return Ok(Ok(outcomes));
        }
        let run = || trial::run(&self.debian, row, layers, &[debian::PATH.into()]);
        let first = run()?;
        fs::write(folder.join("real.log"), transcript(&first))?;
        if let Some(fault) = first_difference(&first, &first) {
            return Ok(Err(fault));
        }
        if let Some(difference) = first_difference(&first, &run()?) {
            return Ok(Err(format!("in a second run, {difference}")));
        }
        fs::write(kept, serde_json::to_vec(&first)?)?;
        Ok(Ok(first))
    }
}

fn fingerprint(value: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Waits for other surveys that hold this file, and holds it until the result is dropped.
fn lock(file: &Path) -> Result<File> {
    let file = File::create(file)?;
    file.lock()?;
    Ok(file)
}

fn write_with_mode(file: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    file.parent().map(fs::create_dir_all).transpose()?;
    fs::write(file, bytes)?;
    Ok(fs::set_permissions(file, Permissions::from_mode(mode))?)
}

fn remove_folder(folder: &Path) -> Result<()> {
    ignore_absence(fs::remove_dir_all(folder)).with_context(|| format!("cannot remove {}", folder.display()))
}

fn ignore_absence(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
