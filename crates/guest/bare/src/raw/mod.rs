//! All `unsafe` code of the runtime programs: process start, and the system calls that rustix leaves to a C library.

#[cfg(any(feature = "freestanding", test))]
mod heap;
#[cfg(feature = "freestanding")]
mod symbols;

use crate::Invocation;
use alloc::vec::Vec;
use core::arch::asm;
use core::ffi::{CStr, c_char};
use core::time::Duration;
use linux_raw_sys::{general as linux, ioctl};
use rustix::fd::{AsRawFd, BorrowedFd};
use rustix::io::{Errno, Result};
use scratchkit_syntax::signal::{Signal, SignalSet};

// A 32-bit kernel has these calls twice, and only the newer takes 64-bit times.
#[cfg(target_pointer_width = "64")]
use linux::{__NR_clock_gettime as CLOCK_GETTIME, __NR_rt_sigtimedwait as SIGTIMEDWAIT};
#[cfg(target_pointer_width = "32")]
use linux::{__NR_clock_gettime64 as CLOCK_GETTIME, __NR_rt_sigtimedwait_time64 as SIGTIMEDWAIT};

/// Defines the entry point of a binary. `$main` is a `fn(Invocation) -> u8` that returns the exit code.
#[macro_export]
macro_rules! entry {
    ($main:path) => {
        // SAFETY: only `_start` calls this, with the stack pointer that the kernel set up.
        unsafe extern "C" fn start(stack: *const usize) -> ! {
            $crate::raw::reserve_standard_streams();
            // SAFETY: as above.
            $crate::raw::exit($main(unsafe { $crate::raw::invocation(stack) }))
        }
        #[cfg(target_arch = "x86_64")]
        core::arch::global_asm!(".globl _start", "_start: mov rdi, rsp", "call {}", sym start);
        #[cfg(target_arch = "aarch64")]
        core::arch::global_asm!(".globl _start", "_start: mov x0, sp", "bl {}", sym start);
        #[cfg(target_arch = "arm")]
        core::arch::global_asm!(".globl _start", ".type _start, %function", "_start: mov r0, sp", "bl {}", sym start);
        #[cfg(target_arch = "riscv64")]
        core::arch::global_asm!(".globl _start", "_start: mv a0, sp", "call {}", sym start);
        // The caller provides the table of contents in r2, and a frame for the callee to save registers in.
        #[cfg(target_arch = "powerpc64")]
        core::arch::global_asm!(".abiversion 2", ".globl _start", "_start: lis 2, .TOC.@ha", "addi 2, 2, .TOC.@l",
            "mr 3, 1", "clrrdi 1, 1, 4", "addi 1, 1, -128", "bl {}", "nop", sym start);
        #[cfg(target_arch = "s390x")]
        core::arch::global_asm!(".globl _start", "_start: lgr %r2, %r15", "aghi %r15, -160", "brasl %r14, {}", sym start);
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

/// Fills the number of each closed standard stream, which the next file would get, and with it our messages.
///
/// An epoll descriptor needs no file system, and can be neither read nor written. `exec` closes it again.
#[doc(hidden)]
pub fn reserve_standard_streams() {
    // SAFETY: takes no pointer.
    while let Ok(number) = unsafe { syscall(linux::__NR_epoll_create1, [linux::O_CLOEXEC as usize]) } {
        if number > 2 {
            // SAFETY: nothing else has this descriptor.
            let _ = unsafe { syscall(linux::__NR_close, [number]) };
            return;
        }
    }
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
#[inline(always)]
unsafe fn syscall<const N: usize>(number: u32, given: [usize; N]) -> Result<usize> {
    let [a, b, c, d, e, f] = core::array::from_fn(|at| given.get(at).copied().unwrap_or(0));
    let result: isize;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the kernel's calling convention; the caller vouches for the arguments.
    unsafe {
        asm!("syscall", inlateout("rax") number as usize => result, in("rdi") a, in("rsi") b, in("rdx") c,
            in("r10") d, in("r8") e, in("r9") f, lateout("rcx") _, lateout("r11") _, options(nostack));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the kernel's calling convention; the caller vouches for the arguments.
    unsafe {
        asm!("svc 0", in("x8") number as usize, inlateout("x0") a => result, in("x1") b, in("x2") c, in("x3") d,
            in("x4") e, in("x5") f, options(nostack));
    }
    #[cfg(target_arch = "arm")]
    // SAFETY: the kernel's calling convention; the caller vouches for the arguments.
    unsafe {
        asm!("svc 0", in("r7") number as usize, inlateout("r0") a => result, in("r1") b, in("r2") c, in("r3") d,
            in("r4") e, in("r5") f, options(nostack));
    }
    #[cfg(target_arch = "riscv64")]
    // SAFETY: the kernel's calling convention; the caller vouches for the arguments.
    unsafe {
        asm!("ecall", in("a7") number as usize, inlateout("a0") a => result, in("a1") b, in("a2") c, in("a3") d,
            in("a4") e, in("a5") f, options(nostack));
    }
    #[cfg(target_arch = "powerpc64")]
    // SAFETY: the kernel's calling convention, in which a flag marks a positive error; the caller vouches for the rest.
    unsafe {
        asm!("sc", "bns 2f", "neg 3, 3", "2:", inlateout("r0") number as usize => _, inlateout("r3") a => result,
            in("r4") b, in("r5") c, in("r6") d, in("r7") e, in("r8") f, clobber_abi("C"), options(nostack));
    }
    #[cfg(target_arch = "s390x")]
    // SAFETY: the kernel's calling convention; the caller vouches for the arguments.
    unsafe {
        asm!("svc 0", in("r1") number as usize, inlateout("r2") a => result, in("r3") b, in("r4") c, in("r5") d,
            in("r6") e, in("r7") f, options(nostack));
    }
    if (-4095..0).contains(&result) { Err(Errno::from_raw_os_error(-result as i32)) } else { Ok(result as usize) }
}

pub fn exit(code: u8) -> ! {
    loop {
        // SAFETY: takes no pointer.
        let _ = unsafe { syscall(linux::__NR_exit_group, [code.into()]) };
    }
}

/// Replaces the process, or returns why it could not.
pub fn execve(program: &CStr, args: &[&CStr], env: &[&CStr]) -> Errno {
    // A plain loop is several times smaller than `chain` and `collect`.
    let pointers = |strings: &[&CStr]| -> Vec<*const c_char> {
        let mut pointers = Vec::new();
        for at in 0..strings.len() + 1 {
            pointers.push(strings.get(at).map_or(core::ptr::null(), |string| string.as_ptr()));
        }
        pointers
    };
    let (args, env) = (pointers(args), pointers(env));
    let arguments = [program.as_ptr() as usize, args.as_ptr() as usize, env.as_ptr() as usize];
    // SAFETY: a C string and two null-terminated lists of C strings, all alive during the call.
    unsafe { syscall(linux::__NR_execve, arguments) }.err().unwrap_or(Errno::INVAL)
}

/// Returns the child's id in the parent, and 0 in the child. Only for programs with one thread.
pub fn fork() -> Result<i32> {
    let flags = linux::SIGCHLD as usize;
    let arguments = if cfg!(target_arch = "s390x") { [0, flags] } else { [flags, 0] };
    // SAFETY: with no flag but the exit signal, the child gets a copy of all memory, and no pointer is read.
    unsafe { syscall(linux::__NR_clone, arguments) }.map(|pid| pid as i32)
}

/// `kill(2)`, with its meanings of zero and negative targets. Unlike rustix's, it takes real-time signals.
pub fn kill(target: i32, signal: Signal) -> Result<()> {
    // SAFETY: takes no pointer.
    unsafe { syscall(linux::__NR_kill, [target as usize, signal as usize]) }.map(drop)
}

/// Blocks exactly `signals`, and returns what was blocked before.
pub fn set_blocked(signals: SignalSet) -> Result<SignalSet> {
    let mut before = SignalSet(0);
    let (new, old) = (&raw const signals.0 as usize, &raw mut before.0 as usize);
    // SAFETY: both point to sets of the size that is passed.
    unsafe { syscall(linux::__NR_rt_sigprocmask, [linux::SIG_SETMASK as usize, new, old, size_of::<u64>()]) }?;
    Ok(before)
}

/// Ignores `signal` or gives it its default action, and returns whether it was ignored before.
pub fn set_ignored(signal: Signal, ignored: bool) -> Result<bool> {
    // The kernel's `sigaction` is at most 32 bytes. The handler comes first: 0 default, 1 ignore.
    let [mut action, mut before] = [[0usize; 32 / size_of::<usize>()]; 2];
    action[0] = ignored.into();
    let arguments = [signal as usize, &raw const action as usize, &raw mut before as usize, size_of::<u64>()];
    // SAFETY: both point to a whole `sigaction`, and no handler is installed.
    unsafe { syscall(linux::__NR_rt_sigaction, arguments) }?;
    Ok(before[0] == 1)
}

/// Takes one pending signal of the blocked `signals`, or fails with `AGAIN` after `patience`.
/// The second value is the sender's id, if a process sent it with `kill`.
pub fn take_signal(signals: SignalSet, patience: Option<Duration>) -> Result<(Signal, Option<i32>)> {
    let timespec = patience.map(|time| [time.as_secs(), time.subsec_nanos().into()]);
    let timeout = timespec.as_ref().map_or(0, |time| time.as_ptr() as usize);
    let mut info = [0i32; size_of::<linux::siginfo_t>() / 4];
    let arguments = [&raw const signals.0 as usize, &raw mut info as usize, timeout, size_of::<u64>()];
    // SAFETY: a set of the size that is passed, room for a `siginfo_t`, and a `timespec` or null.
    let signal = unsafe { syscall(SIGTIMEDWAIT, arguments) }?;
    // The signal, an error number and a code; the sender follows, at the alignment of a pointer.
    let (code, sender) = (info[2], info[12_usize.next_multiple_of(size_of::<usize>()) / 4]);
    Ok((signal as Signal, (code == linux::SI_USER as i32).then_some(sender)))
}

/// Our process group, or 0 if it lies outside our PID namespace, which rustix cannot represent.
pub fn process_group() -> i32 {
    // SAFETY: takes no pointer.
    unsafe { syscall(linux::__NR_getpgid, [0]) }.unwrap_or(0) as i32
}

/// The foreground group of our controlling terminal, or 0 if it lies outside our PID namespace.
pub fn foreground_group(terminal: BorrowedFd<'_>) -> Result<i32> {
    let mut group = 0i32;
    let arguments = [terminal.as_raw_fd() as usize, ioctl::TIOCGPGRP as usize, &raw mut group as usize];
    // SAFETY: this request writes one `pid_t`.
    unsafe { syscall(linux::__NR_ioctl, arguments) }?;
    Ok(group)
}

pub fn set_foreground_group(terminal: BorrowedFd<'_>, group: i32) -> Result<()> {
    let arguments = [terminal.as_raw_fd() as usize, ioctl::TIOCSPGRP as usize, &raw const group as usize];
    // SAFETY: this request reads one `pid_t`.
    unsafe { syscall(linux::__NR_ioctl, arguments) }.map(drop)
}

/// Asks for `signal` when our parent dies. Unlike rustix's, it takes real-time signals.
pub fn set_parent_death_signal(signal: Signal) -> Result<()> {
    // SAFETY: this option takes no pointer.
    unsafe { syscall(linux::__NR_prctl, [linux_raw_sys::prctl::PR_SET_PDEATHSIG as usize, signal as usize]) }.map(drop)
}

/// The monotonic clock. rustix's would bring a parser for the vDSO.
pub fn now() -> Duration {
    let mut time = [0u64; 2];
    // SAFETY: room for one `timespec`. Nothing else could make the call fail.
    let _ = unsafe { syscall(CLOCK_GETTIME, [linux::CLOCK_MONOTONIC as usize, &raw mut time as usize]) };
    Duration::new(time[0], time[1] as u32)
}
