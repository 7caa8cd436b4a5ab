//! ELF files, and the search for what they load. The input is a program, and then a library that it may need.
#![no_main]

use libfuzzer_sys::fuzz_target;
use scratchkit_analysis::closure;
use scratchkit_fuzz::tree_of;
use scratchkit_oci::Platform;

const FILES: [&str; 3] = ["/usr/bin/app", "/usr/lib/libone.so.1", "/lib64/ld-linux-x86-64.so.2"];

fuzz_target!(|input: &[u8]| {
    let _ = scratchkit_analysis::imported_symbols(&scratchkit_tree::Content::memory(input.to_vec()), |_| true);
    let tree = tree_of(&FILES, input);
    let Ok(found) = closure::of(&tree, Platform::Amd64, &[FILES[0].parse().unwrap()], &[], &Default::default()) else {
        return;
    };
    let named = found.paths.iter().chain(found.missing.iter().flat_map(|missing| &missing.needed_by));
    for path in named {
        assert!(tree.get(path).is_some(), "{path} is not in the tree");
    }
});
