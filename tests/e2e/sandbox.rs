//! The other tests rely on the sandbox to keep daemons off the machine.

use scratchkit_tests::{Sandbox, Succeed};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Stdio;

#[test]
fn has_only_loopback_and_none_of_the_machines_state() {
    for sandbox in [Sandbox::start(), Sandbox::start_unprivileged()] {
        let links = sandbox.command("ip", "iproute2").args(["-brief", "link", "show", "up"]).succeed();
        assert!(links.starts_with("lo ") && links.lines().count() == 1, "{links}");
        assert_eq!(sandbox.command("ls", "coreutils").args(["-A", "/var/lib"]).succeed(), "");

        let marker = format!("/run/{}", sandbox.unique_name("marker"));
        sandbox.command("touch", "coreutils").arg(&marker).succeed();
        assert!(sandbox.reach(marker.as_ref()).exists() && !fs::exists(&marker).unwrap());
    }
}

#[test]
fn the_root_of_an_unprivileged_one_is_not_the_machines() {
    let sandbox = Sandbox::start_unprivileged();
    assert_eq!(sandbox.command("id", "coreutils").arg("-u").succeed(), "0\n");
    assert_ne!(sandbox.new_folder("mine").metadata().unwrap().uid(), 0);
}

#[test]
fn takes_its_processes_and_files_with_it() {
    let sandbox = Sandbox::start();
    let folder = sandbox.path().to_owned();
    let script = "setsid sh -c 'touch started; sleep 600; echo survived' &";
    let shell = sandbox.command("sh", "dash").args(["-c", script]).stdout(Stdio::piped()).spawn().unwrap();
    sandbox.wait_for(sandbox.command("test", "coreutils").args(["-e", "started"]));
    drop(sandbox);
    assert_eq!(shell.wait_with_output().unwrap().stdout, b"");
    assert!(!folder.exists());
}
