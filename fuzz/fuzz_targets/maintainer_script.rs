//! The model of the shell. Any script ends without a panic.
#![no_main]

use libfuzzer_sys::fuzz_target;
use scratchkit_shell::{Call, Machine, Status, System, Treatment, decode, run_script};
use scratchkit_tree::{Accounts, Tree};

struct Plain;

impl System for Plain {
    fn treatment(&self, _: &str) -> Option<Treatment> {
        None
    }

    fn run(&mut self, _: &mut Call<'_>) -> Status {
        None
    }
}

fuzz_target!(|input: &[u8]| {
    let mut machine = Machine::new(Tree::default(), Accounts::default());
    run_script(&decode(input), &["postinst", "configure"], &[], &mut machine, &mut Plain);
});
