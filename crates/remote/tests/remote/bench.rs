//! A user with an empty home, and an environment of the test's own.

use crate::server::{AUTHORITY, Server, reply};
use base64::prelude::{BASE64_STANDARD, Engine};
use scratchkit_common::Result;
use scratchkit_oci::Digest;
use scratchkit_remote::{Location, Options, Remote, Wanted};
use sha2::{Digest as _, Sha256};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use tempfile::TempDir;

pub const FILE: &str = "the file's content";
pub const MANIFEST: &str = r#"{"schemaVersion":2, "config":{}, "layers":[]}"#;

pub struct Bench {
    home: TempDir,
    variables: BTreeMap<OsString, OsString>,
    pub offline: bool,
}

impl Bench {
    pub fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let variables = BTreeMap::from([("HOME".into(), home.path().into())]);
        // Whatever is not for loopback ends at this proxy, so that a faulty rule cannot reach the network.
        let fence = Server::plain(|_| reply(418, &[], "")).url;
        let bench = Self { home, variables, offline: false }.set("HTTP_PROXY", &fence).set("HTTPS_PROXY", &fence);
        bench.set("SCRATCHKIT_RETRIES", "0")
    }

    pub fn set(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    pub fn login(self, host: &str) -> Self {
        let bench = self.set("SCRATCHKIT_AUTH_HOST", host).set("SCRATCHKIT_AUTH_USER", "me");
        bench.set("SCRATCHKIT_AUTH_PASSWORD", "secret")
    }

    pub fn trusting(self) -> Self {
        self.naming("SCRATCHKIT_CA_CERTIFICATES", "ca.pem").with("ca.pem", &AUTHORITY.pem)
    }

    /// Sets a variable to a path in the home folder.
    pub fn naming(self, variable: &str, name: &str) -> Self {
        let path = self.path(name);
        self.set(variable, path)
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn configured(self, text: &str) -> Self {
        self.with(".config/scratchkit/config.toml", from_windows(text))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn remote(&self) -> Result<Remote> {
        let options = Options { offline: self.offline, vendor: vec![self.path("absent"), self.path("vendor")] };
        Remote::with_environment(options, self.variables.clone())
    }

    pub fn fetch(&self, wanted: Wanted) -> Result<PathBuf> {
        Ok(self.remote()?.fetch(&[wanted], &|_| {})?.remove(0))
    }

    /// Downloads `FILE`, and forgets it.
    pub fn get(&self, url: &str) -> Result<()> {
        let path = self.fetch(wanted(FILE, url))?;
        assert_eq!(fs::read_to_string(&path)?, FILE);
        Ok(fs::remove_file(path)?)
    }

    /// Resolves the tag `1` to `MANIFEST`.
    pub fn resolve(&self, name: &str) -> Result<()> {
        let found = self.remote()?.manifest(&format!("{name}:1").parse()?)?;
        assert_eq!(found, (digest(MANIFEST), MANIFEST.into()));
        Ok(())
    }

    pub fn cached(&self) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.path(".cache")).into_iter().flatten();
        entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.path().to_owned()).collect()
    }
}

pub fn from_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

pub fn digest(content: &str) -> Digest {
    format!("sha256:{}", hex::encode(Sha256::digest(content))).parse().unwrap()
}

pub fn wanted(content: &str, url: &str) -> Wanted {
    let from = vec![Location::Url(url.to_owned())];
    Wanted { name: "tool".to_owned(), digest: digest(content), size: Some(content.len() as u64), from }
}

pub fn basic(pair: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(pair))
}

/// Also checks that a hint comes last, and that the word `secret`, which all credentials have, is not shown.
#[track_caller]
pub fn assert_fails<T>(result: Result<T>, parts: &[&str]) {
    let error = result.err().expect("it should fail");
    let message = format!("{error:#}");
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} in {message}");
    assert!(message.lines().rev().skip(1).all(|line| !line.starts_with("hint: ")), "{message}");
    assert!(!format!("{message}{error:?}{error:#?}").contains("secret"), "{message}");
}
