//! Dropping from root.

use crate::environment::Environment;
use crate::files;
use alloc::vec::Vec;
use rustix::fs::{self, Gid, Mode, Uid};
use rustix::io::Errno;
use rustix::thread::{set_thread_groups, set_thread_res_gid, set_thread_res_uid};
use scratchkit_bare::number::decimal;
use scratchkit_bare::output::{stderr, stdin, stdout};
use scratchkit_bare::report::Outcome;
use scratchkit_bare::text;
use scratchkit_syntax::settings::User;

// Values of `statfs.f_type`.
const PIPES: u32 = 0x5049_5045;
const TERMINALS: u32 = 0x1cd1;
const MAX_GROUP_FILE: usize = 16 << 20;

/// A container that was started as another user than root stays that user.
pub(crate) fn leave_root(user: &User<'_>, env: &mut Environment) -> Outcome {
    if !rustix::process::geteuid().is_root() {
        return Ok(());
    }
    let (uid, gid) = (Uid::from_raw(user.ids.0), Gid::from_raw(user.ids.1));
    let groups: Vec<Gid> = user.groups.iter().map(|group| Gid::from_raw(*group)).collect();
    let mut all = granted_groups();
    all.retain(|group| !groups.contains(group));
    all.extend(&groups);
    hand_over_streams(uid);
    // There is one thread, so these change the process.
    let dropped = set_thread_groups(&all)
        // A group from outside the user namespace has no number in it.
        .or_else(|errno| if errno == Errno::INVAL { set_thread_groups(&groups) } else { Err(errno) })
        .and_then(|()| set_thread_res_gid(gid, gid, gid))
        .and_then(|()| set_thread_res_uid(uid, uid, uid));
    dropped.map_err(|errno| {
        let cure = "; start the container as that user, or give it the capabilities SETUID and SETGID";
        text!("cannot become user ", user.ids.0, ":", user.ids.1, ": ", errno, cure)
    })?;
    // These two are what engines fill in for root. Any other value is somebody's choice.
    if matches!(env.get(b"HOME"), None | Some(b"/root" | b"/")) {
        env.set(b"HOME", user.home);
    }
    Ok(())
}

/// The groups that the container was given, such as a pod's `fsGroup`, without those that it has only for being root.
fn granted_groups() -> Vec<Gid> {
    let mut groups = rustix::process::getgroups().unwrap_or_default();
    groups.retain(|group| !group.is_root());
    for line in files::read(b"/etc/group", MAX_GROUP_FILE).unwrap_or_default().split(|byte| *byte == b'\n') {
        let mut fields = line.trim_ascii().split(|byte| *byte == b':').skip(2);
        if let (Some(number), Some(members)) = (fields.next().and_then(decimal), fields.next())
            && members.split(|byte| *byte == b',').any(|member| member == b"root")
        {
            groups.retain(|group| group.as_raw() != number);
        }
    }
    groups
}

/// Opening /dev/stdout checks the mode of the pipe or terminal behind it, which the engine made for root alone.
fn hand_over_streams(user: Uid) {
    for stream in [stdin(), stdout(), stderr()] {
        // Anything else is a file of the host's, and not ours to give away.
        let Ok(kind @ (PIPES | TERMINALS)) = fs::fstatfs(stream).map(|stat| stat.f_type as u32) else { continue };
        if fs::fchown(stream, Some(user), None).is_err() && kind == PIPES {
            // This needs no capability. A pipe has no path, so only who may trace its holders can reach it.
            let _ = fs::fchmod(stream, Mode::from_raw_mode(0o666));
        }
    }
}
