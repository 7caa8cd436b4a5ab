//! An allocator for one thread. Sizes round up to a power of two, and each size keeps a list of its freed blocks.

use super::{linux, syscall};
use core::alloc::{GlobalAlloc, Layout};
use core::cell::Cell;

/// What is mapped at a time. A block of this size or more is a mapping of its own, and goes back to the kernel.
const CHUNK: usize = 256 << 10;
const SMALLEST_PAGE: usize = 4096;
#[cfg(target_pointer_width = "64")]
const MMAP: u32 = linux::__NR_mmap;
#[cfg(target_pointer_width = "32")]
const MMAP: u32 = linux::__NR_mmap2;

/// Addresses, with 0 for none. A freed block holds the address of the next.
struct SizeClass {
    freed: Cell<usize>,
    unused_start: Cell<usize>,
    unused_end: Cell<usize>,
}

pub struct Heap([SizeClass; CHUNK.ilog2() as usize]);

// SAFETY: no runtime program starts a thread or installs a signal handler.
unsafe impl Sync for Heap {}

impl Heap {
    pub const fn new() -> Self {
        Self([const { SizeClass { freed: Cell::new(0), unused_start: Cell::new(0), unused_end: Cell::new(0) } }; _])
    }

    fn class(&self, layout: Layout) -> Option<(&SizeClass, usize)> {
        let size = layout.size().max(layout.align()).max(size_of::<usize>()).next_power_of_two();
        Some((self.0.get(size.trailing_zeros() as usize)?, size))
    }

    fn take(&self, layout: Layout) -> Option<usize> {
        if layout.align() > SMALLEST_PAGE {
            return None;
        }
        let Some((class, size)) = self.class(layout) else { return map(layout.size()) };
        let freed = class.freed.get();
        if freed != 0 {
            // SAFETY: `dealloc` wrote this link, and nobody has had the block since.
            class.freed.set(unsafe { (freed as *const usize).read() });
            return Some(freed);
        }
        if class.unused_start == class.unused_end {
            class.unused_start.set(map(CHUNK)?);
            class.unused_end.set(class.unused_start.get() + CHUNK);
        }
        Some(class.unused_start.replace(class.unused_start.get() + size))
    }
}

fn map(size: usize) -> Option<usize> {
    let (access, kind) = (linux::PROT_READ | linux::PROT_WRITE, linux::MAP_PRIVATE | linux::MAP_ANONYMOUS);
    let arguments = [0, size, access as usize, kind as usize, usize::MAX, 0];
    // There the kernel reads them from memory.
    #[cfg(target_arch = "s390x")]
    let arguments = [&raw const arguments as usize];
    // SAFETY: a new anonymous mapping, at an address of the kernel's choice.
    unsafe { syscall(MMAP, arguments) }.ok()
}

// SAFETY: a block has one owner at a time, and is aligned to its size or to a page, whichever is less.
unsafe impl GlobalAlloc for Heap {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.take(layout).unwrap_or(0) as *mut u8
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match self.class(layout) {
            // SAFETY: the block is ours again, and has the size and alignment of a word at least.
            Some((class, _)) => unsafe { block.cast::<usize>().write(class.freed.replace(block as usize)) },
            // SAFETY: `take` mapped exactly this range.
            None => _ = unsafe { syscall(linux::__NR_munmap, [block as usize, layout.size()]) },
        }
    }
}

#[test]
fn blocks_are_aligned_apart_and_reused() {
    let heap = Heap::new();
    let sizes = [1, 7, 8, 9, 100, 4096, 5000, CHUNK / 2, CHUNK / 2 + 1, CHUNK * 3];
    let layouts = (0..200).map(|at| Layout::from_size_align(sizes[at % 10], 1 << (at % 13)).unwrap());
    let mut blocks: alloc::vec::Vec<_> = layouts.map(|layout| (heap.take(layout).unwrap(), layout)).collect();
    blocks.sort_by_key(|(address, _)| *address);
    assert!(blocks.windows(2).all(|pair| pair[0].0 + pair[0].1.size() <= pair[1].0));
    for (address, layout) in blocks {
        assert_eq!(address % layout.align(), 0);
        // SAFETY: taken above with this layout, and freed once.
        unsafe { heap.dealloc(address as *mut u8, layout) };
        assert!(layout.size() > CHUNK / 2 || heap.take(layout) == Some(address));
    }
}
