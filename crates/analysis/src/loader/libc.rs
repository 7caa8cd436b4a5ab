//! What is built into a loader: whose rules it follows, and where it looks by default.

use super::files;
use scratchkit_oci::Platform;
use scratchkit_tree::{Content, Tree};

/// glibc's loader has about 0.2 MiB, and a few times as much before it is stripped.
const MAX_LOADER: u64 = 4 << 20;
const MAX_PATH_FILE: u64 = 64 << 10;
/// The mark of a library for glibc that says nothing of its architecture.
const PLAIN_CACHE_ID: u32 = 3;

pub(crate) struct Libc {
    pub(crate) is_musl: bool,
    pub(crate) folders: Vec<String>,
    /// musl's list of folders, where there is one.
    pub(crate) path_file: Option<String>,
}

/// The folders that are compiled into a loader.
#[derive(Clone)]
struct BuiltIn(Vec<String>);

pub(crate) struct Names {
    pub(crate) glibc_loader: &'static str,
    pub(crate) musl: &'static str,
    multiarch: &'static str,
    /// `$PLATFORM`, where one value fits the architecture's baseline.
    pub(crate) platform: Option<&'static str>,
    /// What marks this architecture's entries in ld.so.cache.
    pub(crate) cache_id: u32,
}

pub(crate) fn names(platform: Platform) -> Names {
    let (glibc_loader, musl, multiarch, platform, cache_id) = match platform {
        Platform::Amd64 | Platform::Amd64V2 | Platform::Amd64V3 | Platform::Amd64V4 => {
            ("/lib64/ld-linux-x86-64.so.2", "x86_64", "x86_64-linux-gnu", Some("x86_64"), 0x303)
        }
        Platform::Arm64 => ("/lib/ld-linux-aarch64.so.1", "aarch64", "aarch64-linux-gnu", Some("aarch64"), 0xa03),
        Platform::ArmV7 => ("/lib/ld-linux-armhf.so.3", "armhf", "arm-linux-gnueabihf", Some("v7l"), 0x903),
        Platform::Ppc64le => ("/lib64/ld64.so.2", "powerpc64le", "powerpc64le-linux-gnu", None, 0x503),
        Platform::Riscv64 => ("/lib/ld-linux-riscv64-lp64d.so.1", "riscv64", "riscv64-linux-gnu", None, 0x1003),
        Platform::S390x => ("/lib/ld64.so.1", "s390x", "s390x-linux-gnu", None, 0x403),
        Platform::I386 => ("/lib/ld-linux.so.2", "i386", "i386-linux-gnu", Some("i686"), PLAIN_CACHE_ID),
        // These come with either way of passing floating-point numbers, and both loaders take the plain mark.
        Platform::ArmV6 => ("/lib/ld-linux.so.3", "armhf", "arm-linux-gnueabi", Some("v6l"), PLAIN_CACHE_ID),
        Platform::ArmV5 => ("/lib/ld-linux.so.3", "arm", "arm-linux-gnueabi", Some("v5l"), PLAIN_CACHE_ID),
        Platform::Loong64 => {
            ("/lib64/ld-linux-loongarch-lp64d.so.1", "loongarch64", "loongarch64-linux-gnu", None, 0x1203)
        }
        Platform::Mips => ("/lib/ld.so.1", "mips", "mips-linux-gnu", None, PLAIN_CACHE_ID),
        Platform::Mipsle => ("/lib/ld.so.1", "mipsel", "mipsel-linux-gnu", None, PLAIN_CACHE_ID),
        Platform::Mips64 => ("/lib64/ld.so.1", "mips64", "mips64-linux-gnuabi64", None, 0x703),
        Platform::Mips64le => ("/lib64/ld.so.1", "mips64el", "mips64el-linux-gnuabi64", None, 0x703),
        Platform::Ppc64 => ("/lib64/ld64.so.1", "powerpc64", "powerpc64-linux-gnu", None, 0x503),
    };
    Names { glibc_loader, musl, multiarch, platform, cache_id }
}

impl Libc {
    /// `loader` is the path that a program names, and `file` what is there.
    pub(crate) fn of(tree: &Tree, platform: Platform, loader: &str, file: Option<&Content>) -> Self {
        let names = names(platform);
        if loader.rsplit('/').next().is_some_and(|name| name.starts_with("ld-musl-")) {
            let prefix = loader.rsplitn(3, '/').nth(2).unwrap_or_default();
            let path_file = format!("{prefix}/etc/ld-musl-{}.path", names.musl);
            let listed = files::text_of(tree, &path_file, MAX_PATH_FILE);
            let list = listed.as_deref().unwrap_or("/lib:/usr/local/lib:/usr/lib");
            let folders = list.split([':', '\n']).filter(|folder| !folder.is_empty()).map(str::to_owned).collect();
            return Self { is_musl: true, folders, path_file: listed.map(|_| path_file) };
        }
        let read = |file: &Content| file.derived(|| file.head(MAX_LOADER).map(|bytes| BuiltIn(built_in(&bytes)))).ok();
        let mut folders = file.and_then(read).map_or_else(Vec::new, |BuiltIn(folders)| folders);
        if folders.is_empty() {
            let below = [format!("/lib/{}", names.multiarch), "/lib64".to_owned(), "/lib".to_owned()];
            folders.extend(below.into_iter().flat_map(|folder| [folder.clone(), format!("/usr{folder}")]));
        }
        Self { is_musl: false, folders, path_file: None }
    }

    /// `$LIB`, such as `lib/x86_64-linux-gnu` on Debian and `lib64` on Fedora.
    pub(crate) fn lib(&self) -> &str {
        self.folders.first().map_or("lib", |first| first.find("/lib").map_or(first, |start| &first[start + 1..]))
    }

    /// musl's loader is also its C library, under several names.
    pub(crate) fn is_loader(&self, name: &str) -> bool {
        let stem = name.strip_prefix("lib").and_then(|rest| rest.split_once('.')).map(|(stem, _)| stem);
        self.is_musl && matches!(stem, Some("c" | "pthread" | "rt" | "m" | "dl" | "util" | "xnet"))
    }
}

/// Each distribution compiles its own folders into glibc's loader, as one run of strings that end in a slash.
fn built_in(loader: &[u8]) -> Vec<String> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/_-.+".contains(byte);
    let folder = |piece: &[u8]| {
        let piece = piece.strip_suffix(b"/")?;
        // Other data may stand right before the first.
        let text = str::from_utf8(piece.rsplit(|byte| !is_plain(byte)).next()?).ok()?;
        Some(text[text.find('/')?..].to_owned()).filter(|path| path.contains("/lib"))
    };
    loader.split(|byte| *byte == 0).map(folder).skip_while(Option::is_none).map_while(|it| it).take(16).collect()
}
