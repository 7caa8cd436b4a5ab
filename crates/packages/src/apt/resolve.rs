//! Asks apt what it would download for an empty system.

use super::index::{Index, suite_of};
use super::run::quote;
use crate::knowledge::KNOWLEDGE;
use crate::pool_file::PoolFile;
use crate::stanza::Stanza;
use crate::url::{base, decoded};
use scratchkit_common::{Context, Result, bail, ensure, error};
use scratchkit_definition::{PackageName, Requirement};
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Request<'a> {
    pub packages: &'a [Requirement],
    /// Also take what they depend on. Essential packages count only where one is depended on.
    pub depends: bool,
    /// Dependencies to leave out, with what only they need.
    pub without: &'a [PackageName],
    /// Versions to take in place of the newest, where the repository still has them and they fit.
    pub preferred: &'a [Requirement],
}

impl Index {
    /// Sorted by name.
    pub fn resolve(&self, request: &Request<'_>) -> Result<Vec<PoolFile>> {
        let Request { packages, depends, without, preferred } = request;
        // Definitions that differ only in what has no effect then ask the same.
        let mut pins = Vec::from_iter(preferred.iter().filter(|it| it.version.is_some()).cloned());
        let mut seen = BTreeSet::new();
        pins.retain(|pin| seen.insert(pin.to_string()));
        let spell = |packages: &[Requirement]| Vec::from_iter(packages.iter().map(Requirement::to_string));
        let left_out = Vec::from_iter(without.iter().map(PackageName::as_str));
        let question = format!("resolve {:?} {depends} {left_out:?} {:?}", spell(packages), spell(&pins));
        self.answers.get(&question, || self.ask(&Request { preferred: &pins, ..*request }))
    }

    fn ask(&self, request: &Request<'_>) -> Result<Vec<PoolFile>> {
        for name in request.packages.iter().map(|package| &package.name).chain(request.without) {
            self.require(name.as_str())?;
        }
        request.packages.iter().try_for_each(|package| self.require_version(package))?;
        let listing = match self.print_uris(request, request.preferred) {
            Err(_) if !request.preferred.is_empty() => self.print_uris(request, &[]),
            other => other,
        }?;
        let mut files = self.files(&listing)?;
        files.retain(|file| !request.without.iter().any(|name| name.as_str() == file.name));
        files.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(files)
    }

    /// The same, without the dependencies that only serve installation. `named` are all that the definition names.
    pub fn resolve_for_running(&self, request: &Request<'_>, named: &[&str]) -> Result<Vec<PoolFile>> {
        let all = self.resolve(request)?;
        let unwanted = KNOWLEDGE.install_only(&Vec::from_iter(all.iter().map(|file| &*file.name)), named);
        if unwanted.is_empty() {
            return Ok(all);
        }
        let without = unwanted.into_iter().map(str::parse).chain(request.without.iter().cloned().map(Ok));
        self.resolve(&Request { without: &without.collect::<Result<Vec<_>>>()?, ..*request })
    }

    /// apt would read an unknown name as a regular expression, and take all that it matches.
    fn require(&self, name: &str) -> Result<()> {
        if self.has_package(name) {
            return Ok(());
        }
        let exactly = format!("^{}$", name.replace('.', "\\.").replace('+', "\\+"));
        let providers = self.apt()?.run("apt-cache", ["search", "--names-only", &exactly])?.stdout()?;
        let providers: Vec<&str> = providers.lines().filter_map(|line| line.split(' ').next()).take(8).collect();
        let scored = self.names.iter().map(|known| (strsim::normalized_damerau_levenshtein(name, known), known));
        let hint = match scored.filter(|(score, _)| *score > 0.6).max_by(|a, b| a.0.total_cmp(&b.0)) {
            _ if !providers.is_empty() => format!("name a package that provides it: {}", providers.join(", ")),
            Some((_, likely)) => format!("did you mean `{likely}`?"),
            None => "check the name, `suite` and `components`".to_owned(),
        };
        bail!("{} has no package {name}", self.title, hint = "{hint}")
    }

    fn require_version(&self, package: &Requirement) -> Result<()> {
        let (name, Some(version)) = (package.name.as_str(), &package.version) else { return Ok(()) };
        let mut known: Vec<String> = self.offers(&[name])?.into_iter().map(|[_, version, _]| version).collect();
        known.dedup();
        ensure!(known.contains(version), "{} has no {package}", self.title, hint = "it has {}", known.join(", "));
        Ok(())
    }

    /// The name, the version and the description of a list, for each list that has one of the packages.
    pub(super) fn offers(&self, names: &[&str]) -> Result<Vec<[String; 3]>> {
        let table = self.apt()?.run("apt-cache", ["madison"].iter().chain(names))?.stdout()?;
        let cells = |line: &str| line.split('|').map(|cell| cell.trim().to_owned()).collect::<Vec<_>>().try_into().ok();
        Ok(table.lines().filter_map(cells).collect())
    }

    /// What apt knows of the packages. Those that it does not have are passed over.
    fn show(&self, packages: impl Iterator<Item = String>, flags: &[&str]) -> Result<Vec<Stanza>> {
        let packages: Vec<String> = packages.collect();
        if packages.is_empty() {
            return Ok(Vec::new());
        }
        let show = |flags: &[&str]| -> Result<Vec<Stanza>> {
            let arguments = ["show"].iter().chain(flags).copied().chain(packages.iter().map(String::as_str));
            Ok(Stanza::parse_all(&self.apt()?.run("apt-cache", arguments)?.stdout))
        };
        // Choosing among versions takes apt thirty times as long, and mostly there is only one.
        let all = show(&[])?;
        if BTreeSet::from_iter(all.iter().map(|found| found.get("Package"))).len() == all.len() {
            return Ok(all);
        }
        show(&[&["--no-all-versions"], flags].concat())
    }

    fn print_uris(&self, request: &Request<'_>, preferred: &[Requirement]) -> Result<String> {
        // Packages of one source need each other's exact version, and apt tries only one version of a dependency.
        let mut pins = String::new();
        for (priority, packages) in [(1002, request.packages), (1001, preferred)] {
            let exact = packages.iter().filter(|it| it.version.is_some() && self.has_package(it.name.as_str()));
            for found in self.show(exact.map(Requirement::to_string), &[])? {
                let source = found.get("Source").split_whitespace().next().unwrap_or(found.get("Package"));
                let version = found.get("Version");
                pins += &format!("Package: src:{source}\nPin: version {version}\nPin-Priority: {priority}\n\n");
            }
        }
        let (_pins, with_pins) = self.apt()?.file_for("Dir::Etc::preferences", &pins)?;
        // What is left out counts as installed, and as needing nothing. It is held, or apt could "upgrade" it to the real
        // package, and take what that needs.
        let is_kept = |field: &str| ["version", "architecture", "multi-arch", "provides"].contains(&field);
        let absent = self.show(request.without.iter().map(|name| name.0.clone()), &[&with_pins])?;
        let held =
            |package: &Stanza| package.as_installed(is_kept).replacen("Status: install", "Status: hold", 1) + "\n";
        let (_status, with_status) =
            self.apt()?.file_for("Dir::State::status", &String::from_iter(absent.iter().map(held)))?;
        // apt adds this status to the binary form of the lists in memory, so the shared file stays as it is.
        let status = (!absent.is_empty()).then(|| [with_status, "-oDir::Cache::pkgcache=".to_owned()]);

        let verb = if request.depends { "install" } else { "download" };
        let flags = [verb, "--print-uris", "--yes", "--quiet", &with_pins].map(str::to_owned);
        let flags = flags.into_iter().chain(status.into_iter().flatten());
        let reply = self.apt()?.run("apt-get", flags.chain(request.packages.iter().map(|it| it.to_string())))?;
        if !reply.succeeded {
            let error = error!(
                "these packages do not go together in {}",
                self.title,
                hint = "name the versions that fit, leave a dependency out with `without`, or use two entries"
            );
            let unmet = reply.stdout.lines().skip_while(|line| !line.contains("unmet"));
            return Err(error.with_details(quote(unmet.chain(reply.stderr.lines()))));
        }
        Ok(reply.stdout)
    }

    /// Reads lines of the form `'URL' NAME_VERSION_ARCHITECTURE.deb SIZE SHA256:HEX`.
    fn files(&self, listing: &str) -> Result<Vec<PoolFile>> {
        let lines = listing.lines().filter_map(|line| line.strip_prefix('\'')?.split_once("' "));
        let lines: Vec<(&str, Vec<&str>)> = lines.map(|(url, rest)| (url, rest.split(['_', ' ']).collect())).collect();
        let names: Vec<String> = lines.iter().map(|(_, words)| decoded(words[0])).collect();
        let offers = self.offers(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
        let lists = self.targets()?;
        let file = |(url, words): &(&str, Vec<&str>), name: &String| -> Option<PoolFile> {
            let [_, version, _, size, checksum] = words[..] else { return None };
            let (url, version) = (base(url), decoded(version));
            let (suite, path) = lists.iter().find_map(|list| {
                let is_offered = offers.iter().any(|offer| *offer == [name, &version, list.get("Description")]);
                let path = url.strip_prefix(&base(list.get("Repo-URI")))?.strip_prefix('/')?;
                is_offered.then(|| (suite_of(list).to_owned(), path.trim_start_matches("./").to_owned()))
            })?;
            let digest = format!("sha256:{}", checksum.strip_prefix("SHA256:")?).parse().ok()?;
            Some(PoolFile { name: name.clone(), version, suite, path, size: size.parse().ok()?, digest })
        };
        let files = lines.iter().zip(&names).map(|(line, name)| {
            file(line, name).with_context(|| format!("the repository gives no path, size and SHA-256 for {name}"))
        });
        files.collect()
    }
}
