//! The usual wording of errors, which people search their logs for.

use rustix::io::Errno;
use scratchkit_syntax::text::nth_item;

/// Makes two lists in the same order. A `match` would be larger, in every program.
macro_rules! reasons {
    ($($name:ident $text:literal)*) => {
        const ERRORS: &[Errno] = &[$(Errno::$name),*];
        const TEXTS: &[u8] = concat!($($text, ","),*).as_bytes();
    };
}

reasons! {
    PERM "Operation not permitted"
    NOENT "No such file or directory"
    SRCH "No such process"
    IO "Input/output error"
    NXIO "No such device or address"
    TOOBIG "Argument list too long"
    NOEXEC "Exec format error"
    BADF "Bad file descriptor"
    AGAIN "Resource temporarily unavailable"
    NOMEM "Cannot allocate memory"
    ACCESS "Permission denied"
    BUSY "Device or resource busy"
    EXIST "File exists"
    XDEV "Invalid cross-device link"
    NOTDIR "Not a directory"
    ISDIR "Is a directory"
    INVAL "Invalid argument"
    MFILE "Too many open files"
    TXTBSY "Text file busy"
    FBIG "File too large"
    NOSPC "No space left on device"
    ROFS "Read-only file system"
    MLINK "Too many links"
    PIPE "Broken pipe"
    NAMETOOLONG "File name too long"
    NOSYS "Function not implemented"
    NOTEMPTY "Directory not empty"
    LOOP "Too many levels of symbolic links"
    LIBBAD "Accessing a corrupted shared library"
    OPNOTSUPP "Operation not supported"
    STALE "Stale file handle"
    DQUOT "Disk quota exceeded"
}

pub fn reason(errno: Errno) -> Option<&'static [u8]> {
    nth_item(TEXTS, ERRORS.iter().position(|known| *known == errno)?)
}
