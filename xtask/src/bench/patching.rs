//! 200 applications on `builtin:python`, rebuilt in one call after an update of OpenSSL.

use super::Bench;
use super::measure::{cost_of, in_turns};
use super::sharing::{builder, locked, older_openssl, project, replace_files};
use super::table::Row;
use crate::tools::Run;
use anyhow::{Result, ensure};
use std::fs;
use std::path::Path;

const APPLICATIONS: usize = 200;
const LIMIT_MS: f64 = 10_000.0;
const DEFINITION: &str = "extends = 'builtin:python'
config.entrypoint = ['python3', '/app/main.py']
add = [{ path = 'main.py', to = '/app/main.py' }]";

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let (older, newer) = (locked(bench, "older", DEFINITION)?, locked(bench, "newer", DEFINITION)?);
    ensure!(replace_files(&older.join("image.lock"), &older_openssl(bench)?.1)?, "Python's image has no OpenSSL");
    let vendor = bench.scratch.join("vendor");
    for folder in [&older, &newer] {
        builder(bench, folder).args(["vendor", "--out"]).arg(&vendor).read()?;
    }
    let mut folders = Vec::new();
    for number in 0..APPLICATIONS {
        folders.push(project(bench, &format!("app{number}"), DEFINITION)?);
        fs::write(folders[number].join("main.py"), format!("import ssl\nprint({number}, ssl.OPENSSL_VERSION)\n"))?;
    }

    let build = |locked_as: &Path, state: &Path| {
        for folder in &folders {
            fs::copy(locked_as.join("image.lock"), folder.join("image.lock"))?;
        }
        let (mut command, _) = bench.build_command(&folders[0], state);
        cost_of(command.args(&folders[1..]).args(["--locked", "--offline", "--vendor"]).arg(&vendor))
    };
    let [update] = in_turns(
        bench.runs,
        [&mut || {
            let state = tempfile::tempdir_in(bench.scratch)?;
            build(&older, state.path()).and_then(|_| build(&newer, state.path()))
        }],
    )?;
    let what = format!("{APPLICATIONS} applications on builtin:python, after OpenSSL is updated");
    Ok(vec![Row::milliseconds(&what, update.seconds * 1e3, LIMIT_MS)])
}
