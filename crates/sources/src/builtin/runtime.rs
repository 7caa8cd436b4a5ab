//! `[runtime]`: our own programs in the image, and the init's settings.

use super::put::put;
use scratchkit_auditable::Notices;
use scratchkit_common::{Context, Result, error, spelling};
use scratchkit_definition::{Runtime, Signal};
use scratchkit_oci::Platform;
use scratchkit_tree::{Builtin, Content, Entry, Origin, Tree};
use std::collections::BTreeSet;

pub(crate) const SH: &str = "sh";
/// It is installed under the name `sh`, and does all that the tool of that name does.
const SCRIPT_SH: &str = "script-sh";
pub(crate) const TINI: &str = "tini";
/// Debian's two names, Alpine's place, and the place in tini's own instructions.
const TINI_PATHS: [&str; 4] = ["/usr/bin/tini", "/usr/bin/tini-static", "/sbin/tini", "/tini"];

/// What `tools` can list. Programs with our own prefix have keys of their own.
pub fn tool_names() -> BTreeSet<&'static str> {
    let programs = scratchkit_embed::PROGRAMS.iter().map(|program| program.name);
    programs.filter(|name| !name.starts_with("scratchkit-")).chain([TINI]).collect()
}

/// Our programs are compiled only for these. An older or a big-endian relative has the same name in Rust.
fn architecture(platform: Platform) -> Option<&'static str> {
    use Platform::{Amd64, Arm64, ArmV7, Ppc64le, Riscv64, S390x};
    let has_programs = platform.family() == Amd64 || [Arm64, ArmV7, Ppc64le, Riscv64, S390x].contains(&platform);
    has_programs.then(|| platform.rust_arch())
}

/// `do_without` says how a definition avoids the program.
pub(crate) fn program(name: &str, platform: Platform, do_without: &str) -> Result<Content> {
    let arch = architecture(platform)
        .with_context(|| error!("scratchkit's `{name}` does not exist for {platform}", hint = "{do_without}"))?;
    let program = scratchkit_embed::program(name, arch).with_context(|| {
        error!(
            "this scratchkit has no `{name}` for {platform}",
            hint = "run `rustup target add {}` and compile scratchkit again, or {do_without}",
            platform.rust_target()
        )
    })?;
    Ok(Content::memory(program.bytes))
}

/// Adds the licences of the crates in `programs`, under the name `title`.
pub(crate) fn add_notices(
    tree: &mut Tree,
    (title, part): (&str, Builtin),
    programs: &[&str],
    platform: Platform,
) -> Result<()> {
    let programs = programs.iter().filter_map(|name| scratchkit_embed::program(name, architecture(platform)?));
    let notices = Notices(programs.flat_map(|it| it.notices).map(|paragraph| (*paragraph).to_owned()).collect());
    if notices.0.is_empty() {
        return Ok(());
    }
    let (path, text) = notices.file(title);
    put(tree, &path, Entry::file(Content::memory(text.into_bytes()), 0o644, &Origin::builtin(part)))
}

pub fn add<'a>(tree: &mut Tree, runtime: &'a Runtime, platform: Platform) -> Result<()> {
    let path_of = |name: &str| match runtime.tool_paths.get(name) {
        Some(path) => path.to_string(),
        None => format!("/usr/bin/{}", if name == SCRIPT_SH { SH } else { name }),
    };
    let mut installed = Vec::new();
    let mut install = |tree: &mut Tree, name: &'a str, part: Builtin| -> Result<()> {
        installed.push(name);
        let program = program(name, platform, "set `init = false` and no `tools` under [runtime]")?;
        put(tree, &path_of(name), Entry::file(program, 0o755, &Origin::builtin(part)))
    };
    for (name, path) in &runtime.tool_paths {
        if name == TINI || !runtime.tools.iter().any(|tool| **tool == *name) {
            return Err(
                error!("it has no effect", hint = "it moves a program that `tools` lists, except {TINI}").at(path.span)
            );
        }
    }
    if runtime.init.unwrap_or(true) || runtime.tools.iter().any(|tool| **tool == TINI) {
        install(tree, "scratchkit-init", Builtin::Init)?;
    }
    let replaces_sh = runtime.tools.iter().any(|tool| **tool == SCRIPT_SH) && path_of(SCRIPT_SH) == path_of(SH);
    for tool in runtime.tools.iter().filter(|tool| !replaces_sh || ***tool != SH) {
        if **tool == TINI {
            TINI_PATHS.iter().try_for_each(|path| {
                put(tree, path, Entry::symlink(Runtime::INIT_PATH, &Origin::builtin(Builtin::Tools)))
            })?;
        } else if tool_names().contains(tool.as_str()) {
            install(tree, tool, Builtin::Tools).at(tool.span)?;
        } else {
            return Err(
                error!("unknown tool {:?}", **tool, hint = "{}", spelling::suggest(tool, tool_names())).at(tool.span)
            );
        }
    }
    let part = if runtime.tools.is_empty() { Builtin::Init } else { Builtin::Tools };
    add_notices(tree, ("scratchkit-runtime", part), &installed, platform)
}

/// The init's settings as variables, so that they also reach an init that a pod's `command:` starts.
pub fn init_settings(runtime: &Runtime) -> Result<Vec<(&'static str, String)>> {
    let mut rules = Vec::new();
    for (from, to) in &runtime.rewrite_signals {
        rules.push(format!("{}:{}", from.parse::<Signal>().at(to.span)?.0, to.value.0.0));
    }
    let mut settings = Vec::new();
    if !rules.is_empty() {
        settings.push(("SCRATCHKIT_INIT_REWRITE", rules.join(",")));
    }
    if let Some(grace) = &runtime.grace {
        settings.push(("SCRATCHKIT_INIT_GRACE", ((grace.nanoseconds / 1_000_000) as f64 / 1000.0).to_string()));
    }
    let given =
        runtime.rewrite_signals.values().map(|to| to.span).chain(runtime.grace.iter().map(|grace| grace.span)).next();
    match given {
        Some(span) if runtime.init == Some(false) && !runtime.tools.iter().any(|tool| **tool == TINI) => {
            Err(error!("this is a setting of the init, which is off", hint = "remove `init = false`").at(span))
        }
        _ => Ok(settings),
    }
}
