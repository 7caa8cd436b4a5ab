//! Whether this machine can execute an image's programs.

use scratchkit_common::{Result, ensure};
use scratchkit_oci::{ImageConfig, Platform};
use std::fs;

pub(crate) fn check(config: &ImageConfig) -> Result<()> {
    let here = Platform::of_this_machine()?;
    let native = config.architecture == here.architecture()
        || config.platform() == Some(here)
        || (here == Platform::Amd64 && config.architecture == "386");
    ensure!(
        config.os == "linux" && (native || config.platform().is_some_and(is_emulated)),
        "this machine ({here}) cannot execute programs for {}",
        config.platform_name(),
        hint = "install qemu-user-static with binfmt_misc mounted, or choose another --platform"
    );
    Ok(())
}

/// Only with the flag `F` does the kernel find the emulator from inside a container.
fn is_emulated(platform: Platform) -> bool {
    let name = match platform {
        Platform::I386 => "i386",
        Platform::Ppc64le | Platform::Ppc64 => platform.architecture(),
        Platform::Mipsle => "mipsel",
        Platform::Mips64le => "mips64el",
        _ => platform.rust_arch(),
    };
    fs::read_to_string(format!("/proc/sys/fs/binfmt_misc/qemu-{name}")).is_ok_and(|entry| {
        entry.starts_with("enabled") && entry.lines().any(|line| line.starts_with("flags:") && line.contains('F'))
    })
}
