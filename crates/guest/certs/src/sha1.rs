//! SHA-1, as FIPS 180-4 gives it, for the checksum of Java's trust store. The crate's is unrolled, and far larger.

use alloc::vec::Vec;

pub(crate) fn digest(mut message: Vec<u8>) -> Vec<u8> {
    let bits = message.len() as u64 * 8;
    message.push(0x80);
    message.resize((message.len() + 8).next_multiple_of(64) - 8, 0);
    message.extend_from_slice(&bits.to_be_bytes());

    let mut state: [u32; 5] = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476, 0xc3d2_e1f0];
    for block in message.as_chunks::<64>().0 {
        let (mut words, [mut a, mut b, mut c, mut d, mut e]) = ([0; 80], state);
        for round in 0..80 {
            words[round] = match block.as_chunks().0.get(round) {
                Some(word) => u32::from_be_bytes(*word),
                None => (words[round - 3] ^ words[round - 8] ^ words[round - 14] ^ words[round - 16]).rotate_left(1),
            };
            let (mixed, constant) = match round / 20 {
                0 => (b & c | !b & d, 0x5a82_7999),
                1 => (b ^ c ^ d, 0x6ed9_eba1),
                2 => (b & c | b & d | c & d, 0x8f1b_bcdc),
                _ => (b ^ c ^ d, 0xca62_c1d6),
            };
            let sum = [mixed, constant, e, words[round]].into_iter().fold(a.rotate_left(5), u32::wrapping_add);
            [a, b, c, d, e] = [sum, a, b.rotate_left(30), c, d];
        }
        for (word, more) in state.iter_mut().zip([a, b, c, d, e]) {
            *word = word.wrapping_add(more);
        }
    }
    state.map(u32::to_be_bytes).as_flattened().to_vec()
}

#[test]
fn every_padding_gives_what_the_crate_gives() {
    use ::sha1::Digest;
    for length in 0..=200 {
        let message = Vec::from_iter(0..length);
        assert_eq!(digest(message.clone()), ::sha1::Sha1::digest(&message)[..]);
    }
}
