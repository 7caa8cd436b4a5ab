//! What is known about the plug-ins of particular software.

use scratchkit_tree::ImagePath;

/// A kind of plug-in that an interpreter loads when a program imports it.
pub(super) struct Extension {
    /// One of these is in the file's name.
    marks: &'static [&'static str],
    /// How the names of the programs that load it start.
    pub(super) host: &'static str,
    /// The host opens it with RTLD_NOW, so even a function that is never called must exist.
    pub(super) binds_now: bool,
}

const EXTENSIONS: &[Extension] = &[
    // PEP 3149 puts the interpreter's ABI into the name.
    Extension { marks: &[".cpython-", ".abi3.so"], host: "python", binds_now: true },
    // Node's add-ons have this ending.
    Extension { marks: &[".node\0"], host: "node", binds_now: false },
];

/// Only a Python for musl imports a module that has this in its name. Before 3.11, those say `gnu` too.
pub(super) const PYTHON_FOR_MUSL: &str = "-linux-musl";

/// Parts of the paths of plug-ins that their software ships always, and loads only for a feature that few use.
const OPTIONAL: &[&str] = &[
    // Java's windows, fonts and sound, which a server does without.
    "/libawt_xawt.so",
    "/libjawt.so",
    "/libsplashscreen.so",
    "/libfontmanager.so",
    "/libjsound.so",
    // .NET's tracing through LTTng.
    "/libcoreclrtraceptprovider.so",
    // Python's own modules, such as the one for Tk. Its library works without each of them.
    "/lib-dynload/",
    // Numba tries its thread pools in turn.
    "/numba/np/ufunc/",
    // glibc's helpers for profiling, of which one draws with libgd.
    "/libmemusage.so",
];

/// How the names of symbols start that come from a program which need not be in the image.
const FROM_OUTSIDE: &[&str] = &[
    // A debugger gives them to glibc's libthread_db.
    "ps_",
];

/// Libraries that their program opens by path before any plug-in, so that plug-ins need no way to them.
const OPENED_FIRST: &[&str] = &[
    // Java's launcher chooses the virtual machine.
    "libjvm.so",
];

pub(super) fn extension(path: &ImagePath) -> Option<&'static Extension> {
    let name = format!("{}\0", String::from_utf8_lossy(path.name()?));
    EXTENSIONS.iter().find(|kind| kind.marks.iter().any(|mark| name.contains(mark)))
}

pub(super) fn is_optional(path: &ImagePath) -> bool {
    let path = path.to_string();
    OPTIONAL.iter().any(|part| path.contains(part))
}

pub(super) fn comes_from_outside(symbol: &str) -> bool {
    FROM_OUTSIDE.iter().any(|start| symbol.starts_with(start))
}

pub(super) fn is_opened_first(library: &str) -> bool {
    OPENED_FIRST.contains(&library)
}
