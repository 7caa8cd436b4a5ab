//! `test`, with POSIX's rules for up to four arguments.

use alloc::vec::Vec;
use rustix::fs::{self, Access, FileType};
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::{Invocation, complain, files, text};

pub fn main(invocation: Invocation) -> u8 {
    let words: Vec<&[u8]> = invocation.args.iter().skip(1).map(|arg| arg.to_bytes()).collect();
    evaluate(&words).map_or_else(
        |message| {
            complain!("test: ", message);
            2
        },
        |holds| u8::from(!holds),
    )
}

/// Whether the expression holds.
pub fn evaluate(words: &[&[u8]]) -> Outcome<bool> {
    if let [left, operator, right] = words
        && let Some(result) = binary(left, operator, right)
    {
        return result;
    }
    match words {
        [] => Ok(false),
        [word] => Ok(!word.is_empty()),
        [b"!", rest @ ..] if words.len() <= 4 => evaluate(rest).map(|holds| !holds),
        [operator, operand] => unary(operator, operand),
        [b"(", inner @ .., b")"] if words.len() <= 4 => evaluate(inner),
        _ => {
            let operator = words.iter().find(|word| matches!(**word, b"-a" | b"-o")).unwrap_or(&words[1]);
            Err(text!(Quoted(operator), " is not supported here: make one comparison in each call"))
        }
    }
}

fn unary(operator: &[u8], operand: &[u8]) -> Outcome<bool> {
    let stat = || files::status(operand, true);
    let is = |kind: FileType| stat().is_ok_and(|stat| files::kind(&stat) == kind);
    let may = |access: Access| fs::access(operand, access).is_ok();
    Ok(match operator {
        b"-n" => !operand.is_empty(),
        b"-z" => operand.is_empty(),
        b"-e" => stat().is_ok(),
        b"-s" => stat().is_ok_and(|stat| stat.st_size > 0),
        b"-f" => is(FileType::RegularFile),
        b"-d" => is(FileType::Directory),
        b"-b" => is(FileType::BlockDevice),
        b"-c" => is(FileType::CharacterDevice),
        b"-p" => is(FileType::Fifo),
        b"-S" => is(FileType::Socket),
        b"-L" | b"-h" => files::is_symlink(operand),
        b"-r" => may(Access::READ_OK),
        b"-w" => may(Access::WRITE_OK),
        b"-x" => may(Access::EXEC_OK),
        _ => return Err(text!("the operator ", Quoted(operator), " is not supported")),
    })
}

fn binary(left: &[u8], operator: &[u8], right: &[u8]) -> Option<Outcome<bool>> {
    let number = |word: &[u8]| {
        let parsed = str::from_utf8(word.trim_ascii()).ok().and_then(|digits| digits.parse::<i64>().ok());
        parsed.ok_or_else(|| text!("invalid integer ", Quoted(word)))
    };
    let compare = |holds: fn(&i64, &i64) -> bool| Ok(holds(&number(left)?, &number(right)?));
    let modified = |path| files::status(path, true).ok().map(|stat| (stat.st_mtime, stat.st_mtime_nsec));
    Some(match operator {
        b"=" | b"==" => Ok(left == right),
        b"!=" => Ok(left != right),
        b"-eq" => compare(i64::eq),
        b"-ne" => compare(i64::ne),
        b"-lt" => compare(i64::lt),
        b"-le" => compare(i64::le),
        b"-gt" => compare(i64::gt),
        b"-ge" => compare(i64::ge),
        b"-nt" => Ok(modified(left) > modified(right)),
        b"-ot" => Ok(modified(left) < modified(right)),
        b"-ef" => Ok(files::same_file(left, right)),
        _ => return None,
    })
}
