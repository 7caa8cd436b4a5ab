/// A rebuild consists mostly of small allocations. This allocator makes them faster than the C library's does.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    scratchkit::main()
}
