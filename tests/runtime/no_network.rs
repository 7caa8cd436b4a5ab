//! No runtime program but `probe` can open a socket.

use scratchkit_tests::{Succeed, workspace_root};
use std::process::Command;

/// Whether the code loads the number of `socket` into the system call register, and then makes a call.
fn calls_socket(arch: &str, code: &[u8]) -> bool {
    let (loads, call): (&[&[u8]], &[u8]) = match arch {
        // `mov eax, 41` or `push 41; pop rax`, and `syscall`.
        "x86_64" => (&[b"\xb8\x29\0\0\0", b"\x6a\x29\x58"], b"\x0f\x05"),
        // `mov w8, 198`, and `svc 0`.
        "aarch64" => (&[b"\xc8\x18\x80\x52"], b"\x01\0\0\xd4"),
        other => panic!("no patterns for {other}"),
    };
    let mut loaded = code.windows(48).filter(|window| loads.iter().any(|load| window.starts_with(load)));
    loaded.any(|window| window.windows(call.len()).any(|bytes| bytes == call))
}

#[test]
fn only_probe_has_the_system_call() {
    assert!(scratchkit_embed::PROGRAMS.iter().any(|program| program.name == "probe"));
    let tested = scratchkit_embed::PROGRAMS.iter().filter(|program| ["x86_64", "aarch64"].contains(&program.arch));
    for program in tested {
        assert_eq!(calls_socket(program.arch, program.bytes), program.name == "probe", "{}", program.name);
    }
}

#[test]
fn only_probe_depends_on_network_code() {
    let cargo = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(workspace_root()).arg("--frozen");
        cargo
    };
    let metadata = cargo().args(["metadata", "--no-deps", "--format-version=1"]).json();
    let packages = metadata["packages"].as_array().unwrap().iter();
    let mut networked = Vec::new();
    for package in packages.filter(|package| package["features"]["freestanding"].is_array()) {
        let name = package["name"].as_str().unwrap();
        let flags = ["--features=freestanding", "--edges=normal,no-proc-macro", "--prefix=none", "--format={lib},{f},"];
        let tree = cargo().args(["tree", "--package", name]).args(flags).succeed();
        if tree.lines().any(|line| line.starts_with("libc,") || line.starts_with("rustix,") && line.contains(",net,")) {
            networked.push(name);
        }
    }
    assert_eq!(networked, ["scratchkit-probe"]);
}

/// A path from the machine that compiled a program would make images differ between machines.
#[test]
fn no_program_holds_a_source_path() {
    for program in scratchkit_embed::PROGRAMS {
        let text = String::from_utf8_lossy(program.bytes);
        for path in ["/registry/src/", &format!("{}/crates/", workspace_root().display())] {
            assert!(!text.contains(path), "{} holds {path}", program.name);
        }
    }
}
