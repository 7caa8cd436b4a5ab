//! `[[test]]` entries, checked and made ready to run.

use crate::accounts::Accounts;
use crate::definition::{At, Definition, FileEntry, Files, Locate, Problem, Span, TestEntry, Texts};
use scratchkit_common::Result;
use scratchkit_oci::{NewImage, Platform};
use scratchkit_tree::ImagePath;
use std::path::PathBuf;
use std::time::Duration;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Test {
    pub name: String,
    /// As in `image.toml:12`.
    pub place: String,
    pub platform: Platform,
    pub run: Option<TestRun>,
    pub files: Vec<Expected<FileState>>,
}

/// An assertion, and the line that makes it.
pub struct Expected<T> {
    pub value: T,
    pub place: String,
}

pub struct TestRun {
    /// What replaces the entrypoint.
    pub command: Option<Vec<String>>,
    pub arguments: Vec<String>,
    pub env: Vec<(String, String)>,
    pub user: Option<String>,
    pub stdin: String,
    pub tmpfs: Vec<ImagePath>,
    pub fixtures: Vec<(PathBuf, ImagePath)>,
    pub capabilities: Vec<String>,
    pub timeout: Duration,
    pub exit_code: Expected<u8>,
    pub stdout: Vec<Expected<Output>>,
    pub stderr: Vec<Expected<Output>>,
}

pub enum Output {
    Is(String),
    Contains(String),
}

pub enum FileState {
    Absent(ImagePath),
    Present { path: ImagePath, mode: Option<u32>, owner: Option<(u32, u32)> },
}

pub(crate) fn of(definition: &Definition, image: &NewImage, files: &Files) -> Result<Vec<Test>> {
    let accounts = Accounts::declared(&definition.system)?.behind(&image.tree)?;
    let reader = Reader { files, accounts, platform: image.platform };
    let mut entries: Vec<&At<TestEntry>> = Vec::new();
    for entry in &definition.test {
        if entry.platforms.as_ref().is_some_and(|chosen| chosen.iter().all(|chosen| chosen.0 != image.platform)) {
            continue;
        }
        let namesake = |other: &&At<TestEntry>| entry.name.is_some() && other.name.as_deref() == entry.name.as_deref();
        if let Some(earlier) = entries.iter().position(namesake).map(|index| entries.remove(index))
            && reader.file_name(earlier.span) == reader.file_name(entry.span)
        {
            let message =
                format!("the test at {} has the same name\nhint: rename one", files.short_place(earlier.span));
            return Err(Problem::new(entry.span, message).into());
        }
        entries.push(entry);
    }
    entries.into_iter().map(|entry| reader.test(entry)).collect()
}

struct Reader<'a> {
    files: &'a Files,
    accounts: Accounts,
    platform: Platform,
}

impl Reader<'_> {
    fn file_name(&self, span: Span) -> String {
        self.files.short_place(span).trim_end_matches(|c: char| c.is_ascii_digit()).to_owned()
    }

    fn expected<T>(&self, value: T, span: Span) -> Expected<T> {
        Expected { value, place: self.files.short_place(span) }
    }

    fn test(&self, entry: &At<TestEntry>) -> Result<Test> {
        let (run, name) = match (&entry.run, &entry.args) {
            (Some(_), Some(args)) => {
                return fail(args.span, "a test has `run` or `args`, not both\nhint: put the arguments in `run`");
            }
            (Some(run), None) if run.is_empty() => return fail(run.span, "it must start with a program"),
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
            Some(time) if time.nanoseconds == 0 => return fail(time.span, "no test can finish in no time"),
            Some(time) => Duration::from_nanos(time.nanoseconds.unsigned_abs()),
            None => DEFAULT_TIMEOUT,
        };
        let fixtures = entry.mounts.iter().flat_map(|mounts| mounts.iter());
        let (code, code_span) = entry.exit_code.as_ref().map_or((0, entry.span), |code| (code.value, code.span));
        Ok(TestRun {
            command: entry.run.as_deref().cloned(),
            arguments: or_default(&entry.args),
            env: or_default(&entry.env).into_iter().collect(),
            user: entry.user.as_deref().cloned(),
            stdin: or_default(&entry.stdin),
            tmpfs: or_default(&entry.tmpfs).into_iter().map(|folder| folder.0).collect(),
            fixtures: fixtures.map(|one| (self.files.host_path(one.path.span, &one.path), one.to.0.clone())).collect(),
            capabilities: or_default(&entry.cap_add),
            timeout,
            exit_code: self.expected(code, code_span),
            stdout: self.output(entry.stdout.as_ref(), entry.stdout_contains.as_ref())?,
            stderr: self.output(entry.stderr.as_ref(), entry.stderr_contains.as_ref())?,
        })
    }

    fn output(&self, exact: Option<&At<String>>, parts: Option<&At<Texts>>) -> Result<Vec<Expected<Output>>> {
        let mut all = Vec::from_iter(exact.map(|text| self.expected(Output::Is(text.value.clone()), text.span)));
        if let Some(parts) = parts {
            let texts = match &parts.value {
                Texts::One(text) => std::slice::from_ref(text),
                Texts::Several(texts) => texts,
            };
            if texts.is_empty() || texts.iter().any(String::is_empty) {
                return fail(parts.span, "every output contains nothing\nhint: for no output, write stdout = \"\"");
            }
            all.extend(texts.iter().map(|text| self.expected(Output::Contains(text.clone()), parts.span)));
        }
        Ok(all)
    }

    fn file(&self, file: &At<FileEntry>) -> Result<Expected<FileState>> {
        let (path, mode) = (file.path.0.clone(), file.mode.as_ref().map(|mode| mode.0.0));
        let owner = file.owner.as_ref().map(|owner| self.accounts.resolve(owner).locate(owner.span)).transpose()?;
        let state = match (file.absent, mode, owner) {
            (false, ..) => FileState::Present { path, mode, owner: owner.map(|ids| (ids.uid, ids.gid)) },
            (true, None, None) => FileState::Absent(path),
            (true, ..) => {
                return fail(file.span, "an absent file has no mode and no owner\nhint: remove one of the keys");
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
        Some(key) => fail(key, "this test runs nothing\nhint: add `run`, or `args = []` for the image's own command"),
        None if entry.files.is_empty() => {
            fail(entry.span, "this test asserts nothing\nhint: add `run`, `args` or `files`")
        }
        None => Ok(()),
    }
}

fn or_default<T: Clone + Default>(key: &Option<At<T>>) -> T {
    key.as_deref().cloned().unwrap_or_default()
}

fn fail<T>(span: Span, message: &str) -> Result<T> {
    Err(Problem::new(span, message).into())
}
