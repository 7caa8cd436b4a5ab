use scratchkit_common::{Context, Error, Result, error};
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

    /// The platform that an index entry or a config describes, if it is one of ours. Like containerd, it ignores case,
    /// knows each architecture by several names, and takes the lowest variant for the same as none.
    pub(crate) fn described(os: &str, architecture: &str, variant: Option<&str>) -> Option<Self> {
        let platform = Self::of_architecture(&architecture.to_ascii_lowercase())?;
        let variant = variant.unwrap_or_default().to_ascii_lowercase();
        let is_baseline = variant.is_empty() || platform.baselines().contains(&variant.trim_start_matches('v'));
        ((os.is_empty() || os.eq_ignore_ascii_case("linux")) && is_baseline).then_some(platform)
    }

    fn of_architecture(name: &str) -> Option<Self> {
        match name {
            "x86-64" => Some(Self::Amd64),
            "armhf" | "armv7" | "armv7l" => Some(Self::ArmV7),
            "ppc64el" => Some(Self::Ppc64le),
            _ => Self::ALL.into_iter().find(|platform| name == platform.architecture() || name == platform.rust_arch()),
        }
    }

    /// The spellings of the variant that we build for, without a leading `v`.
    fn baselines(self) -> &'static [&'static str] {
        match self {
            Self::Amd64 => &["1"],
            Self::Arm64 => &["8", "8.0"],
            Self::ArmV7 => &["7"],
            Self::Ppc64le => &["power8"],
            Self::Riscv64 => &["rva20u64"],
            Self::S390x => &[],
        }
    }
}

/// `OS/ARCHITECTURE/VARIANT`, of which either the system or the architecture is enough.
impl FromStr for Platform {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.trim().to_ascii_lowercase();
        if lower == "linux" {
            return Self::of_this_machine();
        }
        // The system may have its version in parentheses.
        let is_linux = |os: &str| os == "linux" || os.starts_with("linux(") && os.ends_with(')');
        let rest = lower.split_once('/').filter(|(os, _)| is_linux(os)).map_or(&lower[..], |(_, rest)| rest);
        let (architecture, variant) = rest.split_once('/').unwrap_or((rest, ""));
        Self::described("linux", architecture, Some(variant)).with_context(|| {
            let all = Self::ALL.map(|platform| platform.to_string()).join(", ");
            error!("unknown platform {text:?}", hint = "the platforms are {all}")
        })
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "linux/{}", self.architecture())?;
        self.variant().map_or(Ok(()), |variant| write!(f, "/{variant}"))
    }
}

#[test]
fn each_spelling_that_runtimes_accept_is_the_same_platform() {
    for (platform, spellings) in [
        (Platform::Amd64, "amd64 x86_64 linux/x86-64 Linux/AMD64 linux/amd64/v1 linux(6.1)/amd64"),
        (Platform::Arm64, "arm64 aarch64 arm64/v8 linux/arm64/8 linux/aarch64/v8 linux/arm64/v8.0"),
        (Platform::ArmV7, "arm armhf linux/arm linux/armhf linux/arm/7 linux/arm/V7"),
        (Platform::Ppc64le, "ppc64le linux/ppc64le/power8"),
        (Platform::Riscv64, "riscv64 linux/riscv64/rva20u64"),
        (Platform::of_this_machine().unwrap(), "linux"),
    ] {
        spellings.split(' ').for_each(|text| assert_eq!(text.parse::<Platform>().unwrap(), platform, "{text}"));
    }
    for other in ["", "linux/", "windows/amd64", "linux/amd64/v3", "linux/arm/v6", "armel", "linux/386", "/amd64"] {
        assert!(other.parse::<Platform>().is_err(), "{other}");
    }
    assert_eq!(Platform::described("Linux", "AARCH64", Some("8")), Some(Platform::Arm64));
    assert_eq!(Platform::described("darwin", "arm64", None), None);
}
