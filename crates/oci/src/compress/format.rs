//! How a layer's tar stream becomes its blob.

use super::gzip;
use super::sink::{Sink, hash_into};
use oci_spec::image::{Digest, MediaType};
use scratchkit_common::{Result, bail, ensure};
use std::io::Write;
use zstd::stream::raw::CParameter;

// These constants decide the digest of every zstd layer.
const ZSTD_LEVEL: u8 = 3;
const ZSTD_JOB: u32 = 4 << 20;

/// A format and its level. Neither the number of threads nor the machine changes what it makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compression {
    format: Format,
    stated_level: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    /// Without a level, each chunk gets the one that suits it.
    Gzip(Option<u8>),
    Zstd(u8),
}

impl Default for Compression {
    fn default() -> Self {
        Self { format: Format::Gzip(None), stated_level: None }
    }
}

impl Compression {
    pub const FORMATS: [&str; 2] = ["gzip", "zstd"];

    pub fn new(name: &str, level: Option<u8>) -> Result<Self> {
        let (format, highest) = match name {
            "gzip" => (Format::Gzip(level), 12),
            // Higher levels need more memory to unpack than decoders allow by default.
            "zstd" => (Format::Zstd(level.unwrap_or(ZSTD_LEVEL)), 19),
            _ => bail!("{name:?} is no compression", hint = "use gzip or zstd"),
        };
        ensure!(level.is_none_or(|level| (1..=highest).contains(&level)), "{name} has the levels 1 to {highest}");
        Ok(Self { format, stated_level: level })
    }

    /// For a layer that asks for a gzip level of its own. Another format, or a level for all layers, wins.
    pub(crate) fn or(self, layers_own: Option<Self>) -> Self {
        layers_own.filter(|_| self == Self::default()).unwrap_or(self)
    }

    /// The level that it was given, if any.
    pub fn stated_level(self) -> Option<u8> {
        self.stated_level
    }

    pub(crate) fn media_type(self) -> MediaType {
        match self.format {
            Format::Gzip(_) => MediaType::ImageLayerGzip,
            Format::Zstd(_) => MediaType::ImageLayerZstd,
        }
    }

    /// Everything besides the tar stream that decides the blob.
    pub(crate) fn identity(self) -> String {
        let encoder = match self.format {
            Format::Gzip(level) => gzip::identity(level),
            Format::Zstd(level) => format!("zstd {} {level} {ZSTD_JOB}", zstd::zstd_safe::version_number()),
        };
        format!("{} {encoder}", env!("CARGO_PKG_VERSION"))
    }

    /// Compresses what `produce` writes into `out`, and returns the digest of the uncompressed bytes.
    pub(crate) fn compress(
        self,
        out: &mut (impl Write + Send),
        jobs: usize,
        produce: impl FnOnce(&mut dyn Sink) -> Result<()>,
    ) -> Result<Digest> {
        let level = match self.format {
            Format::Gzip(level) => return gzip::compress(out, level, jobs, |input| produce(input)),
            Format::Zstd(level) => level,
        };
        let mut encoder = zstd::Encoder::new(out, level.into())?;
        // With any number of workers from one up, zstd writes the same single frame.
        encoder.multithread(jobs.try_into()?)?;
        encoder.set_parameter(CParameter::JobSize(ZSTD_JOB))?;
        encoder.include_checksum(true)?;
        let digest = hash_into(&mut encoder, produce)?;
        encoder.finish()?;
        Ok(digest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Read;

    #[test]
    fn zstd_is_one_frame_that_depends_on_neither_threads_nor_write_sizes() {
        let job = ZSTD_JOB as usize;
        let all: Vec<u8> = (0..job as u64 / 2 + 1).flat_map(|n| (n * n % 9973).to_le_bytes()).collect();
        for size in [0, 1, job, 4 * job, 4 * job + 1] {
            let [one, many] = [(1, usize::MAX), (5, 4097)].map(|(jobs, step)| {
                let mut out = Vec::new();
                let write = |sink: &mut dyn Sink| Ok(all[..size].chunks(step).try_for_each(|it| sink.write_all(it))?);
                Compression::new("zstd", Some(1)).unwrap().compress(&mut out, jobs, write).unwrap();
                out
            });
            let mut back = Vec::new();
            zstd::Decoder::new(&one[..]).unwrap().single_frame().read_to_end(&mut back).unwrap();
            assert!(one == many && back == all[..size], "{size}");
        }
    }
}
