//! Dropping from root.

use crate::Outcome;
use crate::environment::Environment;
use crate::settings::User;
use alloc::vec::Vec;
use rustix::fs::{Gid, Uid};
use rustix::thread::{set_thread_groups, set_thread_res_gid, set_thread_res_uid};
use scratchkit_bare::text;

/// A container that was started as another user than root stays that user.
pub(crate) fn leave_root(user: &User<'_>, env: &mut Environment) -> Outcome {
    if !rustix::process::geteuid().is_root() {
        return Ok(());
    }
    let (uid, gid) = (Uid::from_raw(user.ids.0), Gid::from_raw(user.ids.1));
    let groups: Vec<Gid> = user.groups.iter().map(|group| Gid::from_raw(*group)).collect();
    // There is one thread, so these change the process.
    let dropped = set_thread_groups(&groups)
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
