//! What a caller may change about a container.

use crate::Tracer;
use scratchkit_common::{Error, Result, ensure};
use scratchkit_tree::ImagePath;
use std::path::PathBuf;
use std::str::FromStr;

#[derive(Default)]
pub struct Settings {
    /// Replaces the image's entrypoint, and with it the image's `cmd`.
    pub entrypoint: Option<Vec<String>>,
    /// If there are any, they replace the image's `cmd`.
    pub arguments: Vec<String>,
    /// `USER` or `USER:GROUP`, by name or number.
    pub user: Option<String>,
    pub env: Vec<(String, String)>,
    pub workdir: Option<ImagePath>,
    pub mounts: Vec<Mount>,
    pub capabilities: Vec<Capability>,
    pub host_network: bool,
    /// The command that [`Runner::serve`](crate::Runner::serve) tries in the running container.
    pub probe: Option<Vec<String>>,
    /// With one, [`Captured`](crate::Captured) has the paths that the programs looked up.
    pub tracer: Option<Tracer>,
}

#[derive(Clone)]
pub struct Mount {
    pub source: MountSource,
    pub to: ImagePath,
}

#[derive(Clone)]
pub enum MountSource {
    /// An empty folder in memory that every user can write.
    Tmpfs,
    /// The image's own folder, writable and on disk. Each of the image's `volumes` gets one unasked.
    Volume,
    Host {
        path: PathBuf,
        writable: bool,
    },
}

/// As in `CAP_CHOWN`.
#[derive(Clone)]
pub struct Capability(pub(crate) String);

impl FromStr for Capability {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // What Kubernetes' baseline profile allows, less `mknod`: no cgroup keeps these containers from devices.
        const ALLOWED: &str = "audit_write, chown, dac_override, fowner, fsetid, kill, net_bind_service, setfcap, \
                               setgid, setpcap, setuid, sys_chroot";
        let upper = text.to_ascii_uppercase();
        let name = upper.strip_prefix("CAP_").unwrap_or(&upper);
        ensure!(
            ALLOWED.split(", ").any(|allowed| allowed.eq_ignore_ascii_case(name)),
            "a container cannot be given the capability {text:?}",
            hint = "it can have {ALLOWED}"
        );
        Ok(Self(format!("CAP_{name}")))
    }
}
