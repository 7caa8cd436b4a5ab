//! Choosing a runtime.

use rustix::fs::Access;
use scratchkit_common::{Error, Result, bail};
use std::fmt;
use std::fs;
use std::path::PathBuf;
use std::str::FromStr;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runtime {
    Crun,
    Runc,
    Bubblewrap,
}

impl FromStr for Runtime {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text.to_ascii_lowercase().as_str() {
            "crun" => Self::Crun,
            "runc" => Self::Runc,
            "bubblewrap" | "bwrap" => Self::Bubblewrap,
            _ => bail!("the runtimes are crun, runc and bubblewrap"),
        })
    }
}

impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Crun => "crun",
            Self::Runc => "runc",
            Self::Bubblewrap => "bubblewrap",
        })
    }
}

impl Runtime {
    pub(crate) fn on_path(self) -> Option<PathBuf> {
        program_on_path(&if self == Self::Bubblewrap { "bwrap".to_owned() } else { self.to_string() })
    }
}

pub(crate) fn program_on_path(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let mut files = std::env::split_paths(&path).map(|folder| folder.join(name));
    let found = files.find(|file| file.is_file() && rustix::fs::access(file, Access::EXEC_OK).is_ok())?;
    std::path::absolute(found).ok()
}

pub(crate) struct Found {
    pub(crate) kind: Runtime,
    pub(crate) as_root: bool,
    pub(crate) program: PathBuf,
}

impl Found {
    pub(crate) fn on_path(wanted: Option<Runtime>) -> Result<Self> {
        let as_root = rustix::process::geteuid().is_root();
        // The truest first: bubblewrap has only one uid even for root, and rootless runc only uid 0.
        let mut order = match wanted {
            Some(wanted) => vec![wanted],
            None if as_root => vec![Runtime::Crun, Runtime::Runc, Runtime::Bubblewrap],
            None => vec![Runtime::Crun, Runtime::Bubblewrap, Runtime::Runc],
        };
        if has_hybrid_cgroups() {
            order.sort_by_key(|kind| *kind == Runtime::Crun);
        }
        match (order.into_iter().find_map(|kind| Some(Self { kind, as_root, program: kind.on_path()? })), wanted) {
            (Some(found), _) => Ok(found),
            (None, Some(wanted)) => bail!("{wanted} is not on PATH", hint = "install the package `{wanted}`"),
            (None, None) => bail!("there is no container runtime on PATH", hint = "install crun, bubblewrap or runc"),
        }
    }

    /// Otherwise a user namespace shows the caller's own ids as the container's, and has no others.
    pub(crate) fn has_real_ids(&self) -> bool {
        self.as_root && self.is_oci()
    }

    pub(crate) fn is_oci(&self) -> bool {
        self.kind != Runtime::Bubblewrap
    }

    /// The likeliest cure when no container started.
    pub(crate) fn cure(&self) -> &'static str {
        if self.kind == Runtime::Crun && has_hybrid_cgroups() {
            "crun refuses this machine's mix of cgroup versions; use bubblewrap or runc"
        } else if self.has_real_ids() {
            "root needs CAP_SYS_ADMIN for this, which a container has only if it is privileged"
        } else {
            "if user namespaces are forbidden here, allow them (sysctl user.max_user_namespaces=15000; on Ubuntu also \
             kernel.apparmor_restrict_unprivileged_userns=0; in a container, its seccomp profile), or run as root with \
             crun or runc"
        }
    }
}

fn has_hybrid_cgroups() -> bool {
    fs::read_to_string("/sys/fs/cgroup/unified/cgroup.controllers").is_ok_and(|names| !names.trim().is_empty())
}
