//! Shares a budget of layers among source packages, so that a change to one of them moves few others.
//!
//! The pieces stand in a row, which is cut behind those with the strongest claims. A piece's place in the row and its
//! claim follow from its own name and rough size, and never from its rank among the others. So a new piece joins or
//! splits one group, and takes the cut of at most one other. Small pieces have a row and a budget of their own, so they
//! never disturb a large one.

use scratchkit_tree::digest;
use std::cmp::Reverse;

/// The bytes from which a binary package is large. Like all of this file, it decides digests.
pub(super) const LARGE: u64 = 256 << 10;
/// One layer in this many is for the small pieces.
const SMALL_SHARE: usize = 4;

/// The large or the small binary packages of one source.
pub(super) struct Piece {
    pub(super) name: String,
    /// `None` for the small ones.
    pub(super) size: Option<u64>,
    /// Most images have it, so it lies lowest.
    pub(super) is_foundation: bool,
}

impl Piece {
    /// Its size, rounded down to a power of four, so that an update seldom changes it.
    fn weight(&self) -> u64 {
        self.size.map_or(1, |size| 1 << (size.max(1).ilog2() & !1))
    }

    /// The weight, divided by a fraction that the name gives. Groups then come out at similar sizes, whereas cutting
    /// behind the heaviest would leave all others in one.
    fn claim(&self) -> (bool, u128) {
        let hash = digest::of(self.name.as_bytes());
        let fraction = u128::from_str_radix(&hash.digest()[..8], 16).expect("a digest is hex") + 1;
        (self.is_foundation, (u128::from(self.weight()) << 64) / fraction)
    }
}

/// The places of the pieces in each layer, lowest first. Docker's classic store pulls every layer above a changed one
/// again, so heavier pieces lie lower.
pub(super) fn group(pieces: &[Piece], budget: usize) -> Vec<Vec<usize>> {
    let mut row = Vec::from_iter(0..pieces.len());
    row.sort_by_key(|at| (!pieces[*at].is_foundation, Reverse(pieces[*at].weight()), &pieces[*at].name));
    if budget <= 1 {
        return cut(pieces, &row, 1);
    }
    let (large, small): (Vec<usize>, Vec<usize>) = row.into_iter().partition(|at| pieces[*at].size.is_some());
    let for_small = budget.div_ceil(SMALL_SHARE);
    [cut(pieces, &large, budget - for_small), cut(pieces, &small, for_small)].concat()
}

fn cut(pieces: &[Piece], row: &[usize], groups: usize) -> Vec<Vec<usize>> {
    // The row ends behind its last piece anyway.
    let mut ends = row[..row.len().saturating_sub(1)].to_vec();
    ends.sort_by_cached_key(|at| Reverse(pieces[*at].claim()));
    ends.truncate(groups - 1);
    row.split_inclusive(|at| ends.contains(at)).map(<[usize]>::to_vec).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use scratchkit_tests::Seeded;

    fn piece(random: &mut Seeded, number: usize) -> Piece {
        let size = (random.below(2) == 0).then(|| (LARGE + random.below(LARGE as usize) as u64) << random.below(7));
        Piece { name: format!("{}-{number}", random.below(1000)), size, is_foundation: false }
    }

    #[test]
    fn a_piece_more_or_less_changes_at_most_three_groups_of_its_own_kind() {
        for seed in 0..500 {
            let random = &mut Seeded::new(seed);
            let (budget, last) = (2 + random.below(40), random.below(120));
            let pieces = Vec::from_iter((0..=last).map(|number| piece(random, number)));
            let (without, with) = (group(&pieces[..last], budget), group(&pieces, budget));

            let mut all = with.concat();
            all.sort_unstable();
            assert!(with.len() <= budget && all.into_iter().eq(0..=last), "seed {seed}");
            for (from, to) in [(&without, &with), (&with, &without)] {
                let new = Vec::from_iter(to.iter().filter(|group| !from.contains(group)));
                let is_same_kind = |at: &usize| pieces[*at].size.is_some() == pieces[last].size.is_some();
                assert!(new.len() <= 3 && new.iter().copied().flatten().all(is_same_kind), "seed {seed}: {new:?}");
            }
        }
    }

    #[test]
    fn far_more_pieces_than_layers_leave_no_layer_with_most_of_them() {
        for seed in 0..100 {
            let random = &mut Seeded::new(seed);
            let pieces = Vec::from_iter((0..300).map(|number| piece(random, number)));
            let bytes = |group: &Vec<usize>| group.iter().filter_map(|at| pieces[*at].size).sum::<u64>();
            let sizes = Vec::from_iter(group(&pieces, 32).iter().map(bytes));
            assert!(sizes.iter().all(|size| 2 * size < sizes.iter().sum()), "seed {seed}: {sizes:?}");
        }
    }
}
