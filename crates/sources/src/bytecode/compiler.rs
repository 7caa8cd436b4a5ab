//! Runs Debian's Python on the build machine, as a compiler and nothing else.

use super::installation::{self, SCRIPT};
use super::pin::minor_version;
use super::plan::Module;
use crate::shared::SharedWork;
use crate::source::Download;
use scratchkit_common::{Context, Error, Result, TempFolder, bail, ensure, error, threads};
use scratchkit_tree::digest;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// The bytes of a `.pyc` file, or why the source has none.
pub(super) type Outcome = Result<Vec<u8>, String>;

pub struct Compiler<'a> {
    /// The 13 of Python 3.13.
    pub(super) minor: u32,
    /// Hex digits that stand for all that decides its output, but for the level of optimisation.
    pub(super) identity: String,
    pub(super) shared: &'a SharedWork,
    packages: &'a [Download],
    /// All images of a call share those of a compiler that was in the cache.
    idle: Arc<Mutex<Vec<Process>>>,
    /// It is only installed when there is something to compile.
    home: Mutex<Option<(PathBuf, Option<TempFolder>)>>,
}

impl<'a> Compiler<'a> {
    /// `None` if there are no packages. An installed compiler starts at once, so that it is ready when the tree is.
    pub fn start(packages: &'a [Download], shared: &'a SharedWork) -> Option<Self> {
        let minor = packages.iter().find_map(|package| minor_version(&package.input.pinned))?;
        let parts = packages.iter().map(|package| package.input.pinned.digest.digest()).chain([SCRIPT]);
        let identity = digest::of(String::from_iter(parts).as_bytes()).digest().to_owned();
        let installed = folder_in_cache(shared, &identity).and_then(|folder| {
            let idle = shared.once(SharedWork::UNPACKED, identity.clone(), || {
                ensure!(installation::is_intact(&folder), "it is not installed");
                Ok(Mutex::new(vec![Process::start(&folder)?]))
            });
            Some(((folder, None), idle.ok()?))
        });
        let (home, idle) = installed.unzip();
        Some(Self { minor, identity, shared, packages, idle: idle.unwrap_or_default(), home: home.into() })
    }

    pub(super) fn compile(&self, modules: &[&Module], level: u32) -> Result<Vec<Outcome>> {
        if modules.is_empty() {
            return Ok(Vec::new());
        }
        let (home, idle) = (self.home()?, || self.idle.lock().unwrap_or_else(PoisonError::into_inner));
        let compile = |module: &&Module| {
            let waiting = idle().pop();
            let mut process = waiting.map_or_else(|| Process::start(&home), Ok)?;
            let outcome = process.compile(module, level).with_context(|| format!("cannot compile {}", module.path))?;
            idle().push(process);
            Ok(outcome)
        };
        threads::map(modules, 1, compile).into_iter().collect()
    }

    fn home(&self) -> Result<PathBuf> {
        let mut home = self.home.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((folder, _)) = &*home {
            return Ok(folder.clone());
        }
        let start_in = |folder: &Path| -> Result<()> {
            installation::install(folder, &format!("python3.{}", self.minor), self.packages, self.shared)?;
            self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(Process::start(folder)?);
            Ok(())
        };
        // The cache may be read-only, full, or mounted so that no program in it runs.
        let cached = folder_in_cache(self.shared, &self.identity);
        let found = match cached.filter(|folder| start_in(folder).is_ok()) {
            Some(folder) => (folder, None),
            None => {
                let temporary = TempFolder::new_in(&std::env::temp_dir())?;
                start_in(temporary.path()).with_context(|| {
                    error!(
                        "cannot start Python from {}, to compile bytecode",
                        temporary.path().display(),
                        hint = "let TMPDIR name a folder in which programs may run, or set `python-bytecode = false`"
                    )
                })?;
                (temporary.path().to_owned(), Some(temporary))
            }
        };
        Ok(home.insert(found).0.clone())
    }
}

impl Drop for Compiler<'_> {
    fn drop(&mut self) {
        // The build need not wait for them to end.
        let idle = std::mem::take(&mut self.idle);
        threads::spawn(|| drop(idle));
    }
}

fn folder_in_cache(shared: &SharedWork, identity: &str) -> Option<PathBuf> {
    shared.unpacked.folder().map(|bucket| bucket.join(format!("python-{identity}")))
}

/// It speaks the protocol that compile.py describes.
struct Process(Child);

impl Process {
    fn start(home: &Path) -> Result<Self> {
        let mut command = installation::command(home)?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // A child that another thread has forked holds a new file open for writing until it starts its own program.
        for _ in 0..100 {
            match command.spawn() {
                Err(error) if error.kind() == ErrorKind::ExecutableFileBusy => {
                    std::thread::sleep(Duration::from_millis(10));
                }
                child => return Ok(Self(child?)),
            }
        }
        bail!("its loader is being written")
    }

    fn compile(&mut self, module: &Module, level: u32) -> Result<Outcome> {
        let (source, path) = (module.content.head(u64::MAX)?, [b"/", module.path.relative()].concat());
        let answer = self.ask([&path, level.min(2).to_string().as_bytes(), &source]).map_err(|it| self.failure(it))?;
        Ok(match answer.split_first_chunk::<5>() {
            // PEP 552: no flags, and then the source's time and size.
            Some((&[b'+', magic @ ..], code)) => {
                let header: [[u8; 4]; 4] =
                    [magic, [0; 4], (module.meta.mtime as u32).to_le_bytes(), (source.len() as u32).to_le_bytes()];
                Ok([header.as_flattened(), code].concat())
            }
            _ => Err(String::from_utf8_lossy(answer.get(1..).unwrap_or_default()).into()),
        })
    }

    fn ask(&mut self, fields: [&[u8]; 3]) -> io::Result<Vec<u8>> {
        let (input, output) = self.0.stdin.as_mut().zip(self.0.stdout.as_mut()).ok_or(ErrorKind::BrokenPipe)?;
        input.write_all(&fields.map(|field| [&(field.len() as u32).to_le_bytes(), field].concat()).concat())?;
        let mut length = [0; 4];
        output.read_exact(&mut length)?;
        let mut answer = vec![0; u32::from_le_bytes(length) as usize];
        output.read_exact(&mut answer).map(|()| answer)
    }

    fn failure(&mut self, error: io::Error) -> Error {
        drop(self.0.stdin.take());
        let said = self.0.stderr.take().and_then(|stderr| io::read_to_string(stderr).ok()).unwrap_or_default();
        error!("Python gave no answer: {error}", hint = "`python-bytecode = false` under [system] builds without it")
            .with_details(said.lines().map(|line| format!("  {line}")))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Waiting closes its input, at which it ends.
        let _ = self.0.wait();
    }
}
