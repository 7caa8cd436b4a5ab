//! The text of a definition and of those that it extends.

use super::{Locate, Problem, Span, merge, problem};
use scratchkit_common::redact;
use scratchkit_common::{Context, Error, Result, bail, ensure, error};
use scratchkit_oci::Digest;
use scratchkit_tree::Content;
use std::fs;
use std::path::{Path, PathBuf};
use toml::de::{DeTable, DeValue};

const MAX_SIZE: u64 = 16 << 20;
const FILE_NAME: &str = "image.toml";

pub(crate) struct Files {
    /// The definition itself comes first, and then what each extends.
    files: Vec<File>,
}

struct File {
    /// As the user would type it.
    path: PathBuf,
    real_path: PathBuf,
    text: String,
    /// Of the bytes as they were saved.
    digest: Digest,
    /// The position of its first byte among all spans.
    offset: usize,
    /// Where each line after the first starts.
    line_starts: Vec<usize>,
}

impl Files {
    /// `path` is a definition, or the folder of an `image.toml`.
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let mut files = Self { files: Vec::new() };
        files.load_chain(path).map_err(|error| files.explain(error))?;
        Ok(files)
    }

    fn load_chain(&mut self, path: &Path) -> Result<()> {
        let offset = self.files.last().map_or(0, |file| file.offset + file.text.len() + 1);
        let file = File::read(path, offset)?;
        let repeated = self.files.iter().any(|earlier| earlier.real_path == file.real_path);
        ensure!(!repeated, "{} extends itself", file.path.display(), hint = "remove one `extends` from the circle");
        self.files.push(file);
        let Some(extends) = self.files[self.files.len() - 1].parse()?.remove("extends") else { return Ok(()) };
        let span = extends.span().into();
        let parent =
            extends.get_ref().as_str().context("expected the path of one definition, in quotes").locate(span)?;
        self.load_chain(&self.host_path(span, parent)).locate(span)
    }

    /// All files as one table.
    pub(super) fn merged(&self) -> Result<DeTable<'_>> {
        let mut merged = DeTable::new();
        for file in self.files.iter().rev() {
            merge::extend(&mut merged, file.parse()?);
        }
        Ok(merged)
    }

    /// The definition, and then each that it extends.
    pub(crate) fn paths(&self) -> impl DoubleEndedIterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    /// The real path of the definition's own folder.
    pub(crate) fn folder(&self) -> &Path {
        self.files[0].real_path.parent().unwrap_or(Path::new("/"))
    }

    /// A path on the host, which is relative to the file that `span` is in.
    pub(crate) fn host_path(&self, span: Span, path: &str) -> PathBuf {
        let joined = self.file(span).path.parent().unwrap_or(Path::new("")).join(path);
        if joined.as_os_str().is_empty() { PathBuf::from(".") } else { joined }
    }

    /// As in `base/image.toml:12`. It is the same wherever the checkout is.
    pub(crate) fn short_place(&self, span: Span) -> String {
        let file = self.file(span);
        format!("{}:{}", self.short_path(file).display(), file.line_index(span) + 1)
    }

    fn short_path<'a>(&self, file: &'a File) -> &'a Path {
        self.folder().ancestors().find_map(|folder| file.real_path.strip_prefix(folder).ok()).unwrap_or(&file.path)
    }

    /// Of each file, and of its lock if it has one.
    pub(crate) fn digests(&self) -> Result<Vec<(String, Digest)>> {
        let mut digests = Vec::new();
        for file in &self.files {
            let (name, lock) = (self.short_path(file), file.path.with_extension("lock"));
            digests.push((name.display().to_string(), file.digest.clone()));
            if let Ok(metadata) = lock.metadata() {
                digests.push((
                    name.with_extension("lock").display().to_string(),
                    Content::host(lock, &metadata).digest()?,
                ));
            }
        }
        Ok(digests)
    }

    fn file(&self, span: Span) -> &File {
        self.files.iter().rfind(|file| file.offset <= span.start).expect("the first file starts at 0")
    }

    /// Gives a [`Problem`] its key, file and line. Other errors pass through.
    pub(crate) fn explain(&self, error: Error) -> Error {
        let Some(Problem { span, message }) = error.downcast_ref() else { return error };
        let message = redact::masked(message);
        let (message, hint) = message.split_at(message.find("\nhint: ").unwrap_or(message.len()));
        let file = self.file(*span);
        let key = file.parse().ok().and_then(|table| key_path(&table, span.start));
        let key = key.map(|key| format!("{key}: ")).unwrap_or_default();
        error!("{key}{message}\n{}{hint}", file.excerpt(*span))
    }
}

impl File {
    fn read(path: &Path, offset: usize) -> Result<Self> {
        let path = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
        let path = path.strip_prefix(".").unwrap_or(&path).to_owned();
        let shown = path.display();
        let (size, real_path) = match fs::metadata(&path).and_then(|found| Ok((found.len(), path.canonicalize()?))) {
            Ok(found) => found,
            Err(error) => {
                bail!("cannot read {shown}: {error}", hint = "check the path, or start one with `scratchkit new`")
            }
        };
        ensure!(size <= MAX_SIZE, "{shown} has {size} bytes, and a definition may have {MAX_SIZE}");
        let text =
            String::from_utf8(fs::read(&path).with_context(|| format!("cannot read {shown}"))?).map_err(|_| {
                error!("{shown} is not UTF-8 text", hint = "name a definition, not an image, and save it as UTF-8")
            })?;
        let digest = Content::memory(text.clone().into_bytes()).digest()?;
        // Multi-line strings would otherwise carry a checkout's line ends into the image.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let line_starts = text.match_indices('\n').map(|(at, _)| at + 1).collect();
        Ok(Self { path, real_path, text, digest, offset, line_starts })
    }

    fn parse(&self) -> Result<DeTable<'_>, Problem> {
        let table = DeTable::parse(&self.text).map_err(|error| problem::from_toml(&error, self.offset))?;
        Ok(merge::shifted(table.into_inner(), self.offset))
    }

    fn line_index(&self, span: Span) -> usize {
        self.line_starts.partition_point(|start| *start <= span.start - self.offset)
    }

    fn excerpt(&self, span: Span) -> String {
        let index = self.line_index(span);
        let line_start = index.checked_sub(1).map_or(0, |previous| self.line_starts[previous]);
        let line = self.text[line_start..].lines().next().unwrap_or("");
        let line = &redact::masked(line);
        let column_of =
            |position: usize| line[..line.floor_char_boundary(position - self.offset - line_start)].chars().count();
        let (column, end) = (column_of(span.start), column_of(span.end));
        // A long line is shown only around the place.
        let skipped = column.saturating_sub(80);
        let shown: String =
            line.chars().skip(skipped).take(160).map(|c| if c.is_control() { ' ' } else { c }).collect();
        let marks = format!("{}{}", " ".repeat(column - skipped), "^".repeat((end - column).clamp(1, 80)));
        let (number, path) = (index + 1, self.path.display());
        let margin = " ".repeat(number.to_string().len());
        format!("{margin}--> {path}:{number}:{}\n{number} | {shown}\n{margin} | {marks}", column + 1)
    }
}

/// The dotted name of the innermost key whose name or value is at `position`.
fn key_path(table: &DeTable<'_>, position: usize) -> Option<String> {
    table.iter().find_map(|(key, value)| {
        let items = value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| items);
        let mut tables = items.iter().map(toml::Spanned::get_ref).filter_map(DeValue::as_table);
        let mut spans = items.iter().map(toml::Spanned::span).chain([key.span(), value.span()]);
        match tables.find_map(|table| key_path(table, position)) {
            Some(inner) => Some(format!("{key}.{inner}")),
            None => spans.any(|span| span.contains(&position)).then(|| key.to_string()),
        }
    })
}
