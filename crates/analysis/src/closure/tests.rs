use super::*;
use crate::{CACHE_PATH, loader_cache};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scratchkit_oci::RunConfig;
use scratchkit_tree::{AddEntry, Content, Entry, OnConflict, Origin, Provider};

const NEEDED: u64 = 1;
const RPATH: u64 = 15;
const RUNPATH: u64 = 29;
const GLIBC: &str = "/lib/ld.so";
const MUSL: &str = "/lib/ld-musl-x86_64.so.1";

/// A shared object of the platform's class and byte order, with no sections. Each tag has a string.
fn elf(platform: Platform, loader: Option<&str>, tags: &[(u64, &str)]) -> Vec<u8> {
    let machine = [62, 183, 40, 21, 243, 22, 3, 40, 40, 62, 62, 62, 258, 8, 8, 8, 8, 21][platform as usize];
    let (word, is_big) =
        (if ["arm", "x86", "mips"].contains(&platform.rust_arch()) { 4 } else { 8 }, platform.is_big_endian());
    let pack = |fields: &[(u64, usize)]| -> Vec<u8> {
        let field = |&(value, size): &(u64, usize)| {
            if is_big { value.to_be_bytes()[8 - size..].to_vec() } else { value.to_le_bytes()[..size].to_vec() }
        };
        fields.iter().flat_map(field).collect()
    };
    let (base, strings_at, name) = (0x1_0000, 1024, format!("{}\0", loader.unwrap_or_default()));
    let (mut strings, mut dynamic) = (name.clone(), pack(&[(5, word), (base + strings_at, word)]));
    for (tag, text) in tags {
        dynamic.extend(pack(&[(*tag, word), (strings.len() as u64, word)]));
        strings.extend([text, "\0"]);
    }
    let segment = |kind: u64, offset: u64, size: usize| {
        let middle = pack(&[offset, base + offset, 0, size as u64, size as u64].map(|value| (value, word)));
        [pack(&[(kind, 4), (0, word - 4)]), middle, vec![0; 8]].concat()
    };
    let segments = [
        segment(1, 0, 1024 + strings.len()),
        segment(2, 256, dynamic.len()),
        segment(if loader.is_some() { 3 } else { 0 }, strings_at, name.len()),
    ];
    let mut file = [&b"\x7fELF"[..], &[word as u8 / 4, 1 + u8::from(is_big), 1], &[0; 9]].concat();
    let header = 40 + 3 * word as u64;
    file.extend(pack(&[(3, 2), (machine, 2), (1, 4), (base, word), (header, word), (0, word), (0, 4), (header, 2)]));
    file.extend(pack(&[(segments[0].len() as u64, 2), (3, 2), (0, 6)]).into_iter().chain(segments.concat()));
    for (offset, part) in [(256, dynamic), (1024, strings.into_bytes())] {
        file.resize(offset, 0);
        file.extend(part);
    }
    file
}

#[derive(Default)]
struct Root(Tree);

impl Root {
    fn put(&mut self, path: &str, entry: Entry) -> &mut Self {
        self.0.insert(&path.parse().unwrap(), entry, OnConflict::Replace).unwrap();
        self
    }

    fn file(&mut self, path: &str, bytes: impl Into<Vec<u8>>) -> &mut Self {
        self.put(path, Entry::file(Content::memory(bytes.into()), 0o755, &Origin::named("")))
    }

    fn link(&mut self, path: &str, target: &str) -> &mut Self {
        self.put(path, Entry::symlink(target, &Origin::named("")))
    }

    fn library(&mut self, path: &str, tags: &[(u64, &str)]) -> &mut Self {
        self.file(path, elf(Platform::Amd64, None, tags))
    }

    fn app(loader: &str, tags: &[(u64, &str)]) -> Self {
        let mut root = Self::default();
        root.file("/bin/app", elf(Platform::Amd64, Some(loader), tags)).library(loader, &[]);
        root
    }

    fn add_loader_cache(&mut self, platform: Platform) {
        if let Some(bytes) = loader_cache(&self.0, platform, &RunConfig::default(), &[]) {
            self.file(CACHE_PATH, bytes);
        }
    }

    fn closure(&self, platform: Platform, library_path: Option<&str>) -> Closure {
        self.closure_with(
            platform,
            &Variables { library_path: library_path.map(str::to_owned), ..Variables::default() },
        )
    }

    fn closure_with(&self, platform: Platform, variables: &Variables) -> Closure {
        of(&self.0, platform, &["/bin/app".parse().unwrap()], &[], variables).unwrap()
    }

    /// The paths that `libx.so` is taken from.
    fn x(&self, library_path: Option<&str>) -> String {
        let paths = self.closure(Platform::Amd64, library_path).paths;
        paths.iter().filter(|path| path.name() == Some(b"libx.so")).map(ToString::to_string).collect()
    }
}

#[test]
fn each_loader_searches_in_its_own_order() {
    // The loader, the program's list, the list of the library between, LD_LIBRARY_PATH, and the winner.
    let cases = [
        (GLIBC, (RPATH, "/a"), None, Some("/env"), "/a"),
        (GLIBC, (RPATH, "/a"), Some((RPATH, "/b")), None, "/b"),
        (GLIBC, (RPATH, "/a"), Some((RUNPATH, "/nowhere")), None, "/lib"),
        (GLIBC, (RUNPATH, "/a"), None, None, "/lib"),
        (GLIBC, (RUNPATH, "/a"), Some((RUNPATH, "/b")), Some("/nowhere;/env"), "/env"),
        (GLIBC, (RPATH, "/p/$PLATFORM"), None, None, "/p/x86_64"),
        (GLIBC, (RPATH, "/p/${LIB}"), None, None, "/p/lib/x86_64-linux-gnu"),
        (MUSL, (RPATH, "/a"), None, Some("/env"), "/env"),
        (MUSL, (RUNPATH, "$ORIGIN/../a"), Some((RUNPATH, "/nowhere")), None, "/a"),
        (MUSL, (RPATH, "/a:$LIB"), None, None, "/lib"),
    ];
    for (loader, list, inner, library_path, winner) in cases {
        let mut root = Root::app(loader, &[list, (NEEDED, "libmiddle.so")]);
        root.library("/lib/libmiddle.so", &Vec::from_iter(inner.into_iter().chain([(NEEDED, "libx.so")])));
        for folder in ["/a", "/b", "/env", "/lib", "/p/x86_64", "/p/lib/x86_64-linux-gnu"] {
            root.library(&format!("{folder}/libx.so"), &[]);
        }
        assert_eq!(root.x(library_path), format!("{winner}/libx.so"), "{loader} {list:?} {inner:?}");
    }
}

#[test]
fn default_folders_are_those_of_the_loader_in_the_tree() {
    let mut root = Root::app(GLIBC, &[(NEEDED, "libx.so")]);
    root.library("/lib/libx.so", &[]).library("/usr/lib64/libx.so", &[]);
    root.file(GLIBC, [elf(Platform::Amd64, None, &[]), b"/lib64/\0/usr/lib64/\0".to_vec()].concat());
    assert_eq!(root.x(None), "/usr/lib64/libx.so");

    let mut root = Root::app(MUSL, &[(NEEDED, "libx.so"), (NEEDED, "libc.musl-x86_64.so.1")]);
    root.library("/lib/libx.so", &[]).library("/b/libx.so", &[]).file("/etc/ld-musl-x86_64.path", "/a\n/b:/lib\n");
    let closure = root.closure(Platform::Amd64, None);
    assert_eq!(format!("{:?}", closure.paths), format!("{{/b/libx.so, /bin/app, /etc/ld-musl-x86_64.path, {MUSL}}}"));
    assert!(closure.missing.is_empty());
}

#[test]
fn scripts_bring_their_interpreters_and_circles_end() {
    let mut root = Root::default();
    root.link("/bin/app", "script").file("/bin/script", "#!/usr/bin/env -S A=1 py -u\n").file("/usr/bin/other", "#!/x");
    root.library("/bin/env", &[]).link("/usr/local/bin/py", "/opt/py").file("/opt/py", "#!/bin/app");
    let paths = root.closure(Platform::Amd64, None).paths;
    assert_eq!(format!("{paths:?}"), "{/bin/app, /bin/env, /bin/script, /opt/py, /usr/local/bin/py}");
}

#[test]
fn env_finds_the_interpreter_by_the_path_that_it_has() {
    let cases = [
        ("py", None, "/usr/bin/py"),
        ("py", Some("/nowhere:/a:/usr/bin"), "/a/py"),
        ("-S PATH=/b py", Some("/a"), "/b/py"),
        ("-S PATH=/nowhere:${PATH} py", Some("/a"), "/a/py"),
        ("-S -i py", Some("/a"), "/usr/bin/py"),
    ];
    for (arguments, path, winner) in cases {
        let mut root = Root::default();
        root.file("/bin/app", format!("#!/usr/bin/env {arguments}\n"));
        root.library("/usr/bin/py", &[]).library("/a/py", &[]).library("/b/py", &[]);
        let variables = Variables { path: path.map(str::to_owned), ..Variables::default() };
        let paths = root.closure_with(Platform::Amd64, &variables).paths;
        assert_eq!(paths, BTreeSet::from(["/bin/app", winner].map(|path| path.parse().unwrap())), "{arguments}");
    }
}

#[test]
#[cfg(target_env = "gnu")]
fn imports_are_what_a_file_takes_from_others() {
    let path = std::env::current_exe().unwrap();
    let imports = crate::imported_symbols(&Content::host(path.clone(), &path.metadata().unwrap()), |_| true).unwrap();
    assert!(["malloc", "__libc_start_main", "pthread_create"].iter().all(|name| imports.contains(*name)));
    assert!(!imports.contains("main") && !imports.contains("iconv_open") && !imports.contains(""));
    for other in [b"#!/bin/sh".to_vec(), elf(Platform::S390x, None, &[(NEEDED, "libx.so")])] {
        assert_eq!(crate::imported_symbols(&Content::memory(other), |_| true).unwrap(), BTreeSet::new());
    }
}

#[test]
fn only_glibc_from_debians_packages_gets_a_cache_that_no_library_needs() {
    for source in ["deb", "path"] {
        let [place, subject, layer] = Default::default();
        let entry =
            AddEntry { number: 0, place, source: source.to_owned(), subject, layer, is_local: false, top: None };
        let libc = Content::memory(elf(Platform::Amd64, None, &[]));
        let mut root = Root::app(GLIBC, &[(NEEDED, "libc.so.6")]);
        root.put("/usr/lib/libc.so.6", Entry::file(libc, 0o755, &Origin::new(Provider::Add(entry))));
        root.add_loader_cache(Platform::Amd64);
        assert_eq!(Loader::of_image(&root.0, Platform::Amd64).cache().contains_key("libc.so.6"), source == "deb");
    }
}

/// Where a library lies, whether behind a link, and which others it needs.
type Library = (usize, bool, Vec<usize>);
/// A default folder, one that ld.so.conf names, one on the program's RPATH, and one that nothing leads to.
const FOLDERS: [&str; 4] = ["/usr/lib", "/opt/conf", "/opt/rpath", "/opt/lost"];

fn system(platform: Platform, libraries: &[Library], wanted: &[usize]) -> Root {
    let names: Vec<String> = (0..8).map(|number| format!("lib{}.so", number * 3)).collect();
    let needs = |numbers: &[usize]| Vec::from_iter(numbers.iter().map(|number| (NEEDED, &*names[*number])));
    let mut root = Root::default();
    let tags = [needs(wanted), vec![(RPATH, "/foreign:$ORIGIN/rpath")]].concat();
    root.link("/bin/app", "/opt/app").file("/opt/app", elf(platform, Some(GLIBC), &tags));
    root.file(GLIBC, elf(platform, None, &[])).file("/etc/ld.so.conf", "include ld.so.conf d/*.conf # more\r\n");
    root.file("/etc/d/a.conf", "/opt/conf/\n").file("/etc/d/b.txt", "/opt/lost");
    let other = if platform.family() == Platform::Amd64 { Platform::ArmV7 } else { Platform::Amd64 };
    for (name, (folder, is_linked, needed)) in names.iter().zip(libraries) {
        let path = format!("{}/{name}", FOLDERS[*folder]);
        let real = if *is_linked { format!("/store/{name}.1") } else { path.clone() };
        root.link(&path, &real).file(&real, elf(platform, None, &needs(needed)));
        root.file(&format!("/foreign/{name}"), elf(other, None, &[]));
    }
    root
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_closure_is_what_is_reachable_and_an_image_of_it_loads(
        platform in prop::sample::select(&Platform::ALL[..]),
        libraries in prop::collection::vec((0..4_usize, any::<bool>(), prop::collection::vec(0..8_usize, 0..3)), 8),
        wanted in prop::collection::vec(0..8_usize, 0..4),
    ) {
        let mut expected = BTreeSet::from(["/bin/app", "/opt/app", GLIBC].map(str::to_owned));
        let (mut lost, mut waiting) = (BTreeSet::new(), wanted.clone());
        while let Some(number) = waiting.pop() {
            let (name, (folder, is_linked, needed)) = (format!("lib{}.so", number * 3), &libraries[number]);
            if *folder == 3 {
                lost.insert(name);
            } else if expected.insert(format!("{}/{name}", FOLDERS[*folder])) {
                expected.extend(is_linked.then(|| format!("/store/{name}.1")));
                expected.extend(["/etc/ld.so.conf", "/etc/d/a.conf"].map(str::to_owned).into_iter().filter(|_| *folder == 1));
                waiting.extend(needed);
            }
        }
        let source = system(platform, &libraries, &wanted);
        let closure = source.closure(platform, None);
        prop_assert_eq!(&BTreeSet::from_iter(closure.paths.iter().map(ToString::to_string)), &expected);
        prop_assert_eq!(&BTreeSet::from_iter(closure.missing.into_iter().map(|it| it.name)), &lost);

        let mut image = Root::default();
        for path in &closure.paths {
            image.put(&path.to_string(), source.0.get(path).unwrap().clone());
        }
        image.add_loader_cache(platform);
        prop_assert_eq!(image.0.resolve(CACHE_PATH).is_ok(), expected.contains("/etc/ld.so.conf"));
        let mut unloaded = BTreeSet::new();
        each_process(&Loader::of_image(&image.0, platform), &["/opt/app".parse().unwrap()], &Variables::default(), |process| {
            unloaded.extend(process.faults.drain(..).map(|fault| fault.name));
        });
        prop_assert_eq!(unloaded, lost);
    }

    #[test]
    fn damaged_files_never_lead_outside_the_tree(
        platform in prop::sample::select(&Platform::ALL[..]),
        damage in prop::collection::vec((0..400_usize, prop::sample::select(&[0, 1, 0x7f, 0xfe, 0xff][..])), 1..6),
    ) {
        let mut root = system(platform, &vec![(1, true, vec![1, 2]); 8], &[0]);
        root.add_loader_cache(platform);
        // The last two are DT_VERDEF and DT_VERNEED, which then point at anything.
        let tags = [(NEEDED, "lib3.so"), (0x6fff_fffc, ""), (0x6fff_fffe, "")];
        let cached = root.0.resolve(CACHE_PATH).unwrap().entry.content().unwrap().head(4096).unwrap();
        for (path, mut bytes) in [("/store/lib0.so.1", elf(platform, None, &tags[..damage.len().min(3)])), (CACHE_PATH, cached)] {
            damage.iter().for_each(|(at, byte)| bytes[*at] = *byte);
            root.file(path, bytes);
        }
        let paths = root.closure(platform, None).paths;
        prop_assert!(paths.len() >= 3 && paths.iter().all(|path| root.0.get(path).is_some()));
    }
}
