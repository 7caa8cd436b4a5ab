use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn gzip(bytes: &[u8], jobs: usize, write_size: usize) -> Vec<u8> {
    let mut out = Vec::new();
    let write = |input: &mut Input| Ok(bytes.chunks(write_size).try_for_each(|piece| input.write_all(piece))?);
    assert_eq!(compress(&mut out, None, jobs, write).unwrap(), digest::of(bytes));
    out
}

/// This decoder stops after the first member, and is not libdeflate.
fn gunzip(bytes: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    flate2::read::GzDecoder::new(bytes).read_to_end(&mut out).unwrap();
    out
}

/// Runs that make libdeflate write stored, fixed and dynamic blocks, long codes and far matches.
fn mixture(runs: &[(u8, usize)]) -> Vec<u8> {
    let (mut bytes, mut state) = (Vec::new(), 0x9e37_79b9_7f4a_7c15_u64);
    for &(kind, length) in runs {
        for _ in 0..length {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let random = (state >> 32) as u32;
            bytes.push(match kind {
                0 => random as u8,
                1 => 0,
                2 => b'a' + random.leading_zeros() as u8,
                _ if random.is_multiple_of(50) || bytes.len() < 30_000 => random as u8 % 40,
                _ => bytes[bytes.len() - 1 - length % 30_000],
            });
        }
    }
    bytes
}

#[test]
fn the_output_depends_on_neither_the_chunks_in_flight_nor_write_sizes() {
    let bytes = mixture(&[(0, 900_000), (2, 1_300_000), (3, 1_000_001), (1, 400_000), (3, 6_000_000)]);
    let expected = gzip(&bytes, 1, usize::MAX);
    assert_eq!(gunzip(&expected), bytes);
    assert!(gzip(&bytes, 7, 4097) == expected);
}

#[test]
fn sizes_around_a_chunk_round_trip() {
    for size in [0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK] {
        let bytes = mixture(&[(2, size)]);
        assert!(gunzip(&gzip(&bytes, 2, 1 << 16)) == bytes, "{size}");
    }
}

#[test]
fn a_failed_write_is_the_error_that_is_reported() {
    let mut room = [0; 100];
    let endless = |input: &mut Input| Ok(io::copy(&mut io::repeat(1), input).map(drop)?);
    let error = compress(&mut &mut room[..], None, 1, endless).unwrap_err();
    assert_eq!(error.downcast_ref::<io::Error>().unwrap().kind(), io::ErrorKind::WriteZero);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_input_round_trips(runs in prop::collection::vec((0..4_u8, prop_oneof![0..200_usize, 0..60_000_usize]), 0..5)) {
        let bytes = mixture(&runs);
        prop_assert!(gunzip(&gzip(&bytes, 1, 1 << 16)) == bytes);
    }
}
