//! All `unsafe` code of the runtime programs: process start, and the system calls that rustix leaves to a C library.

use crate::Invocation;
use alloc::vec::Vec;
use core::arch::asm;
use core::ffi::{CStr, c_char};
use rustix::fd::BorrowedFd;
use rustix::io::{Errno, Result};

/// Defines the entry point of a binary. `$main` is a `fn(Invocation) -> u8` that returns the exit code.
#[macro_export]
macro_rules! entry {
    ($main:path) => {
        // SAFETY: only `_start` calls this, with the stack pointer that the kernel set up.
        unsafe extern "C" fn start(stack: *const usize) -> ! {
            // SAFETY: as above.
            $crate::raw::exit($main(unsafe { $crate::raw::invocation(stack) }))
        }
        #[cfg(target_arch = "x86_64")]
        core::arch::global_asm!(".globl _start", "_start: mov rdi, rsp", "call {}", sym start);
        #[cfg(target_arch = "aarch64")]
        core::arch::global_asm!(".globl _start", "_start: mov x0, sp", "bl {}", sym start);
    };
}

/// Reads the arguments and the environment from the initial stack.
///
/// # Safety
/// `stack` is the stack pointer at process entry.
#[doc(hidden)]
pub unsafe fn invocation(stack: *const usize) -> Invocation {
    let mut next: *const *const c_char = stack.wrapping_add(1).cast();
    let mut list = || {
        let mut strings = Vec::new();
        loop {
            // SAFETY: the ABI puts two null-terminated lists of pointers after the argument count.
            let string = unsafe { next.read() };
            next = next.wrapping_add(1);
            if string.is_null() {
                return strings;
            }
            // SAFETY: each points to a C string that lives, unchanged, as long as the process.
            strings.push(unsafe { CStr::from_ptr(string) });
        }
    };
    Invocation { args: list(), env: list() }
}

pub fn stdin() -> BorrowedFd<'static> {
    standard_stream(0)
}

pub fn stdout() -> BorrowedFd<'static> {
    standard_stream(1)
}

pub fn stderr() -> BorrowedFd<'static> {
    standard_stream(2)
}

fn standard_stream(number: i32) -> BorrowedFd<'static> {
    // SAFETY: no runtime program closes a standard stream.
    unsafe { BorrowedFd::borrow_raw(number) }
}

/// # Safety
/// The arguments are valid for the call `number`.
unsafe fn syscall(number: u32, [a, b, c, d, e]: [usize; 5]) -> Result<usize> {
    let result: isize;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the kernel's calling convention; the caller vouches for the arguments.
    unsafe {
        asm!("syscall", inlateout("rax") number as usize => result, in("rdi") a, in("rsi") b, in("rdx") c,
            in("r10") d, in("r8") e, lateout("rcx") _, lateout("r11") _, options(nostack));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the kernel's calling convention; the caller vouches for the arguments.
    unsafe {
        asm!("svc 0", in("x8") number as usize, inlateout("x0") a => result, in("x1") b, in("x2") c, in("x3") d,
            in("x4") e, options(nostack));
    }
    if (-4095..0).contains(&result) { Err(Errno::from_raw_os_error(-result as i32)) } else { Ok(result as usize) }
}

pub fn exit(code: u8) -> ! {
    loop {
        // SAFETY: takes no pointer.
        let _ = unsafe { syscall(linux_raw_sys::general::__NR_exit_group, [code.into(), 0, 0, 0, 0]) };
    }
}

/// Replaces the process, or returns why it could not.
pub fn execve(program: &CStr, args: &[&CStr], env: &[&CStr]) -> Errno {
    let pointers = |strings: &[&CStr]| -> Vec<*const c_char> {
        strings.iter().map(|string| string.as_ptr()).chain([core::ptr::null()]).collect()
    };
    let (args, env) = (pointers(args), pointers(env));
    let arguments = [program.as_ptr() as usize, args.as_ptr() as usize, env.as_ptr() as usize, 0, 0];
    // SAFETY: a C string and two null-terminated lists of C strings, all alive during the call.
    unsafe { syscall(linux_raw_sys::general::__NR_execve, arguments) }.err().unwrap_or(Errno::INVAL)
}

/// The symbols that compiled Rust code expects a C library and `std` to define.
#[cfg(feature = "freestanding")]
mod symbols {
    use core::ffi::c_int;

    #[global_allocator]
    static ALLOCATOR: rustix_dlmalloc::GlobalDlmalloc = rustix_dlmalloc::GlobalDlmalloc;

    // The location is left out: it would put the build machine's paths into the program.
    #[panic_handler]
    fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
        let _ = rustix::io::write(super::stderr(), b"scratchkit: internal error, or out of memory\n");
        super::exit(134)
    }

    // SAFETY (all `no_mangle` below): no C library is linked, so each name is defined once. Callers keep C's contract.
    // Volatile accesses stop the optimiser from turning these loops back into calls to themselves.

    #[unsafe(no_mangle)]
    unsafe extern "C" fn memmove(to: *mut u8, from: *const u8, length: usize) -> *mut u8 {
        let forwards = (to as usize).wrapping_sub(from as usize) >= length;
        for step in 0..length {
            let at = if forwards { step } else { length - 1 - step };
            // SAFETY: both ranges hold `length` bytes.
            unsafe { to.add(at).write_volatile(from.add(at).read()) };
        }
        to
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn memcpy(to: *mut u8, from: *const u8, length: usize) -> *mut u8 {
        // SAFETY: memcpy's contract is stricter than memmove's.
        unsafe { memmove(to, from, length) }
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn memset(to: *mut u8, byte: c_int, length: usize) -> *mut u8 {
        // SAFETY: the range holds `length` bytes.
        (0..length).for_each(|at| unsafe { to.add(at).write_volatile(byte as u8) });
        to
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, length: usize) -> c_int {
        // SAFETY: both ranges hold `length` bytes.
        let difference = |at| unsafe { c_int::from(left.add(at).read_volatile()) - c_int::from(right.add(at).read()) };
        (0..length).map(difference).find(|difference| *difference != 0).unwrap_or(0)
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn bcmp(left: *const u8, right: *const u8, length: usize) -> c_int {
        // SAFETY: the same contract.
        unsafe { memcmp(left, right, length) }
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn strlen(string: *const u8) -> usize {
        // SAFETY: reads up to the terminating zero and no further.
        (0..).take_while(|at| unsafe { string.add(*at).read_volatile() } != 0).count()
    }

    // The precompiled `alloc` refers to these two. Panics abort, so nothing calls them.
    #[unsafe(no_mangle)]
    extern "C" fn rust_eh_personality() {}

    #[unsafe(no_mangle)]
    extern "C" fn _Unwind_Resume() {}
}
