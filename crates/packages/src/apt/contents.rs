//! Which packages have a path, by the repositories' Contents indexes. apt checks them against the signed Release.

use super::index::Index;
use super::run::quote;
use crate::stanza::Stanza;
use scratchkit_common::{Result, ensure, error};
use scratchkit_tree::ImagePath;
use scratchkit_tree::archive::decompress::decompress;
use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};

const TARGET: &str = "Contents-deb";
const TARGET_SETTINGS: [(&str, &str); 8] = [
    ("MetaKey", "$(COMPONENT)/Contents-$(ARCHITECTURE)"),
    ("flatMetaKey", "Contents-$(ARCHITECTURE)"),
    ("ShortDescription", "Contents-$(ARCHITECTURE)"),
    ("Description", "$(RELEASE)/$(COMPONENT) Contents-$(ARCHITECTURE)"),
    ("flatDescription", "$(RELEASE) Contents-$(ARCHITECTURE)"),
    // As it is served. Unpacked, Debian's takes most of a gigabyte.
    ("KeepCompressed", "true"),
    ("KeepCompressedAs", "gz"),
    ("DefaultEnabled", "false"),
];

/// For each path that is found, the names of the packages.
pub type Holders = HashMap<ImagePath, BTreeSet<String>>;

impl Index {
    /// The packages that have a file at or below each of `paths`.
    pub fn holders(&self, paths: &[ImagePath]) -> Result<Holders> {
        let mut wanted = HashMap::new();
        for path in paths {
            // Until /usr was merged, a package listed /usr/bin/sed as bin/sed.
            let unmerged = path.relative().strip_prefix(b"usr/");
            let unmerged =
                unmerged.filter(|rest| ["bin/", "sbin/", "lib"].iter().any(|it| rest.starts_with(it.as_bytes())));
            wanted.extend(unmerged.into_iter().chain([path.relative()]).map(|spelling| (spelling, path)));
        }
        let mut holders = Holders::new();
        for list in self.fetch_contents()? {
            scan(
                BufReader::with_capacity(1 << 16, decompress(File::open(list.get("Filename"))?)?),
                &wanted,
                &mut holders,
            )?;
        }
        Ok(holders)
    }

    /// It changes apt's sources, so no resolution may run meanwhile.
    fn fetch_contents(&self) -> Result<Vec<Stanza>> {
        let state = self.apt()?;
        let flags =
            TARGET_SETTINGS.map(|(key, value)| format!("-oAcquire::IndexTargets::deb::{TARGET}::{key}={value}"));
        let run = |arguments: [&str; 2]| state.run("apt-get", flags.iter().map(String::as_str).chain(arguments));
        let sources = fs::read_to_string(state.path("sources.list"))?;
        state.write("sources.list", sources.replace("[target=Packages", &format!("[target=Packages,{TARGET}")))?;
        // Its exit code also counts the suites that a server does not have.
        let said = run(["update", "--quiet"])?.stderr;
        let failure = said.lines().find(|line| line.starts_with("E: Failed to fetch") && line.contains("/Contents-"));
        ensure!(failure.is_none(), error!("apt cannot get the Contents index:{}", quote(failure.into_iter()).concat()));
        let lists = run(["indextargets", &format!("Created-By: {TARGET}")])?.stdout()?;
        let lists = Stanza::parse_all(&lists);
        ensure!(!lists.is_empty(), "no repository of {} has a Contents index", self.title);
        Ok(lists)
    }
}

/// A line is a path, which may hold spaces, and then `SECTION/NAME` for each package, with commas between them.
fn scan(mut list: impl BufRead, wanted: &HashMap<&[u8], &ImagePath>, holders: &mut Holders) -> Result<()> {
    // Most lines are in the folder of the one before, so what is wanted of the folders above is looked up once.
    let (mut line, mut folder, mut above) = (Vec::new(), Vec::new(), Vec::new());
    while list.read_until(b'\n', &mut line)? > 0 {
        let text = line.trim_ascii_end();
        let (path, packages) = text.split_at(text.iter().rposition(u8::is_ascii_whitespace).unwrap_or(0));
        let path = path.trim_ascii_end();
        let parent = &path[..path.iter().rposition(|byte| *byte == b'/').map_or(0, |slash| slash + 1)];
        if parent != folder {
            parent.clone_into(&mut folder);
            let ends = (0..parent.len()).filter(|end| parent[*end] == b'/');
            above = ends.filter_map(|end| wanted.get(&parent[..end])).collect();
        }
        for found in above.iter().copied().chain(wanted.get(path)) {
            let packages = String::from_utf8_lossy(packages);
            let names = packages.trim().split(',').filter_map(|package| package.rsplit('/').next());
            holders.entry((*found).clone()).or_default().extend(names.map(str::to_owned));
        }
        line.clear();
    }
    Ok(())
}

#[test]
fn files_and_folders_are_found_by_whole_names() {
    let list = "etc/a b    net/one,non-free/libs/two\netc/a b.old net/three\nusr/x/y/z\tdoc/four\nusr/xy/z doc/five\n";
    let paths = ["etc/a b", "usr/x", "etc/a"].map(|path| ImagePath::parse(path).unwrap());
    let mut holders = Holders::new();
    scan(list.as_bytes(), &paths.iter().map(|path| (path.relative(), path)).collect(), &mut holders).unwrap();
    let names = paths.map(|path| Vec::from_iter(holders.remove(&path).unwrap_or_default()).join(" "));
    assert_eq!(names, ["one two", "four", ""]);
}
