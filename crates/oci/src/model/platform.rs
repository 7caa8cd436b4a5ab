use scratchkit_common::{Context, Error, Result, error};
use std::fmt;
use std::str::FromStr;

/// A Linux platform that images can be built for. An index lists its images in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Platform {
    Amd64,
    Arm64,
    ArmV7,
    Ppc64le,
    Riscv64,
    S390x,
    I386,
    ArmV6,
    ArmV5,
    Amd64V2,
    Amd64V3,
    Amd64V4,
    Loong64,
    Mips,
    Mipsle,
    Mips64,
    Mips64le,
    Ppc64,
}

struct Names {
    architecture: &'static str,
    /// Empty where the architecture's name says it all.
    variant: &'static str,
    /// How Go calls that level of the processor.
    go_level: &'static str,
    machine: &'static str,
    rust_arch: &'static str,
    rust_target: &'static str,
}

impl Platform {
    pub const ALL: [Self; 18] = [
        Self::Amd64,
        Self::Arm64,
        Self::ArmV7,
        Self::Ppc64le,
        Self::Riscv64,
        Self::S390x,
        Self::I386,
        Self::ArmV6,
        Self::ArmV5,
        Self::Amd64V2,
        Self::Amd64V3,
        Self::Amd64V4,
        Self::Loong64,
        Self::Mips,
        Self::Mipsle,
        Self::Mips64,
        Self::Mips64le,
        Self::Ppc64,
    ];

    pub fn of_this_machine() -> Result<Self> {
        let is_here =
            |it: &Self| it.rust_arch() == std::env::consts::ARCH && it.is_big_endian() == cfg!(target_endian = "big");
        Self::ALL.into_iter().find(is_here).context("this machine is of no known platform")
    }

    /// The OCI name of the architecture, which is also Go's.
    pub fn architecture(self) -> &'static str {
        self.names().architecture
    }

    pub fn variant(self) -> Option<&'static str> {
        Some(self.names().variant).filter(|variant| !variant.is_empty())
    }

    /// The platform that the architecture's name alone stands for. An ELF header tells no more than this.
    pub fn family(self) -> Self {
        match self {
            Self::ArmV5 | Self::ArmV6 => Self::ArmV7,
            Self::Amd64V2 | Self::Amd64V3 | Self::Amd64V4 => Self::Amd64,
            other => other,
        }
    }

    pub fn is_big_endian(self) -> bool {
        matches!(self, Self::S390x | Self::Mips | Self::Mips64 | Self::Ppc64)
    }

    /// What `uname -m` prints.
    pub fn machine(self) -> &'static str {
        self.names().machine
    }

    /// As in `linux_amd64_v1`: how the names of GoReleaser's folders end.
    pub fn goreleaser_target(self) -> String {
        let Names { architecture, go_level, .. } = self.names();
        format!("linux_{architecture}_{go_level}").trim_end_matches('_').to_owned()
    }

    /// Rust's name of the architecture.
    pub fn rust_arch(self) -> &'static str {
        self.names().rust_arch
    }

    pub fn rust_target(self) -> &'static str {
        self.names().rust_target
    }

    /// As in `aarch64-linux-gnu`: what the names of Debian's cross compilers start with.
    pub fn gnu_triplet(self) -> String {
        let cpu = match self {
            Self::ArmV5 | Self::ArmV7 => "arm",
            Self::Riscv64 => "riscv64",
            _ => return self.rust_target().replace("-unknown", ""),
        };
        format!("{cpu}-linux-{}", self.rust_target().rsplit('-').next().unwrap_or_default())
    }

    fn names(self) -> Names {
        let (architecture, variant, go_level, machine, rust_arch, rust_target) = match self {
            Self::Amd64 => ("amd64", "", "v1", "x86_64", "x86_64", "x86_64-unknown-linux-gnu"),
            Self::Amd64V2 => return Names { variant: "v2", go_level: "v2", ..Self::Amd64.names() },
            Self::Amd64V3 => return Names { variant: "v3", go_level: "v3", ..Self::Amd64.names() },
            Self::Amd64V4 => return Names { variant: "v4", go_level: "v4", ..Self::Amd64.names() },
            Self::Arm64 => ("arm64", "", "v8.0", "aarch64", "aarch64", "aarch64-unknown-linux-gnu"),
            Self::ArmV7 => ("arm", "v7", "7", "armv7l", "arm", "armv7-unknown-linux-gnueabihf"),
            Self::ArmV6 => ("arm", "v6", "6", "armv6l", "arm", "arm-unknown-linux-gnueabi"),
            Self::ArmV5 => ("arm", "v5", "5", "armv5tel", "arm", "armv5te-unknown-linux-gnueabi"),
            Self::Ppc64le => ("ppc64le", "", "power8", "ppc64le", "powerpc64", "powerpc64le-unknown-linux-gnu"),
            Self::Ppc64 => ("ppc64", "", "power8", "ppc64", "powerpc64", "powerpc64-unknown-linux-gnu"),
            Self::Riscv64 => ("riscv64", "", "rva20u64", "riscv64", "riscv64", "riscv64gc-unknown-linux-gnu"),
            Self::S390x => ("s390x", "", "", "s390x", "s390x", "s390x-unknown-linux-gnu"),
            Self::I386 => ("386", "", "sse2", "i686", "x86", "i686-unknown-linux-gnu"),
            Self::Loong64 => ("loong64", "", "", "loongarch64", "loongarch64", "loongarch64-unknown-linux-gnu"),
            Self::Mips => ("mips", "", "hardfloat", "mips", "mips", "mips-unknown-linux-gnu"),
            Self::Mipsle => ("mipsle", "", "hardfloat", "mips", "mips", "mipsel-unknown-linux-gnu"),
            Self::Mips64 => ("mips64", "", "hardfloat", "mips64", "mips64", "mips64-unknown-linux-gnuabi64"),
            Self::Mips64le => ("mips64le", "", "hardfloat", "mips64", "mips64", "mips64el-unknown-linux-gnuabi64"),
        };
        Names { architecture, variant, go_level, machine, rust_arch, rust_target }
    }

    /// The platform that an index entry or a config describes, if it is one of ours. Like containerd, it ignores case,
    /// knows each architecture by several names, and takes the lowest variant for the same as none.
    pub(crate) fn described(os: &str, architecture: &str, variant: Option<&str>) -> Option<Self> {
        let named = Self::of_architecture(&architecture.to_ascii_lowercase())?;
        let variant = variant.unwrap_or_default().to_ascii_lowercase();
        let level = variant.trim_start_matches('v');
        let has_level =
            |it: &Self| it.names().go_level.trim_start_matches('v') == level || *it == Self::Arm64 && level == "8";
        let mut relatives = Self::ALL.into_iter().filter(|it| it.family() == named.family());
        let platform = if variant.is_empty() { named } else { relatives.find(has_level)? };
        (os.is_empty() || os.eq_ignore_ascii_case("linux")).then_some(platform)
    }

    fn of_architecture(name: &str) -> Option<Self> {
        match name {
            "x86-64" => Some(Self::Amd64),
            "i386" => Some(Self::I386),
            "armhf" | "armv7" => Some(Self::ArmV7),
            "armel" | "armv6" => Some(Self::ArmV6),
            "armv5" => Some(Self::ArmV5),
            "ppc64el" => Some(Self::Ppc64le),
            "mipsel" => Some(Self::Mipsle),
            "mips64el" => Some(Self::Mips64le),
            _ => Self::ALL.into_iter().find(|it| [it.architecture(), it.machine(), it.rust_arch()].contains(&name)),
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
        (Platform::I386, "386 i386 i686 linux/386"),
        (Platform::ArmV6, "arm/v6 armv6 armv6l armel linux/arm/6"),
        (Platform::Amd64V3, "linux/amd64/v3 x86_64/v3"),
        (Platform::of_this_machine().unwrap(), "linux"),
    ] {
        spellings.split(' ').for_each(|text| assert_eq!(text.parse::<Platform>().unwrap(), platform, "{text}"));
    }
    for other in ["", "linux/", "windows/amd64", "linux/amd64/v5", "linux/arm/v4", "linux/sparc64", "/amd64"] {
        assert!(other.parse::<Platform>().is_err(), "{other}");
    }
    Platform::ALL.into_iter().for_each(|it| assert_eq!(it.to_string().parse::<Platform>().unwrap(), it));
    assert_eq!(Platform::described("Linux", "AARCH64", Some("8")), Some(Platform::Arm64));
    assert_eq!(Platform::described("darwin", "arm64", None), None);
}
