//! The architectures that `scratchkit-bare` has start-up code for.

pub struct Target {
    /// Rust's name of the architecture.
    pub arch: &'static str,
    pub triple: &'static str,
    /// Whether the e2e tests run its programs.
    pub is_tested: bool,
    pub flags: &'static [&'static str],
}

/// Without it, rustix calls a C library on some architectures.
const DIRECT_SYSTEM_CALLS: &[&str] = &["--cfg=rustix_use_experimental_asm"];

const fn tested(arch: &'static str, triple: &'static str) -> Target {
    Target { arch, triple, is_tested: true, flags: &[] }
}

const fn other(arch: &'static str, triple: &'static str) -> Target {
    Target { is_tested: false, ..tested(arch, triple) }
}

pub const ALL: [Target; 6] = [
    tested("x86_64", "x86_64-unknown-linux-gnu"),
    tested("aarch64", "aarch64-unknown-linux-gnu"),
    other("arm", "armv7-unknown-linux-gnueabihf"),
    other("riscv64", "riscv64gc-unknown-linux-gnu"),
    Target { flags: DIRECT_SYSTEM_CALLS, ..other("powerpc64", "powerpc64le-unknown-linux-gnu") },
    Target { flags: DIRECT_SYSTEM_CALLS, ..other("s390x", "s390x-unknown-linux-gnu") },
];
