//! Real installations: one root from mmdebstrap, and for each package the layer that apt and dpkg put over it.

use super::namespaces::Namespaces;
use super::{fingerprint, lock, remove_folder, write_with_mode};
use crate::tools::{Run, find};
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

const SUITE: &str = "trixie";
pub const PATH: &str = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// Gives the root what a built image has by default, which is the user `nonroot` and a trust store. The store also gets
/// a CA whose certificate for localhost the rows' servers use.
const CUSTOMIZE: &str = r#"
    mkdir tls "$1/work"
    key='-newkey rsa:2048 -nodes -days 3650'
    openssl req -x509 $key -keyout ca.key -out tls/ca.crt -subj /CN=Survey -addext keyUsage=keyCertSign
    openssl req -x509 $key -keyout tls/tls.key -out tls/tls.crt -subj /CN=localhost -CAkey ca.key -CA tls/ca.crt \
        -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost,IP:127.0.0.1
    rm ca.key
    cp tls/ca.crt "$1/usr/local/share/ca-certificates/survey.crt"
    printf '127.0.0.1 localhost survey\n' >"$1/etc/hosts"
    echo force-unsafe-io >"$1/etc/dpkg/dpkg.cfg.d/unsafe-io"
    echo nonroot:x:65532:65532::/home/nonroot:/usr/sbin/nologin >>"$1/etc/passwd"
    echo nonroot:x:65532: >>"$1/etc/group"
    install -d -o 65532 -g 65532 "$1/home/nonroot"
    chroot "$1" update-ca-certificates"#;

pub struct Debian {
    /// Holds everything that depends on today's package lists.
    pub folder: PathBuf,
    downloads: PathBuf,
}

impl Debian {
    /// Makes the root, unless `cache` has one from the same package lists.
    pub fn prepare(cache: &Path) -> Result<Self> {
        let sources = sources()?;
        let releases = sources.iter().map(|(url, suite)| release_file(url, suite)).collect::<Result<Vec<_>>>()?;
        let all = cache.join("debian");
        let this = Self { folder: all.join(fingerprint(&(releases, CUSTOMIZE))), downloads: cache.join("apt") };
        if this.folder.exists() {
            return Ok(this);
        }
        let _lock = lock(&cache.join("install.lock"))?;
        if !this.folder.exists() {
            eprintln!("making a Debian root with mmdebstrap");
            remove_folder(&all)?;
            let staging = all.join("staging");
            fs::create_dir_all(&staging)?;
            // It mounts /proc and /dev inside the new system, and those mounts must not outlive it.
            let mut bootstrap = Command::new(find("unshare")?);
            bootstrap.current_dir(&staging).arg("--mount").arg(find("mmdebstrap")?);
            bootstrap.args(["--variant=apt", "--include=ca-certificates", "--skip=cleanup/apt/lists"]);
            bootstrap.arg(format!("--customize-hook=set -e{CUSTOMIZE}")).args([SUITE, "base"]);
            bootstrap.args(sources.iter().map(|(url, suite)| format!("deb {url} {suite} main")));
            run_logged(&mut bootstrap, &staging.join("mmdebstrap.log"))?;
            // No package may start a daemon. mmdebstrap would remove this file if a hook wrote it.
            write_with_mode(&staging.join("base/usr/sbin/policy-rc.d"), b"#!/bin/sh\nexit 101\n", 0o755)?;
            fs::rename(staging, &this.folder)?;
        }
        Ok(this)
    }

    pub fn base(&self) -> PathBuf {
        self.folder.join("base")
    }

    /// `ca.crt`, which the root trusts, and `tls.crt` with `tls.key` for localhost.
    pub fn certificates(&self) -> PathBuf {
        self.folder.join("tls")
    }

    /// The layers of a system on which `package` is installed, the highest first.
    pub fn install(&self, package: &str) -> Result<[PathBuf; 2]> {
        let folder = self.folder.join("installed").join(package);
        let layers = [folder.join("upper"), self.base()];
        if folder.exists() {
            return Ok(layers);
        }
        let _lock = lock(&self.downloads.with_file_name("install.lock"))?;
        if !folder.exists() {
            eprintln!("installing {package}");
            let staging = folder.with_file_name(".staging");
            remove_folder(&staging)?;
            fs::create_dir_all(&staging)?;
            self.download(package, &staging.join("download.log"))?;
            self.run_apt(package, &staging)?;
            fs::rename(staging, &folder)?;
        }
        Ok(layers)
    }

    /// The machine's apt downloads, since it knows the way to the mirror, and the installation then needs no network.
    fn download(&self, package: &str, log: &Path) -> Result<()> {
        fs::create_dir_all(self.downloads.join("archives/partial"))?;
        let base = self.base();
        let mut apt = Command::new(find("apt-get")?);
        for (key, path) in [
            ("State", base.join("var/lib/apt")),
            ("State::status", base.join("var/lib/dpkg/status")),
            ("Etc::SourceList", base.join("etc/apt/sources.list")),
            ("Etc::SourceParts", base.join("etc/apt/sources.list.d")),
            ("Etc::PreferencesParts", base.join("etc/apt/preferences.d")),
            ("Cache", self.downloads.clone()),
            ("Cache::pkgcache", "pkgcache.bin".into()),
        ] {
            apt.arg(format!("-oDir::{key}={}", path.display()));
        }
        run_logged(apt.args(["install", "--download-only", "--yes", "--no-install-recommends", package]), log)
    }

    fn run_apt(&self, package: &str, folder: &Path) -> Result<()> {
        let namespaces = Namespaces::start()?;
        let env = [PATH.into(), "DEBIAN_FRONTEND=noninteractive".into()];
        let root = namespaces.mount(folder, &[self.base()], &self.downloads.join("archives"), &env)?;
        let mut apt = namespaces.command(&root, "root", &[])?.context("the Debian root has no account root")?;
        apt.args([
            "apt-get",
            "-oDir::Cache::archives=/work",
            "-oDir::Cache::srcpkgcache=/work/lists.bin",
            "-oDir::Cache::pkgcache=",
        ]);
        run_logged(apt.args(["install", "--yes", "--no-install-recommends", package]), &folder.join("install.log"))
    }
}

/// The URL and suite of each repository that the builder uses by default.
fn sources() -> Result<[(String, String); 3]> {
    let mirror = |label: &str| -> Result<String> {
        let urls = Command::new(find("apt-get")?).args(["indextargets", "--format", "$(REPO_URI)", label]).read()?;
        let url =
            urls.lines().next().with_context(|| format!("apt has no list with `{label}`: run `apt-get update`"))?;
        Ok(url.trim_end_matches('/').into())
    };
    let main = mirror("Label: Debian")?;
    Ok([
        (main.clone(), SUITE.into()),
        (main, format!("{SUITE}-updates")),
        (mirror("Label: Debian-Security")?, format!("{SUITE}-security")),
    ])
}

/// The digests of a suite's package lists. The rest of its release file changes even when no package does.
fn release_file(url: &str, suite: &str) -> Result<Vec<String>> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("InRelease");
    let mut download = Command::new("/usr/lib/apt/apt-helper");
    download.args(["-oAPT::Sandbox::User=root", "download-file", &format!("{url}/dists/{suite}/InRelease")]);
    download.arg(&file).read()?;
    Ok(fs::read_to_string(file)?.lines().filter(|line| line.ends_with("/Packages")).map(String::from).collect())
}

fn run_logged(command: &mut Command, log: &Path) -> Result<()> {
    let file = File::create(log)?;
    let status = command.stdin(File::open("/dev/null")?).stdout(file.try_clone()?).stderr(file).status()?;
    ensure!(status.success(), "a step of the real installation failed ({status}): see {}", log.display());
    Ok(())
}
