//! What no builder can avoid: libdeflate and SHA-256 over bytes in memory, on all cores.

use super::measure::Cost;
use anyhow::Result;
use libdeflater::{CompressionLvl, Compressor};
use sha2::{Digest, Sha256};
use std::hint::black_box;
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

const CHUNK: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Compress,
    /// Also hashes the bytes before and after.
    CompressAndHash,
}

pub fn cost(bytes: &[u8], level: i32, work: Work) -> Result<Cost> {
    let (chunks, cores, start) = (Mutex::new(bytes.chunks(CHUNK)), thread::available_parallelism()?, Instant::now());
    let share = || {
        let mut compressor = Compressor::new(CompressionLvl::new(level).expect("a level of libdeflate"));
        let mut out = vec![0; compressor.deflate_compress_bound(CHUNK)];
        while let Some(chunk) = chunks.lock().ok().and_then(|mut chunks| chunks.next()) {
            let length = compressor.deflate_compress(chunk, &mut out).expect("the buffer has the worst case's size");
            if work == Work::CompressAndHash {
                black_box((Sha256::digest(chunk), Sha256::digest(&out[..length])));
            }
        }
    };
    thread::scope(|scope| (0..cores.get()).for_each(|_| drop(scope.spawn(share))));
    Ok(Cost { seconds: start.elapsed().as_secs_f64(), peak_bytes: 0.0 })
}
