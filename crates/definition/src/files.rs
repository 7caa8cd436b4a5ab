//! The text of a definition and of those that it extends.

use crate::shipped::{BUILTIN, Shipped};
use crate::{diagnosis, merge, removal};
use scratchkit_common::{Context, Error, Result, Span, TempFolder, ensure, error, redact, text};
use scratchkit_oci::Digest;
use scratchkit_tree::Content;
use std::fmt::Debug;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// Real chains have three or four.
const MAX_FILES: usize = 100;
const FILE_NAME: &str = "image.toml";

pub struct Files {
    /// The definition itself comes first, and then what each extends.
    files: Vec<File>,
    shipped: Shipped,
    /// The shipped files that its shipped definitions name, if they name any.
    unpacked: Option<Arc<TempFolder>>,
}

struct File {
    /// As the user would type it.
    path: PathBuf,
    /// For a shipped definition, a name in the working folder that its lock and its vendor folder are called after.
    real_path: PathBuf,
    /// Its path among the shipped files, if it is one of them.
    shipped: Option<&'static str>,
    text: String,
    /// Of the bytes as they were saved.
    digest: Digest,
    /// The position of its first byte among all spans.
    offset: usize,
    /// Where each line after the first starts.
    line_starts: Vec<usize>,
}

impl Files {
    /// `path` is a definition, the folder of an `image.toml`, or `builtin:NAME`.
    pub fn load(path: &Path, shipped: Shipped) -> Result<Self> {
        let file = match path.to_str().and_then(|path| path.strip_prefix(BUILTIN)) {
            Some(name) => File::shipped(shipped.image(name)?, 0),
            None => File::read(path, 0),
        };
        Self::starting_with(file?, shipped)
    }

    /// A definition that is not saved. It is read as if it were at `path`, whose folder must exist.
    pub fn from_text(text: &str, path: &Path, shipped: Shipped) -> Result<Self> {
        let folder = std::path::absolute(path)?.with_file_name("");
        let folder = folder.canonicalize().with_context(|| format!("cannot read {}", folder.display()))?;
        let real_path = folder.join(path.file_name().unwrap_or(FILE_NAME.as_ref()));
        Self::starting_with(File::new(path.to_owned(), real_path, text.as_bytes().to_vec(), 0)?, shipped)
    }

    fn starting_with(file: File, shipped: Shipped) -> Result<Self> {
        let mut files = Self { files: vec![file], shipped, unpacked: None };
        while let Some(parent) = files.next_parent().map_err(|error| files.explain(error))? {
            files.files.push(parent);
        }
        let mut named = Vec::new();
        for (file, from) in files.files.iter().filter_map(|file| Some((file, file.shipped?))) {
            named.extend(paths_in(&file.parse()?).into_iter().filter_map(|path| shipped.find(from, path)));
        }
        files.unpacked = (!named.is_empty()).then(|| shipped.unpack(&named).map(Arc::new)).transpose()?;
        Ok(files)
    }

    /// The file that the last one so far extends.
    fn next_parent(&self) -> Result<Option<File>> {
        let last = &self.files[self.files.len() - 1];
        let Some(extends) = last.parse()?.remove("extends") else { return Ok(None) };
        let span = Span::from(extends.span());
        let read = || -> Result<File> {
            let parent = extends.get_ref().as_str().context("expected the path of one definition, in quotes")?;
            let offset = last.offset + last.text.len() + 1;
            let beside = last.shipped.and_then(|from| self.shipped.file(&self.shipped.find(from, parent)?));
            let file = match (parent.strip_prefix(BUILTIN), beside) {
                (Some(name), _) => File::shipped(self.shipped.image(name)?, offset),
                (None, Some(beside)) => File::shipped(beside, offset),
                (None, None) => File::read(&self.host_path(span, parent), offset),
            }?;
            let is_same = |earlier: &File| (&earlier.real_path, earlier.shipped) == (&file.real_path, file.shipped);
            let is_repeated = self.files.iter().any(is_same);
            ensure!(
                !is_repeated,
                "{} extends itself",
                file.path.display(),
                hint = "remove one `extends` from the circle"
            );
            ensure!(self.files.len() < MAX_FILES, "more than the limit of {MAX_FILES} definitions extend each other");
            ensure!(
                !file.parse().is_ok_and(|table| table.is_empty()),
                "{} is empty",
                file.path.display(),
                hint = "check the step that wrote it"
            );
            Ok(file)
        };
        read().map(Some).at(span)
    }

    /// The files as one table, without the first `depth` of them.
    pub(crate) fn merged(&self, depth: usize) -> Result<DeTable<'_>> {
        let mut merged = DeTable::new();
        for file in self.files[depth..].iter().rev() {
            merge::extend(&mut merged, file.parse()?);
        }
        Ok(merged)
    }

    /// Each of those files' own table, parents first.
    pub(crate) fn tables(&self, depth: usize) -> Result<Vec<DeTable<'_>>> {
        self.files[depth..].iter().rev().map(File::parse).collect()
    }

    /// Whether the definition itself, and not one that it extends, has this key at its top.
    pub(crate) fn states(&self, key: &str) -> bool {
        self.files[0].parse().is_ok_and(|table| table.contains_key(key))
    }

    pub(crate) fn shares_folder_with(&self, depth: usize) -> bool {
        let file = &self.files[depth];
        file.shipped.is_none() && file.real_path.parent() == Some(self.folder())
    }

    /// The name of the definition itself, if it is a shipped one.
    pub(crate) fn shipped_name(&self) -> Option<&'static str> {
        self.files[0].shipped?.split('/').next()
    }

    /// Whether it is a shipped image, or extends one.
    pub fn has_shipped(&self) -> bool {
        self.files.iter().any(|file| file.shipped.is_some())
    }

    pub fn path(&self) -> &Path {
        &self.files[0].path
    }

    /// Whether both spans are in one file.
    pub fn is_same_file(&self, a: Span, b: Span) -> bool {
        self.file(a).offset == self.file(b).offset
    }

    /// The definition, and then each that it extends.
    pub fn paths(&self) -> impl DoubleEndedIterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    /// The paths that locks and vendor folders are called after: the definition's own, and then its saved parents'.
    pub fn anchors(&self) -> impl DoubleEndedIterator<Item = &Path> {
        let (own, parents) = (&self.files[0], &self.files[1..]);
        let own = own.shipped.and(own.real_path.file_name()).map_or(own.path.as_path(), Path::new);
        std::iter::once(own).chain(parents.iter().filter(|file| file.shipped.is_none()).map(|file| file.path.as_path()))
    }

    /// The real path of the definition's own folder.
    pub fn folder(&self) -> &Path {
        self.files[0].real_path.parent().unwrap_or(Path::new("/"))
    }

    /// A path on the host, which is relative to the file that `span` is in. What a shipped definition names and does
    /// not bring, such as a variable's value, is relative to the file that extends it.
    pub fn host_path(&self, span: Span, path: &str) -> PathBuf {
        let file = self.file(span);
        if let (Some(from), Some(folder)) = (file.shipped, &self.unpacked)
            && let Some(found) = self.shipped.find(from, path)
        {
            return folder.path().join(found);
        }
        let saved = self.files.iter().rfind(|saved| saved.shipped.is_none() && saved.offset <= file.offset);
        let joined = saved.and_then(|saved| saved.path.parent()).unwrap_or(Path::new("")).join(path);
        if joined.as_os_str().is_empty() { PathBuf::from(".") } else { joined }
    }

    /// Whether [`host_path`](Self::host_path) has given this path for a shipped file, which is written anew for each call.
    pub fn is_shipped(&self, host_path: &Path) -> bool {
        self.unpacked.as_ref().is_some_and(|folder| host_path.starts_with(folder.path()))
    }

    /// The folder of those files. It stays for as long as someone holds it.
    pub fn shipped_files(&self) -> Option<Arc<TempFolder>> {
        self.unpacked.clone()
    }

    /// As in `base/image.toml:12`. It is the same wherever the checkout is.
    pub fn short_place(&self, span: Span) -> String {
        let file = self.file(span);
        format!("{}:{}", self.short_path(file).display(), file.line_index(span) + 1)
    }

    fn short_path<'a>(&self, file: &'a File) -> &'a Path {
        let folders = self.folder().ancestors();
        let mut short =
            folders.filter(|_| file.shipped.is_none()).filter_map(|top| file.real_path.strip_prefix(top).ok());
        short.next().unwrap_or(&file.path)
    }

    /// It is equal for two definitions only if those that lie `depth` steps up their chains read the same.
    pub fn identity(&self, depth: usize, vars: &impl Debug) -> String {
        let has_variables = self.files[depth..].iter().any(|file| file.text.contains("{{"));
        let folder = |file: &File| std::path::absolute(&file.path).ok()?.parent()?.canonicalize().ok();
        let one = |file: &File| (file.digest.to_string(), file.shipped, file.shipped.is_none().then(|| folder(file)));
        let of_files = |files: &[File]| Vec::from_iter(files.iter().map(one));
        format!("{:?} {:?}", of_files(&self.files[depth..]), has_variables.then(|| (of_files(&self.files), vars)))
    }

    /// Of each file, and of its lock if it has one.
    pub fn digests(&self) -> Result<Vec<(String, Digest)>> {
        let mut digests = Vec::new();
        let mut anchors = self.anchors();
        for (depth, file) in self.files.iter().enumerate() {
            let name = self.short_path(file);
            digests.push((name.display().to_string(), file.digest.clone()));
            let anchor = (depth == 0 || file.shipped.is_none()).then(|| anchors.next()).flatten();
            if let Some(lock) = anchor.map(|path| path.with_extension("lock"))
                && let Ok(metadata) = lock.metadata()
            {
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

    /// Gives an error that has a span its key, file and line. Other errors pass through.
    pub fn explain(&self, error: Error) -> Error {
        let Some(span) = error.span() else { return error };
        let file = self.file(span);
        let key = file.parse().ok().and_then(|table| key_path(&table, span.start));
        let mut error = key.into_iter().fold(error, Error::context).quoting(file.excerpt(span));
        if let Some(cure) = diagnosis::pasted_character(file.line(span).1) {
            let earlier = error.hint().map(str::to_owned);
            error = earlier.iter().fold(error.with_hint(cure), |error, earlier| error.or_hint(earlier));
        }
        error
    }
}

impl File {
    fn read(path: &Path, offset: usize) -> Result<Self> {
        let path = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
        let path = path.strip_prefix(".").unwrap_or(&path).to_owned();
        let bytes = text::read_bytes(&path).map_err(|error| match error.downcast_ref::<io::Error>() {
            Some(_) => error.with_hint("check the path, or start one with `scratchkit new`"),
            None => error,
        })?;
        // A pipe has no real path.
        let real_path = path.canonicalize().or_else(|_| std::path::absolute(&path))?;
        Self::new(path, real_path, bytes, offset)
    }

    fn shipped((path, bytes): (&'static str, &[u8]), offset: usize) -> Result<Self> {
        let name = path.strip_suffix("/image.toml").unwrap_or(path);
        let real_path = std::path::absolute(format!("builtin-{}.toml", name.replace('/', "-")))?;
        let file = Self::new(format!("{BUILTIN}{name}").into(), real_path, bytes.to_vec(), offset)?;
        Ok(Self { shipped: Some(path), ..file })
    }

    fn new(path: PathBuf, real_path: PathBuf, bytes: Vec<u8>, offset: usize) -> Result<Self> {
        // Without this, multi-line strings would carry a checkout's line ends into the image.
        let text = text::decode_strictly(&bytes).map_err(|_| {
            error!(
                "{} is not UTF-8 text",
                path.display(),
                hint = "name a definition, not an image, and save it as UTF-8"
            )
        })?;
        let line_starts = text.match_indices('\n').map(|(at, _)| at + 1).collect();
        Ok(Self { path, real_path, shipped: None, text, digest: Content::memory(bytes).digest()?, offset, line_starts })
    }

    fn parse(&self) -> Result<DeTable<'_>> {
        let mut table =
            DeTable::parse(&self.text).map_err(|error| diagnosis::from_toml(&error, self.offset, &|_| Vec::new()))?;
        removal::mark(table.get_mut(), &self.text);
        let mut table = merge::shifted(table.into_inner(), self.offset);
        merge::join_dotted_keys(&mut table);
        Ok(table)
    }

    /// The line that `span` starts in, with the position of its first byte in the file.
    fn line(&self, span: Span) -> (usize, &str) {
        let start = self.line_index(span).checked_sub(1).map_or(0, |previous| self.line_starts[previous]);
        (start, self.text[start..].lines().next().unwrap_or(""))
    }

    fn line_index(&self, span: Span) -> usize {
        self.line_starts.partition_point(|start| *start <= span.start - self.offset)
    }

    fn excerpt(&self, span: Span) -> Vec<String> {
        let (index, (line_start, line)) = (self.line_index(span), self.line(span));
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
        vec![
            format!("{margin}--> {path}:{number}:{}", column + 1),
            format!("{number} | {shown}"),
            format!("{margin} | {marks}"),
        ]
    }
}

/// The value of each key `path`, at any depth.
fn paths_in<'a>(table: &'a DeTable<'_>) -> Vec<&'a str> {
    let mut paths = Vec::from_iter(table.get("path").and_then(|path| path.get_ref().as_str()));
    paths.extend(table.values().flat_map(items_of).filter_map(|item| item.get_ref().as_table()).flat_map(paths_in));
    paths
}

/// Those of a list, or else the value itself.
fn items_of<'a, 'text>(value: &'a Spanned<DeValue<'text>>) -> &'a [Spanned<DeValue<'text>>] {
    value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| items)
}

/// The dotted name of the innermost key whose name or value is at `position`.
fn key_path(table: &DeTable<'_>, position: usize) -> Option<String> {
    table.iter().find_map(|(key, value)| {
        let items = items_of(value);
        let mut tables = items.iter().map(Spanned::get_ref).filter_map(DeValue::as_table);
        let mut spans = items.iter().map(Spanned::span).chain([key.span(), value.span()]);
        match tables.find_map(|table| key_path(table, position)) {
            Some(inner) => Some(format!("{key}.{inner}")),
            None => spans.any(|span| span.contains(&position)).then(|| key.to_string()),
        }
    })
}
