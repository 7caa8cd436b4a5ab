//! Runs the steps on a text, each at most once for each position.

use super::step::Step;
use alloc::vec;
use alloc::vec::Vec;

pub fn finds(steps: &[Step], text: &[u8]) -> bool {
    let mut last_run_at = vec![usize::MAX; steps.len()];
    let (mut here, mut further) = (Vec::new(), Vec::new());
    let mut before = None;
    for position in 0..text.len() + 1 {
        let after = text.get(position).copied();
        // A match may start anywhere.
        here.push(0);
        while let Some(index) = here.pop() {
            let Some((step, last)) = steps.get(index).zip(last_run_at.get_mut(index)) else { return true };
            if core::mem::replace(last, position) == position {
                continue;
            }
            match step {
                Step::Byte(set) if after.is_some_and(|byte| set.has(byte)) => further.push(index + 1),
                Step::At(place) if place.is_between(before, after) => here.push(index + 1),
                Step::Byte(_) | Step::At(_) => {}
                Step::Jump(distance) => here.push(index.wrapping_add_signed(*distance)),
                Step::Fork(distance) => {
                    here.push(index + 1);
                    here.push(index.wrapping_add_signed(*distance));
                }
            }
        }
        (here, further, before) = (further, here, after);
    }
    false
}
