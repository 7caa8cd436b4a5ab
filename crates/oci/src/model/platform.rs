use scratchkit_common::{Error, Result, bail};
use std::fmt;
use std::str::FromStr;

/// A Linux platform that images can be built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Platform {
    Amd64,
    Arm64,
    ArmV7,
    Ppc64le,
    Riscv64,
    S390x,
}

impl Platform {
    pub const ALL: [Self; 6] = [Self::Amd64, Self::Arm64, Self::ArmV7, Self::Ppc64le, Self::Riscv64, Self::S390x];

    pub fn of_this_machine() -> Result<Self> {
        format!("linux/{}", std::env::consts::ARCH).parse()
    }

    /// The OCI name of the architecture, which is also Go's.
    pub fn architecture(self) -> &'static str {
        self.names().0
    }

    pub fn variant(self) -> Option<&'static str> {
        (self == Self::ArmV7).then_some("v7")
    }

    /// Rust's name of the architecture.
    pub fn rust_arch(self) -> &'static str {
        self.names().1
    }

    pub fn rust_target(self) -> &'static str {
        self.names().2
    }

    /// As in `aarch64-linux-gnu`: what the names of Debian's cross compilers start with.
    pub fn gnu_triplet(self) -> String {
        self.rust_target().replace("-unknown", "").replace("armv7", "arm").replace("riscv64gc", "riscv64")
    }

    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Amd64 => ("amd64", "x86_64", "x86_64-unknown-linux-gnu"),
            Self::Arm64 => ("arm64", "aarch64", "aarch64-unknown-linux-gnu"),
            Self::ArmV7 => ("arm", "arm", "armv7-unknown-linux-gnueabihf"),
            Self::Ppc64le => ("ppc64le", "powerpc64", "powerpc64le-unknown-linux-gnu"),
            Self::Riscv64 => ("riscv64", "riscv64", "riscv64gc-unknown-linux-gnu"),
            Self::S390x => ("s390x", "s390x", "s390x-unknown-linux-gnu"),
        }
    }

    /// The platform that an index entry or a config describes, if it is one of ours.
    pub(crate) fn described(os: &str, architecture: &str, variant: Option<&str>) -> Option<Self> {
        let platform =
            Self::ALL.into_iter().find(|p| architecture == p.architecture() || architecture == p.rust_arch())?;
        let baseline = match platform {
            Self::Amd64 => "v1",
            Self::Arm64 => "v8",
            Self::ArmV7 => "v7",
            _ => "",
        };
        (os == "linux" && variant.is_none_or(|variant| variant.is_empty() || variant == baseline)).then_some(platform)
    }
}

impl FromStr for Platform {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.to_ascii_lowercase();
        let mut parts = lower.splitn(3, '/');
        match Self::described(parts.next().unwrap_or(""), parts.next().unwrap_or(""), parts.next()) {
            Some(platform) => Ok(platform),
            None => bail!(
                "unknown platform {text:?}",
                hint = "the platforms are {}",
                Self::ALL.map(|platform| platform.to_string()).join(", ")
            ),
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "linux/{}", self.architecture())?;
        self.variant().map_or(Ok(()), |variant| write!(f, "/{variant}"))
    }
}
