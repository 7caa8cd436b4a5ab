//! The usual commands for files and text. Each models the options that scripts use, and gives up on others.

mod copy;
mod files;
mod filters;
mod grep;
mod inspect;
mod mode;
mod print;
mod sed;

use crate::call::{Program, status};

pub(crate) fn find(name: &str) -> Option<Program> {
    Some(match name {
        "true" | "sleep" | "sync" => |_| status(true),
        "false" => |_| status(false),
        "basename" => print::basename,
        "cat" => filters::cat,
        "chgrp" | "chown" => files::chown,
        "chmod" => files::chmod,
        "cmp" | "diff" => inspect::cmp,
        "cp" => copy::cp,
        "cut" => filters::cut,
        "dirname" => print::dirname,
        "echo" => print::echo,
        "expr" => print::expr,
        "getent" => inspect::getent,
        "grep" | "egrep" | "fgrep" => grep::grep,
        "head" | "tail" => filters::head,
        "id" => inspect::id,
        "install" => copy::install,
        "ln" => copy::ln,
        "ls" => inspect::ls,
        "mkdir" => files::mkdir,
        "mktemp" | "tempfile" => files::mktemp,
        "mv" => copy::mv,
        "printf" => print::printf,
        "readlink" | "realpath" => inspect::readlink,
        "rm" | "unlink" => files::rm,
        "rmdir" => files::rmdir,
        "sed" => sed::sed,
        "seq" => print::seq,
        "sort" => filters::sort,
        "stat" => inspect::stat,
        "tee" => filters::tee,
        "touch" => files::touch,
        "tr" => filters::tr,
        "uniq" => filters::uniq,
        "wc" => filters::wc,
        "awk" | "gawk" | "mawk" => filters::awk,
        _ => return None,
    })
}
