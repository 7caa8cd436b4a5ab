//! The symbols that compiled Rust code expects a C library and `std` to define.

use core::ffi::c_int;

#[global_allocator]
static ALLOCATOR: super::heap::Heap = super::heap::Heap::new();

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
    #[cfg(target_arch = "x86_64")]
    // SAFETY: both ranges hold `length` bytes, and the ABI keeps the direction flag clear.
    unsafe {
        core::arch::asm!("rep movsb", inout("rdi") to => _, inout("rsi") from => _, inout("rcx") length => _,
            options(nostack, preserves_flags));
    }
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: memcpy's contract is stricter than memmove's.
    unsafe {
        memmove(to, from, length);
    }
    to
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

// The compiler's own atomics ask for the processor's features. With none, they use the baseline instructions.
#[cfg(target_arch = "aarch64")]
#[unsafe(no_mangle)]
extern "C" fn getauxval(_: usize) -> usize {
    0
}
