//! Threads that move a container's input and output.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::thread::{self, JoinHandle};

/// How much of each stream is captured.
pub const MAX_OUTPUT: u64 = 16 << 20;

/// One of our own streams, without a buffer.
pub(crate) fn unbuffered(stream: impl AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

/// Copies until either side ends, and then closes both, so that the other end sees it.
pub(crate) fn relay(
    mut from: impl Read + Send + 'static,
    mut to: impl Write + Send + 'static,
) -> JoinHandle<io::Result<()>> {
    // `io::copy` would splice, which keeps a pipe locked while it waits for input.
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        loop {
            match from.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(count) => to.write_all(&buffer[..count])?,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    })
}

/// Keeps one byte more than the limit, to show that it was passed, and discards the rest.
pub(crate) fn collect(mut from: impl Read + Send + 'static) -> JoinHandle<io::Result<Vec<u8>>> {
    thread::spawn(move || {
        let mut bytes = Vec::new();
        from.by_ref().take(MAX_OUTPUT + 1).read_to_end(&mut bytes)?;
        io::copy(&mut from, &mut io::sink())?;
        Ok(bytes)
    })
}

/// Keeps the last `count` bytes.
pub(crate) fn tail(mut from: impl Read + Send + 'static, count: usize) -> JoinHandle<io::Result<Vec<u8>>> {
    thread::spawn(move || {
        let mut bytes = Vec::new();
        while from.by_ref().take(1 << 16).read_to_end(&mut bytes)? > 0 {
            bytes.drain(..bytes.len().saturating_sub(count));
        }
        Ok(bytes)
    })
}

pub(crate) fn finish<T>(thread: JoinHandle<io::Result<T>>) -> io::Result<T> {
    thread.join().expect("copying does not panic")
}
