//! Runs the builder in a scratch folder, and reads its layouts with none of its own code.

use serde_json::Value;
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// No system files and no init: what is left does not depend on the compiler or on data crates.
pub const BARE: &str = "system = { skeleton = false, ca-roots = false }\nruntime.init = false\n";

/// A definition that asks for nothing but the defaults.
pub const DEFAULTS: &str = "[config]";

/// A user's folder, and the builder's TMPDIR.
pub struct Folder(tempfile::TempDir, tempfile::TempDir);

impl Folder {
    pub fn empty() -> Self {
        Self(scratchkit_tests::scratch(), scratchkit_tests::scratch())
    }

    pub fn with(definition: &str) -> Self {
        let folder = Self::empty();
        folder.write("image.toml", definition);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn temporary(&self) -> &Path {
        self.1.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        self.write_with_mode(name, bytes, 0o644)
    }

    pub fn write_with_mode(&self, name: &str, bytes: impl AsRef<[u8]>, mode: u32) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        self
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_scratchkit"));
        command.current_dir(&self.0).args(arguments).env_remove("SOURCE_DATE_EPOCH").env("NO_COLOR", "1");
        command.env("SCRATCHKIT_CACHE", self.path("cache")).env("XDG_CONFIG_HOME", self.path("config"));
        command.env("SCRATCHKIT_RETRIES", "0").env("TMPDIR", self.temporary());
        command
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        succeeded(self.command(arguments).output().unwrap())
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[arguments, &["--json"]].concat())).unwrap()
    }

    #[track_caller]
    pub fn fail(&self, arguments: &[&str]) -> String {
        failed(self.command(arguments).output().unwrap())
    }

    #[track_caller]
    pub fn build(&self) -> Built {
        self.build_with(&[])
    }

    #[track_caller]
    pub fn build_with(&self, flags: &[&str]) -> Built {
        let digest = self.run(&[&["build", "image.toml", "--out", "out"], flags].concat());
        let built = Built::read(&self.path("out"), digest.strip_suffix('\n').unwrap());
        if !String::from_utf8_lossy(&fs::read(self.path("image.toml")).unwrap()).contains("extends") {
            built.assert_layers_agree();
        }
        built
    }

    /// The build must fail with each of `expected` in its message, and leave no output.
    #[track_caller]
    pub fn refuse(&self, expected: &[&str]) {
        assert_mentions(&self.fail(&["build", "image.toml", "--out", "refused"]), expected);
        assert!(!self.path("refused").exists());
    }
}

#[track_caller]
pub fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn failed(output: Output) -> String {
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), output.stdout.as_slice()), (Some(1), &b""[..]), "{stderr}");
    stderr
}

#[track_caller]
pub fn assert_mentions(text: &str, expected: &[&str]) {
    for part in expected {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

pub fn private_key() -> String {
    format!("-----BEGIN {0}-----\n{1}\n-----END {0}-----\n", "PRIVATE KEY", "Ab1+".repeat(16))
}

pub fn sha256(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

#[derive(Debug, PartialEq, Clone)]
pub struct Member {
    /// As in `- 0644 0:0`.
    pub summary: String,
    pub mtime: u64,
    /// The contents, or a link's target.
    pub body: Vec<u8>,
}

pub struct Built {
    pub digest: String,
    pub manifest: Value,
    pub config: Value,
    pub layers: Vec<BTreeMap<String, Member>>,
}

pub fn blob(layout: &Path, digest: &str) -> Vec<u8> {
    let bytes = fs::read(layout.join("blobs").join(digest.replace(':', "/"))).unwrap();
    assert_eq!(sha256(&bytes), digest);
    bytes
}

impl Built {
    /// Recomputes every digest and size, and checks that each layer has all its parent folders.
    pub fn read(layout: &Path, digest: &str) -> Self {
        let described = |descriptor: &Value| {
            let bytes = blob(layout, descriptor["digest"].as_str().unwrap());
            assert_eq!(descriptor["size"], bytes.len());
            bytes
        };
        let manifest: Value = serde_json::from_slice(&blob(layout, digest)).unwrap();
        let config: Value = serde_json::from_slice(&described(&manifest["config"])).unwrap();
        let mut layers = Vec::new();
        for (number, descriptor) in manifest["layers"].as_array().unwrap().iter().enumerate() {
            let (blob, mut tar) = (described(descriptor), Vec::new());
            match descriptor["mediaType"].as_str().unwrap().strip_prefix("application/vnd.oci.image.layer.v1.tar+") {
                Some("gzip") => flate2::read::GzDecoder::new(&blob[..]).read_to_end(&mut tar),
                Some("zstd") => zstd::Decoder::new(&blob[..]).unwrap().single_frame().read_to_end(&mut tar),
                _ => panic!("{descriptor} is no layer"),
            }
            .unwrap();
            assert_eq!(config["rootfs"]["diff_ids"][number], sha256(&tar));
            assert!(config["history"][number]["created_by"].is_string());
            layers.push(members(&tar));
        }
        Self { digest: digest.to_owned(), manifest, config, layers }
    }

    /// Only a variant's layers may cover what is below them.
    pub fn assert_layers_agree(&self) {
        for (path, member) in self.layers.iter().flatten() {
            assert_eq!(self.get(path), member, "{path} differs between layers");
        }
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> &Member {
        self.layers
            .iter()
            .rev()
            .find_map(|layer| layer.get(path))
            .unwrap_or_else(|| panic!("{path} is not in the image"))
    }

    #[track_caller]
    pub fn text(&self, path: &str) -> &str {
        str::from_utf8(&self.get(path).body).unwrap()
    }

    pub fn has(&self, path: &str) -> bool {
        self.layers.iter().any(|layer| layer.contains_key(path))
    }

    pub fn top_paths(&self) -> Vec<&str> {
        self.layers.last().unwrap().keys().map(String::as_str).collect()
    }

    pub fn layer_digests(&self) -> Vec<&Value> {
        self.manifest["layers"].as_array().unwrap().iter().map(|layer| &layer["digest"]).collect()
    }
}

fn members(tar: &[u8]) -> BTreeMap<String, Member> {
    let mut members = BTreeMap::new();
    for entry in tar::Archive::new(tar).entries().unwrap() {
        let mut entry = entry.unwrap();
        let path = format!("/{}", String::from_utf8_lossy(&entry.path_bytes()).trim_end_matches('/'));
        let parent = path.rsplit_once('/').unwrap().0;
        assert!(parent.is_empty() || members.contains_key(parent), "{path} comes before its folder");
        let mut body = entry.link_name_bytes().unwrap_or_default().into_owned();
        entry.read_to_end(&mut body).unwrap();
        let header = entry.header();
        let kind = match header.entry_type() {
            tar::EntryType::Directory => 'd',
            tar::EntryType::Symlink => 'l',
            tar::EntryType::Link => 'h',
            _ => '-',
        };
        let summary =
            format!("{kind} {:04o} {}:{}", header.mode().unwrap(), header.uid().unwrap(), header.gid().unwrap());
        assert!(members.insert(path, Member { summary, mtime: header.mtime().unwrap(), body }).is_none());
    }
    members
}

/// A minimal 64-bit program for the ELF machine number, which asks for `loader` if there is one.
pub fn elf(machine: u16, loader: Option<&str>) -> Vec<u8> {
    let name = loader.map(|loader| format!("{loader}\0")).unwrap_or_default();
    let mut file = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x02\0".to_vec();
    file.extend(machine.to_le_bytes().into_iter().chain(1_u32.to_le_bytes()));
    file.extend([0x1000_u64, 64, 0].into_iter().flat_map(u64::to_le_bytes));
    file.extend([0_u16, 0, 64, 56, 1, 64, 0, 0].into_iter().flat_map(u16::to_le_bytes));
    let (kind, size) = (if loader.is_some() { 3 } else { 1 }, name.len() as u64);
    file.extend([kind, 120, 0, 0, size, size, 1].into_iter().flat_map(u64::to_le_bytes));
    [file, name.into_bytes()].concat()
}

pub const X86_64: u16 = 62;
pub const AARCH64: u16 = 183;
pub const THIS_MACHINE: u16 = if cfg!(target_arch = "aarch64") { AARCH64 } else { X86_64 };

/// A tar archive of lines such as `- 0644 name text`, `d 0755 name`, `l 0777 name target` and `h 0644 name target`.
/// Every member belongs to 1000:1000 and has a time of its own.
pub fn tar_of(lines: &[&str]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for line in lines {
        let [kind, mode, name, text] = *[line.splitn(4, ' ').collect(), vec![""]].concat().first_chunk().unwrap();
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::new(b"05126"["-dhlp".find(kind).unwrap()]));
        header.set_mode(u32::from_str_radix(mode, 8).unwrap());
        header.set_uid(1000);
        header.set_gid(1000);
        header.set_mtime(1_700_000_000);
        let body = if kind == "-" { text } else { "" };
        header.set_size(body.len() as u64);
        header.set_link_name_literal(if kind == "-" { "" } else { text }).unwrap();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_cksum();
        builder.append(&header, body.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}
