//! The architectures that `scratchkit-bare` has start-up code for.

pub struct Target {
    /// Rust's name of the architecture.
    pub arch: &'static str,
    pub triple: &'static str,
    /// Whether the e2e tests run its programs.
    pub is_tested: bool,
    /// Whether rustix makes its system calls there only with an unstable feature of the compiler.
    pub needs_unstable_asm: bool,
}

const fn tested(arch: &'static str, triple: &'static str) -> Target {
    Target { arch, triple, is_tested: true, needs_unstable_asm: false }
}

const fn other(arch: &'static str, triple: &'static str) -> Target {
    Target { is_tested: false, ..tested(arch, triple) }
}

pub const ALL: [Target; 6] = [
    tested("x86_64", "x86_64-unknown-linux-gnu"),
    tested("aarch64", "aarch64-unknown-linux-gnu"),
    other("arm", "armv7-unknown-linux-gnueabihf"),
    other("riscv64", "riscv64gc-unknown-linux-gnu"),
    Target { needs_unstable_asm: true, ..other("powerpc64", "powerpc64le-unknown-linux-gnu") },
    Target { needs_unstable_asm: true, ..other("s390x", "s390x-unknown-linux-gnu") },
];
