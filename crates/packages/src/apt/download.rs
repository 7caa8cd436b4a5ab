//! Downloads from a repository that only apt can reach, since it knows the machine's proxies, logins and transports.

use super::run::quote;
use super::source::Source;
use super::state::State;
use crate::url::{decoded, local_path, without_logins};
use scratchkit_common::{Context, Result, ensure, error};
use std::fs::File;
use std::io;
use std::path::Path;

const HELPER: &str = "/usr/lib/apt/apt-helper";
const CURE: &str = "mirrors drop old packages, and may list one before they serve it; \
                    build from a vendor folder (`scratchkit vendor`), or run `scratchkit lock --update`";

/// `path` is below `repository`, and escaped. A folder of this machine is read without apt.
pub(crate) fn download(repository: &str, path: &str, to: &Path) -> Result<()> {
    let url = format!("{}/", repository.trim_end_matches('/'));
    if let Some(file) = local_path(&format!("{url}{path}")) {
        return copy(&file, to).with_context(|| format!("cannot read {}", file.display())).hint(CURE);
    }
    let (plain, mut state) = (without_logins(&url), State::new()?);
    if url.starts_with("mirror") {
        // apt finds where the name of a list of mirrors ends by looking it up among its sources.
        state.write("sources.list", Source::new(&url, "./", &[]).lines(false, false))?;
    }
    // A login in the source's URL must stay off the command line.
    if let Some((login, _)) = url.split('/').nth(2).and_then(|authority| authority.rsplit_once('@')) {
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (user, password) = (decoded(user), decoded(password));
        ensure!(
            !user.contains(char::is_whitespace) && !password.contains(char::is_whitespace),
            "the login for {plain} has a space, which apt's auth.conf cannot hold",
            hint = "name the repository in your configuration, with its login in the environment"
        );
        state.write("auth.conf", format!("machine {plain} login {user} password {password}\n"))?;
        state.set_path("Dir::Etc::netrc", "auth.conf")?;
    }
    let file = std::path::absolute(state.path("download"))?;
    let reply = state.run(HELPER, ["download-file", &format!("{plain}{path}"), &file.to_string_lossy()])?;
    let said = quote(reply.stderr.lines().filter(|line| *line != "E: Download Failed"));
    ensure!(reply.succeeded, error!("apt cannot download it", hint = "{CURE}").with_details(said));
    Ok(copy(&file, to)?)
}

/// Unlike `fs::copy`, it leaves the mode of `to` alone.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    io::copy(&mut File::open(from)?, &mut File::create(to)?).map(drop)
}
