//! Adds the locales that `[system] locales` and the environment name. Where one is missing, glibc uses C, and says
//! nothing. musl has no files for them.

mod converter;
mod entry;
mod files;
mod name;
mod release;

pub(super) use entry::is_locales_entry;
pub use entry::locales_entry;

use super::binaries::{Binaries, Binary};
use super::stock::Stock;
use super::variables::Variables;
use super::wildcards::Names;
use crate::place::Populator;
use files::{CATEGORIES, FOLDER, Locale};
use name::Name;
use scratchkit_common::{Context, Error, Result, bail, ensure, error, spelling};
use scratchkit_definition::At;
use scratchkit_tree::ImagePath;

pub(super) const GLIBC_PACKAGE: &str = "libc6";

/// The Debian package that has this locale, unless it is built into every C library.
pub(super) fn package_with(name: &str) -> Option<&'static str> {
    match name {
        "C" | "POSIX" => None,
        _ if Name::parse(name).is_c() => Some("libc-bin"),
        _ => Some("locales-all"),
    }
}

/// Each variable that names a locale, and its value.
pub(super) fn in_variables(variables: &Variables) -> impl Iterator<Item = (&'static str, &At<String>)> {
    // It overrides all others.
    let names = if variables.get("LC_ALL").is_some() { vec!["LC_ALL"] } else { [&["LANG"], &CATEGORIES[..]].concat() };
    names.into_iter().filter_map(|name| Some((name, variables.get(name)?)))
}

pub(super) fn add(
    image: &mut Populator<'_>,
    stocks: &mut [Stock<'_>],
    binaries: &mut Binaries,
    listed: &[At<String>],
    variables: &Variables,
) -> Result<()> {
    let mut wanted = Vec::from_iter(listed.iter().map(|name| (None, name)));
    wanted.extend(in_variables(variables).map(|(variable, name)| (Some(variable), name)));
    wanted.retain(|(_, name)| package_with(name).is_some());
    if wanted.is_empty() {
        return Ok(());
    }
    binaries.look_at(image.tree());
    // Whether a base's C library has C.UTF-8 built in is the base's affair.
    let is_only_c = wanted.iter().all(|(variable, text)| variable.is_some() && Name::parse(text).is_c());
    let named = |name: &str| -> Result<Vec<Binary>> {
        let names = &Names::try_from(vec![name.to_owned()])?;
        let mut found = binaries.named(image.tree(), names)?;
        found.extend(if is_only_c { Vec::new() } else { Binaries::in_base(image.tree(), names) });
        Ok(found)
    };
    let (glibcs, has_musl) = (named("libc.so.6")?, !named("ld-musl-*.so.1")?.is_empty());
    // Another copy, such as one for 32-bit programs, counts only if it is all that there is.
    let glibc = glibcs.iter().min_by_key(|it| !it.path.to_string().contains(&image.workplace().platform.gnu_triplet()));
    let search = variables.get("LOCPATH").map(|list| list.as_str());
    for (variable, text) in wanted {
        // A static program may have glibc in it, so the key is obeyed for one.
        if glibc.is_some() || variable.is_none() && !has_musl {
            Wanted { text, name: Name::parse(text), variable, search, glibc }.add(image, stocks).at(text.span)?;
        }
    }
    Ok(())
}

struct Wanted<'a> {
    text: &'a str,
    name: Name<'a>,
    /// `None` for one in `[system] locales`.
    variable: Option<&'static str>,
    search: Option<&'a str>,
    glibc: Option<&'a Binary>,
}

impl Wanted<'_> {
    fn add(&self, image: &mut Populator<'_>, stocks: &mut [Stock<'_>]) -> Result<()> {
        let (text, package) = (self.text, package_with(self.text).unwrap_or_default());
        let mut locale = Locale::find(image.tree(), &self.name, self.search)?;
        let mut known = Locale::names(image.tree())?;
        let is_debian = |stock: &Stock<'_>| stock.support_version(package).is_some();
        let mut suppliers = Vec::from_iter(stocks.iter_mut().filter(|stock| self.is_home(stock) || is_debian(stock)));
        suppliers.sort_by_key(|stock| !self.is_home(stock));
        for stock in &mut suppliers {
            if locale.is_none() {
                locale = self.take(image, stock, package)?;
                known.extend(Locale::names(stock.tree())?);
            }
        }
        let Some(locale) = locale else {
            if suppliers.iter().any(|stock| stock.is_unpinned(package)) {
                let line =
                    format!("the image lacks the locale {text}, as the lock has no {package}; run `scratchkit lock`");
                image.workplace().observer.warn(&line);
                return Ok(());
            }
            return Err(self.refusal(&known, suppliers.iter().any(|stock| is_debian(stock))));
        };
        let charset = locale.charset().with_context(|| format!("the locale {text} is damaged"))?;
        match self.glibc.filter(|_| !converter::is_built_in(&charset)) {
            Some(glibc) => self.add_converter(image, Stock::of(stocks, glibc), glibc, &charset),
            None => Ok(()),
        }
    }

    /// Adds the locale as plain files: in a source, most are links into other locales, or parts of the archive.
    fn take(&self, image: &mut Populator<'_>, stock: &mut Stock<'_>, package: &str) -> Result<Option<Locale>> {
        ["/usr/lib/locale", "/usr/lib{,64}/gconv", "/usr/lib/*-linux-*/gconv"]
            .iter()
            .try_for_each(|it| stock.reveal(it))?;
        let mut found = Locale::find(stock.tree(), &self.name, None)?;
        if found.is_none()
            && let Some(version) = stock.support_version(package)
        {
            self.refuse_other_glibc(stock, version)?;
            stock.open_support(package, image.workplace().shared)?;
            found = Locale::find(stock.tree(), &self.name, None)?;
        }
        let Some(locale) = found else { return Ok(None) };
        let mut paths = Vec::new();
        for (file, content) in &locale.files {
            let path = ImagePath::parse(format!("{FOLDER}/{}/{file}", locale.name))?;
            stock.set_file(&path, content.clone())?;
            ensure!(
                !stock.refuses(&path),
                "`exclude` leaves out {path}, which is part of the locale {}",
                self.text,
                hint = "take that pattern out of `exclude`, or do not name the locale"
            );
            paths.push(path);
        }
        let chosen = stock.choose(paths, &Names::default());
        stock.place(image, chosen).map(|_| Some(locale))
    }

    fn glibc_release(&self) -> Result<Option<String>> {
        self.glibc.map_or(Ok(None), |glibc| release::of_library(&glibc.content))
    }

    fn is_home(&self, stock: &Stock<'_>) -> bool {
        self.glibc.is_some_and(|glibc| glibc.entry == stock.number)
    }

    fn refuse_other_glibc(&self, stock: &Stock<'_>, package_version: &str) -> Result<()> {
        let theirs = release::of_version(package_version.as_bytes());
        let Some(own) = self.glibc_release()?.filter(|own| *own != theirs) else { return Ok(()) };
        let hint = match self.is_home(stock) {
            true => "run `scratchkit lock --update`".to_owned(),
            false => release::cure(Some(&own), self.text),
        };
        bail!("the image has glibc {own}, and Debian's locales are for {theirs}", hint = "{hint}")
    }

    fn add_converter(
        &self,
        image: &mut Populator<'_>,
        home: Option<&mut Stock<'_>>,
        glibc: &Binary,
        charset: &str,
    ) -> Result<()> {
        if let Some(stock) = home
            && let Some(paths) = converter::files(stock.tree(), charset)?
        {
            let mut chosen = stock.choose(paths, &Names::default());
            stock.choose_libraries(image, &mut chosen, &glibc.path, &[])?;
            stock.place(image, chosen)?;
        }
        if converter::files(image.tree(), charset)?.is_none() {
            bail!(
                "the locale {} has the character set {charset}, and the image lacks glibc's converter for it",
                self.text,
                hint = "name a locale that ends in .UTF-8, or add the C library's folder `gconv`"
            );
        }
        Ok(())
    }

    /// `known` are the locales that could be had, and `asked_debian` says whether Debian's are among them.
    fn refusal(&self, known: &[String], asked_debian: bool) -> Error {
        let text = self.text;
        let line = |name: &str| match self.variable {
            Some(variable) => format!("{variable} = \"{name}\""),
            None => format!("locales = [\"{name}\"]"),
        };
        let normal = self.name.normal();
        let same = known.iter().map(String::as_str).find(|name| name.eq_ignore_ascii_case(&normal));
        let likely =
            same.or_else(|| spelling::closest(&normal, known.iter().map(String::as_str)).filter(|_| asked_debian));
        let cure = release::cure(self.glibc_release().ok().flatten().as_deref(), text);
        let hint = match likely {
            Some(likely) => format!("did you mean {}?", line(likely)),
            None if asked_debian => format!("name one that Debian has, as in {}", line("en_US.UTF-8")),
            None if self.variable.is_some() => format!("{cure}; or write {}", line("C")),
            None => cure,
        };
        let effect = self.variable.map(|variable| format!(", so {variable} would have no effect")).unwrap_or_default();
        let source = if asked_debian { "Debian" } else { "the source of the C library" };
        error!("neither the image nor {source} has the locale {text:?}{effect}", hint = "{hint}")
    }
}
