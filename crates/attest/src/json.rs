//! Writing JSON documents that are too large to build in memory.

use serde::{Serialize, Serializer};
use serde_json::Value;
use std::io::{self, Write};

/// A JSON array whose items are made one at a time, while it is written.
pub(crate) struct LazyList<I>(pub(crate) I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for LazyList<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// Another crate of a program can make serde_json keep keys in the order of insertion, which must not change a document.
pub(crate) fn sorted(mut value: Value) -> Value {
    value.sort_all_objects();
    value
}

/// Indented, with a final line end. `out` gets many small writes, so it should have a buffer.
pub(crate) fn write_pretty(document: &impl Serialize, mut out: impl Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut out, document)?;
    out.write_all(b"\n")
}
