//! `id`

use crate::accounts::Names;
use alloc::vec;
use alloc::vec::Vec;
use core::ffi::CStr;
use rustix::process;
use scratchkit_bare::options::{self, Spec, Takes};
use scratchkit_bare::report::{Outcome, Report};
use scratchkit_bare::{Invocation, text};

const USAGE: &str = "\
Usage: id [-u | -g | -G] [-n]
  -u, --user    only the user
  -g, --group   only the group
  -G, --groups  all groups
  -n, --name    names instead of numbers";

#[derive(Clone, Copy, PartialEq)]
enum Flag {
    User,
    Group,
    Groups,
    Name,
}

const FLAGS: &[Spec<Flag>] = &[
    Spec("u", "user", Takes::Nothing, Flag::User),
    Spec("g", "group", Takes::Nothing, Flag::Group),
    Spec("G", "groups", Takes::Nothing, Flag::Groups),
    Spec("n", "name", Takes::Nothing, Flag::Name),
];

pub fn main(invocation: Invocation) -> u8 {
    crate::run("id", USAGE, 1, &invocation, run)
}

fn run(report: &Report, args: &[&CStr]) -> Outcome {
    let line = options::parse(FLAGS, args).map_err(|message| report.misuse(message))?;
    if !line.operands.is_empty() {
        return Err(report.misuse(text!("it describes only the current process, and takes no user")));
    }
    let (uid, gid) = (process::geteuid().as_raw(), process::getegid().as_raw());
    let others = process::getgroups().map_err(|errno| text!("cannot list the groups: ", errno))?;
    let gids: Vec<u32> = [gid].into_iter().chain(others.iter().map(|it| it.as_raw()).filter(|it| *it != gid)).collect();
    let (users, groups) = (Names::of_users(), Names::of_groups());
    let has = |wanted| line.options.iter().any(|(flag, _)| *flag == wanted);
    let (names, ids) = match (has(Flag::User), has(Flag::Group), has(Flag::Groups), has(Flag::Name)) {
        (true, false, false, _) => (&users, vec![uid]),
        (false, true, false, _) => (&groups, vec![gid]),
        (false, false, true, _) => (&groups, gids),
        (false, false, false, false) => {
            let both =
                |names: &Names, id: u32| names.find(id).map_or_else(|| text!(id), |name| text!(id, "(", name, ")"));
            let all = gids.iter().map(|gid| both(&groups, *gid)).collect::<Vec<_>>().join(&b',');
            report.print(&text!("uid=", both(&users, uid), " gid=", both(&groups, gid), " groups=", all));
            return Ok(());
        }
        _ => return Err(report.misuse(text!("give exactly one of -u, -g and -G"))),
    };
    let shown = |id: &u32| if has(Flag::Name) { names.name_or_number(*id) } else { text!(id) };
    report.print(&ids.iter().map(shown).collect::<Vec<_>>().join(&b' '));
    match ids.iter().find(|id| has(Flag::Name) && names.find(**id).is_none()) {
        Some(id) => Err(text!("cannot find a name for the ID ", id)),
        None => Ok(()),
    }
}
