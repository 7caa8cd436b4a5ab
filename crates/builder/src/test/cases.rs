//! `[[test]]` entries, checked and made ready to run.

use crate::stages::configure::Configured;
use scratchkit_common::{Context, Result, Span, TempFolder, error};
use scratchkit_definition::{At, Definition, FileEntry, Files, Signal, TestEntry, Texts};
use scratchkit_oci::{Platform, RunConfig};
use scratchkit_tree::{Accounts, ImagePath};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) struct Test {
    pub(crate) name: String,
    /// As in `image.toml:12`.
    pub(crate) place: String,
    pub(crate) platform: Platform,
    pub(crate) run: Option<TestRun>,
    pub(crate) files: Vec<Expected<FileState>>,
}

/// An assertion, and the line that makes it.
pub(crate) struct Expected<T> {
    pub(crate) value: T,
    pub(crate) place: String,
}

pub(crate) struct TestRun {
    /// What replaces the entrypoint.
    pub(crate) command: Option<Vec<String>>,
    pub(crate) arguments: Vec<String>,
    /// With one, the input and the expectations are its probe's.
    pub(crate) server: Option<Server>,
    pub(crate) env: Vec<(String, String)>,
    pub(crate) user: Option<String>,
    pub(crate) stdin: String,
    pub(crate) tmpfs: Vec<ImagePath>,
    pub(crate) fixtures: Vec<(PathBuf, ImagePath)>,
    /// Some of `fixtures` may be in it.
    _shipped_files: Option<Arc<TempFolder>>,
    pub(crate) capabilities: Vec<String>,
    pub(crate) timeout: Duration,
    pub(crate) exit_code: Expected<u8>,
    pub(crate) stdout: Vec<Expected<Output>>,
    pub(crate) stderr: Vec<Expected<Output>>,
}

/// An entrypoint that stays up.
pub(crate) struct Server {
    pub(crate) probe: Vec<String>,
    pub(crate) stop_signal: Signal,
    pub(crate) place: String,
}

pub(crate) enum Output {
    Is(String),
    Contains(String),
}

pub(crate) enum FileState {
    Absent(ImagePath),
    Present { path: ImagePath, mode: Option<u32>, owner: Option<(u32, u32)> },
}

/// The image that the tests are for.
pub(crate) struct Target<'a> {
    pub(crate) platform: Platform,
    pub(crate) accounts: &'a Accounts,
    pub(crate) config: &'a RunConfig,
}

impl<'a> From<&'a Configured<'_>> for Target<'a> {
    fn from(image: &'a Configured<'_>) -> Self {
        Self { platform: image.variant.platform, accounts: &image.accounts, config: &image.run }
    }
}

pub(crate) fn of(files: &Files, definition: &Definition, target: &Target<'_>) -> Result<Vec<Test>> {
    let &Target { platform, accounts, config } = target;
    let reader = Reader { files, accounts, config, platform };
    let mut entries: Vec<&At<TestEntry>> = Vec::new();
    for entry in &definition.test {
        if entry.platforms.as_ref().is_some_and(|chosen| chosen.iter().all(|chosen| chosen.0 != platform)) {
            continue;
        }
        let namesake = |other: &&At<TestEntry>| entry.name.is_some() && other.name.as_deref() == entry.name.as_deref();
        if let Some(earlier) = entries.iter().position(namesake).map(|index| entries.remove(index))
            && files.is_same_file(earlier.span, entry.span)
        {
            return Err(error!(
                "the test at {} has the same name",
                files.short_place(earlier.span),
                hint = "rename one"
            )
            .at(entry.span));
        }
        entries.push(entry);
    }
    entries.into_iter().map(|entry| reader.test(entry)).collect()
}

struct Reader<'a> {
    files: &'a Files,
    accounts: &'a Accounts,
    config: &'a RunConfig,
    platform: Platform,
}

impl Reader<'_> {
    fn expected<T>(&self, value: T, span: Span) -> Expected<T> {
        Expected { value, place: self.files.short_place(span) }
    }

    fn test(&self, entry: &At<TestEntry>) -> Result<Test> {
        let (run, name) = match (&entry.run, &entry.args) {
            (_, Some(args)) if entry.start.is_some() => {
                return Err(error!("a test has `start` or `args`, not both", hint = "put the arguments in `start`")
                    .at(args.span));
            }
            (Some(_), Some(args)) => {
                return Err(
                    error!("a test has `run` or `args`, not both", hint = "put the arguments in `run`").at(args.span)
                );
            }
            (Some(run), None) if run.is_empty() => return Err(error!("it must start with a program").at(run.span)),
            (run, None) if entry.start.is_some() => {
                let start = [vec!["(start)".to_owned()], At::or_default(&entry.start)].concat().join(" ");
                let probe = run.as_ref().map_or_else(|| "(health check)".to_owned(), |run| run.join(" "));
                (Some(self.run(entry)?), format!("{start}: {probe}"))
            }
            (Some(run), None) => (Some(self.run(entry)?), run.join(" ")),
            (None, Some(args)) => {
                (Some(self.run(entry)?), [&["(entrypoint)".to_owned()], &args[..]].concat().join(" "))
            }
            (None, None) => {
                check_without_command(entry)?;
                (
                    None,
                    format!(
                        "files: {}",
                        entry.files.iter().map(|file| file.path.to_string()).collect::<Vec<_>>().join(" ")
                    ),
                )
            }
        };
        Ok(Test {
            name: entry.name.as_deref().cloned().unwrap_or(name),
            place: self.files.short_place(entry.span),
            platform: self.platform,
            run,
            files: entry.files.iter().map(|file| self.file(file)).collect::<Result<_>>()?,
        })
    }

    fn run(&self, entry: &At<TestEntry>) -> Result<TestRun> {
        let timeout = match &entry.timeout {
            Some(time) if time.nanoseconds == 0 => return Err(error!("no test can finish in no time").at(time.span)),
            Some(time) => Duration::from_nanos(time.nanoseconds.unsigned_abs()),
            None => DEFAULT_TIMEOUT,
        };
        let fixtures = entry.mounts.iter().flat_map(|mounts| mounts.iter());
        let (code, code_span) = entry.exit_code.as_ref().map_or((0, entry.span), |code| (code.value, code.span));
        Ok(TestRun {
            command: entry.run.as_deref().filter(|_| entry.start.is_none()).cloned(),
            arguments: entry.start.as_deref().or(entry.args.as_deref()).cloned().unwrap_or_default(),
            server: entry.start.as_ref().map(|start| self.server(entry, start.span)).transpose()?,
            env: At::or_default(&entry.env).into_iter().collect(),
            user: entry.user.as_deref().cloned(),
            stdin: At::or_default(&entry.stdin),
            tmpfs: At::or_default(&entry.tmpfs).into_iter().map(|folder| folder.0).collect(),
            fixtures: fixtures.map(|one| (self.files.host_path(one.path.span, &one.path), one.to.0.clone())).collect(),
            _shipped_files: self.files.shipped_files(),
            capabilities: At::or_default(&entry.cap_add),
            timeout,
            exit_code: self.expected(code, code_span),
            stdout: self.output(entry.stdout.as_ref(), entry.stdout_contains.as_ref())?,
            stderr: self.output(entry.stderr.as_ref(), entry.stderr_contains.as_ref())?,
        })
    }

    fn server(&self, entry: &TestEntry, start: Span) -> Result<Server> {
        let Some(probe) = entry.run.as_deref().cloned().or_else(|| self.config.health_command()) else {
            return Err(error!(
                "nothing tells whether this server works",
                hint = "add `run` to the test, or a `healthcheck` under [config]"
            )
            .at(start));
        };
        let stop_signal = self.config.stop_signal.as_deref().unwrap_or("SIGTERM").parse()?;
        Ok(Server { probe, stop_signal, place: self.files.short_place(start) })
    }

    fn output(&self, exact: Option<&At<String>>, parts: Option<&At<Texts>>) -> Result<Vec<Expected<Output>>> {
        let mut all = Vec::from_iter(exact.map(|text| self.expected(Output::Is(text.value.clone()), text.span)));
        if let Some(parts) = parts {
            let texts = match &parts.value {
                Texts::One(text) => std::slice::from_ref(text),
                Texts::Several(texts) => texts,
            };
            if texts.is_empty() || texts.iter().any(String::is_empty) {
                return Err(
                    error!("every output contains nothing", hint = "for no output, write stdout = \"\"").at(parts.span)
                );
            }
            all.extend(texts.iter().map(|text| self.expected(Output::Contains(text.clone()), parts.span)));
        }
        Ok(all)
    }

    fn file(&self, file: &At<FileEntry>) -> Result<Expected<FileState>> {
        let (path, mode) = (file.path.0.clone(), file.mode.as_ref().map(|mode| mode.0.0));
        let owner = file.owner.as_ref().map(|owner| self.accounts.resolve(owner).at(owner.span)).transpose()?;
        let state = match (file.absent, mode, owner) {
            (false, ..) => FileState::Present { path, mode, owner: owner.map(|ids| (ids.uid, ids.gid)) },
            (true, None, None) => FileState::Absent(path),
            (true, ..) => {
                return Err(
                    error!("an absent file has no mode and no owner", hint = "remove one of the keys").at(file.span)
                );
            }
        };
        Ok(self.expected(state, file.span))
    }
}

fn check_without_command(entry: &At<TestEntry>) -> Result<()> {
    fn span<T>(key: &Option<At<T>>) -> Option<Span> {
        key.as_ref().map(|key| key.span)
    }
    let texts = [&entry.user, &entry.stdin, &entry.stdout, &entry.stderr].map(span);
    let parts = [&entry.stdout_contains, &entry.stderr_contains].map(span);
    let others =
        [span(&entry.env), span(&entry.tmpfs), span(&entry.mounts), span(&entry.cap_add), span(&entry.timeout)];
    match texts.into_iter().chain(parts).chain(others).chain([span(&entry.exit_code)]).flatten().next() {
        Some(key) => {
            Err(error!("this test runs nothing", hint = "add `run`, or `args = []` for the image's own command")
                .at(key))
        }
        None if entry.files.is_empty() => {
            Err(error!("this test asserts nothing", hint = "add `run`, `args`, `start` or `files`").at(entry.span))
        }
        None => Ok(()),
    }
}
