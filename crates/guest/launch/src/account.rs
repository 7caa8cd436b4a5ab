//! A passwd entry for a uid that the image does not know, such as OpenShift gives.

use crate::environment::Environment;
use crate::{files, store};
use alloc::vec::Vec;
use rustix::fs::OFlags;
use rustix::process::{getegid, geteuid};
use scratchkit_bare::number::decimal;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::text;
use scratchkit_syntax::settings::Account;

const PASSWD: &[u8] = b"/etc/passwd";

pub(crate) fn provide(account: &Account<'_>, env: &mut Environment) -> Outcome {
    let (uid, gid) = (geteuid().as_raw(), getegid().as_raw());
    let passwd = files::read_text(PASSWD)?;
    if has_id(&passwd, uid) {
        return Ok(());
    }
    // Go without cgo, and Python's `getpass`, take these in place of an entry.
    env.set(b"USER", account.name);
    env.set(b"LOGNAME", account.name);
    if matches!(env.get(b"HOME"), None | Some(b"/")) {
        env.set(b"HOME", account.home);
    }

    let user = text!(account.name, ":x:", uid, ":", gid, "::", account.home, ":/sbin/nologin\n");
    let line_end = if passwd.ends_with(b"\n") { "" } else { "\n" };
    // An image whose file may be written asks for this, and every C library sees it.
    if files::write(PASSWD, &text!(line_end, user), OFlags::APPEND, 0o644).is_ok() {
        return Ok(());
    }
    let Some(wrapper) = account.wrapper else { return Ok(()) };
    let groups = files::read_text(b"/etc/group")?;
    let group = if has_id(&groups, gid) { Vec::new() } else { text!(account.name, ":x:", gid, ":\n") };
    // The first entry of a name wins.
    for (variable, file) in [("NSS_WRAPPER_PASSWD", text!(user, passwd)), ("NSS_WRAPPER_GROUP", text!(group, groups))] {
        let path = store::keep(&file, ("scratchkit-account-", ""), variable.as_bytes(), env)
            .map_err(|errno| text!("cannot keep an account for user ", uid, " (", errno, "): mount /proc or /tmp"))?;
        env.set(variable.as_bytes(), &path);
    }
    let others = env.get(b"LD_PRELOAD").map(|others| text!(others, ":")).unwrap_or_default();
    env.set(b"LD_PRELOAD", &text!(others, wrapper));
    Ok(())
}

fn has_id(file: &[u8], id: u32) -> bool {
    file.split(|byte| *byte == b'\n').any(|line| line.split(|byte| *byte == b':').nth(2).and_then(decimal) == Some(id))
}
