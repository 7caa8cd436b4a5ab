//! The gzip splicer. Chunks that libdeflate compressed apart become one stream, which another decoder reads back.
#![no_main]

#[path = "../../crates/oci/src/compress/gzip/splice.rs"]
mod splice;

use libdeflater::{CompressionLvl, Compressor};
use libfuzzer_sys::fuzz_target;
use scratchkit_fuzz::parts;
use std::io::Read;

const EMPTY_FINAL_BLOCK: [u8; 2] = [3, 0];

/// Appends bytes of ever rarer values. Long Huffman codes and several blocks need more data than an input has.
fn append_skewed_noise(chunk: &mut Vec<u8>, seed: u8, length: usize) {
    let mut state = u64::from(seed);
    chunk.extend((0..length).map(|_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state.leading_zeros() as u8) << (seed % 4) | (state >> 24) as u8 & ((1 << (seed % 4)) - 1)
    }));
}

fuzz_target!(|input: &[u8]| {
    let (mut raw, mut stream) = (Vec::new(), Vec::new());
    for part in parts(input).take(4) {
        let [level, noise, text @ ..] = part else { continue };
        // The text comes twice, for matches at a distance.
        let mut chunk = text.to_vec();
        append_skewed_noise(&mut chunk, *level, usize::from(*noise).pow(2) / 2);
        chunk.extend(text);

        let mut compressor = Compressor::new(CompressionLvl::new(i32::from(level % 12) + 1).unwrap());
        let mut deflated = vec![0; compressor.deflate_compress_bound(chunk.len()) + 8];
        let length = compressor.deflate_compress(&chunk, &mut deflated).unwrap();
        let length = splice::make_continuable(&mut deflated, length);
        stream.extend(&deflated[..length]);
        raw.extend(chunk);
    }
    stream.extend(EMPTY_FINAL_BLOCK);

    let (mut decoder, mut inflated) = (flate2::read::DeflateDecoder::new(&stream[..]), Vec::new());
    decoder.read_to_end(&mut inflated).unwrap();
    assert!(inflated == raw);
    assert_eq!(decoder.total_in(), stream.len() as u64);
});
