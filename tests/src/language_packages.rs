//! Real packages, as pip and npm install them.

use crate::cache::kept_folder;
use crate::{Succeed, required};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

/// setuptools has vendored packages and eggs, and tabula-py a shaded jar from Maven.
const PYTHON: [&str; 5] =
    ["flask==3.0.3", "requests==2.32.3", "ruamel.yaml==0.18.6", "setuptools==75.1.0", "tabula-py==2.9.3"];
/// None has dependencies, which could change. preact has inner `package.json`s, and the last two have `licenses`.
const NPM: [&str; 4] = ["@babel/compat-data@7.25.4", "preact@10.24.0", "async@0.2.10", "exit@0.1.2"];

/// A folder with `python` and `node`, which no test may change. It stays in the cache until the lists change.
pub fn language_packages() -> PathBuf {
    let mut key = DefaultHasher::new();
    (PYTHON, NPM).hash(&mut key);
    let (cache, lock) = kept_folder("language-packages");
    let folder = cache.join(format!("{:016x}", key.finish()));
    lock.lock().unwrap();
    if !folder.exists() {
        fs::remove_dir_all(&cache).unwrap();
        let staging = cache.join("staging");
        fs::create_dir_all(staging.join("node")).unwrap();
        fs::write(staging.join("node/package.json"), r#"{"name":"app","version":"1.0.0"}"#).unwrap();
        let mut pip = std::process::Command::new("/opt/scratchkit-python/bin/pip");
        pip.args("install --no-deps --no-compile --only-binary :all: --target python".split(' '));
        pip.args(PYTHON).current_dir(&staging).succeed();
        let mut npm = required("npm", "npm");
        npm.args(["install", "--ignore-scripts", "--no-audit"]).args(NPM).current_dir(staging.join("node")).succeed();
        fs::rename(staging, &folder).unwrap();
    }
    folder
}
