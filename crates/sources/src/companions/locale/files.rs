//! glibc's compiled locales: a folder with a file for each category, or a part of the file `locale-archive`.

use super::name::{Name, normal_charset};
use scratchkit_common::{Context, Result};
use scratchkit_tree::{Content, Tree};
use std::collections::BTreeMap;

pub(super) const FOLDER: &str = "/usr/lib/locale";
const ARCHIVE: &str = "/usr/lib/locale/locale-archive";

/// In the order of their numbers, which is that of the archive's records. `LC_ALL` has no data.
pub(super) const CATEGORIES: [&str; 13] = [
    "LC_CTYPE",
    "LC_NUMERIC",
    "LC_TIME",
    "LC_COLLATE",
    "LC_MONETARY",
    "LC_MESSAGES",
    "LC_ALL",
    "LC_PAPER",
    "LC_NAME",
    "LC_ADDRESS",
    "LC_TELEPHONE",
    "LC_MEASUREMENT",
    "LC_IDENTIFICATION",
];

const ARCHIVE_MAGIC: u32 = 0xde02_0109;
const CTYPE_MAGIC: u32 = 0x2009_0720;
/// The place of `CODESET` among the items of `LC_CTYPE`.
const CHARSET_ITEM: u64 = 14;
/// An archive of all locales has about a thousand names.
const MAX_NAMES: u32 = 1 << 16;

pub(super) struct Locale {
    /// The name of its folder, or its name in the archive.
    pub(super) name: String,
    /// By their paths in its folder.
    pub(super) files: BTreeMap<&'static str, Content>,
}

impl Locale {
    /// The one that `setlocale` would load. `search` is `LOCPATH`, with which glibc does not read the archive.
    pub(super) fn find(tree: &Tree, name: &Name<'_>, search: Option<&str>) -> Result<Option<Self>> {
        if search.is_none()
            && let Some(archive) = Archive::of(tree)?
            && let Some(locale) = archive.locale(&name.normal()).with_context(|| format!("{ARCHIVE} is damaged"))?
        {
            return Ok(Some(locale));
        }
        let tops = Vec::from_iter(search.into_iter().flat_map(|list| list.split(':')).chain([FOLDER]));
        let in_folder = |folder: String| tops.iter().find_map(|top| Self::in_folder(tree, top, &folder));
        let Some(locale) = name.folders().into_iter().find_map(in_folder) else { return Ok(None) };
        // glibc does not go on to the next folder if the first is for another character set.
        let has_charset = |wanted| locale.charset().is_ok_and(|own| normal_charset(&own) == normal_charset(wanted));
        Ok(name.charset.is_none_or(has_charset).then_some(locale))
    }

    fn in_folder(tree: &Tree, top: &str, name: &str) -> Option<Self> {
        let file = |path| Some((path, tree.resolve(format!("{top}/{name}/{path}")).ok()?.entry.content()?.clone()));
        let files = BTreeMap::from_iter(CATEGORIES.into_iter().map(file_of).filter_map(file));
        files.contains_key("LC_CTYPE").then(|| Self { name: name.to_owned(), files })
    }

    /// As `UTF-8` or `ISO-8859-15`.
    pub(super) fn charset(&self) -> Result<String> {
        let ctype = self.files.get("LC_CTYPE").context("it has no LC_CTYPE")?;
        let numbers = Numbers::of(ctype, CTYPE_MAGIC)?.context("its LC_CTYPE is not glibc's")?;
        // The magic and the count of items precede their offsets.
        numbers.string(numbers.at(4 * (2 + CHARSET_ITEM))?)
    }

    /// The names of all locales in the tree.
    pub(super) fn names(tree: &Tree) -> Result<Vec<String>> {
        let mut names =
            Archive::of(tree)?.map(|it| it.names()).transpose()?.unwrap_or_default().into_keys().collect::<Vec<_>>();
        let children = tree.resolve(FOLDER).into_iter().flat_map(|folder| tree.children(&folder.path));
        let folders = children.map(|(name, _)| String::from_utf8_lossy(name).into_owned());
        names.extend(folders.filter(|name| Self::in_folder(tree, FOLDER, name).is_some()));
        Ok(names)
    }
}

fn file_of(category: &'static str) -> &'static str {
    if category == "LC_MESSAGES" { "LC_MESSAGES/SYS_LC_MESSAGES" } else { category }
}

/// A file of 32-bit numbers and strings, in the byte order of the machine that it is for.
struct Numbers<'a> {
    file: &'a Content,
    decode: fn([u8; 4]) -> u32,
}

impl<'a> Numbers<'a> {
    fn of(file: &'a Content, magic: u32) -> Result<Option<Self>> {
        let head = file.head(4)?.first_chunk().copied();
        let orders: [fn([u8; 4]) -> u32; 2] = [u32::from_le_bytes, u32::from_be_bytes];
        Ok(orders.into_iter().find(|decode| head.map(decode) == Some(magic)).map(|decode| Self { file, decode }))
    }

    fn list(&self, offset: u64, count: u64) -> Result<Vec<u32>> {
        let bytes = self.file.slice(offset, 4 * count)?.head(4 * count)?;
        Ok(bytes.as_chunks().0.iter().copied().map(self.decode).collect())
    }

    fn at(&self, offset: u64) -> Result<u32> {
        self.list(offset, 1)?.pop().context("it is cut short")
    }

    fn string(&self, offset: u32) -> Result<String> {
        let length = self.file.size().saturating_sub(offset.into()).min(256);
        let bytes = self.file.slice(offset.into(), length)?.head(length)?;
        Ok(std::ffi::CStr::from_bytes_until_nul(&bytes)?.to_string_lossy().into_owned())
    }
}

/// The layout is that of glibc's `locarchive.h`.
struct Archive<'a>(Numbers<'a>);

impl<'a> Archive<'a> {
    fn of(tree: &'a Tree) -> Result<Option<Self>> {
        let Some(file) = tree.resolve(ARCHIVE).ok().and_then(|found| found.entry.content()) else { return Ok(None) };
        Ok(Numbers::of(file, ARCHIVE_MAGIC)?.map(Self))
    }

    /// Each name, and where its record is. A slot of the hash table has a hash and these two offsets, or zeros.
    fn names(&self) -> Result<BTreeMap<String, u32>> {
        let (table, slots) = (self.0.at(8)?, self.0.at(16)?.min(MAX_NAMES));
        let slots = self.0.list(table.into(), 3 * u64::from(slots))?;
        let used = slots.as_chunks().0.iter().filter(|[_, name, record]| *name != 0 && *record != 0);
        used.map(|[_, name, record]| Ok((self.0.string(*name)?, *record))).collect()
    }

    fn locale(&self, name: &str) -> Result<Option<Locale>> {
        let Some(record) = self.names()?.remove(name) else { return Ok(None) };
        // After a count of references, each category has an offset and a length.
        let parts = self.0.list(u64::from(record) + 4, 2 * CATEGORIES.len() as u64)?;
        let parts = CATEGORIES.into_iter().zip(parts.as_chunks().0).filter(|(category, _)| *category != "LC_ALL");
        let files = parts.map(|(category, [offset, length])| {
            Ok((file_of(category), self.0.file.slice((*offset).into(), (*length).into())?))
        });
        Ok(Some(Locale { name: name.to_owned(), files: files.collect::<Result<_>>()? }))
    }
}
