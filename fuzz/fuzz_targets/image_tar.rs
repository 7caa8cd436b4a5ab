//! The `tar` in images: its gzip and its headers. The members that it read can be written and read again unchanged.
#![no_main]

extern crate alloc;

#[allow(dead_code)]
#[path = "../../crates/guest/tools/src/tar/header.rs"]
mod header;
#[path = "../../crates/guest/tools/src/tar/stream.rs"]
mod stream;

use header::Member;
use libfuzzer_sys::fuzz_target;
use rustix::fs::{MemfdFlags, memfd_create};
use scratchkit_bare::report::Outcome;
use scratchkit_fuzz::with_tar_checksums;
use std::fs::File;
use std::io::{Seek, Write};
use std::os::fd::AsFd;
use stream::{Input, Output};

/// gzip expands a thousandfold, and large bodies would only slow the search.
const MAX_BODY: u64 = 64 << 10;

fn memory_file() -> File {
    memfd_create("archive", MemfdFlags::empty()).unwrap().into()
}

/// The members before the first fault count too, since `tar -x` has unpacked them by then.
fn read(mut file: File, members: &mut Vec<(Member, Vec<u8>)>) -> Outcome {
    file.rewind().unwrap();
    let mut input = Input::new(file.as_fd(), false)?;
    while let Some(member) = header::read(&mut input)?.filter(|member| member.size <= MAX_BODY) {
        let mut body = vec![0; member.size as usize + header::padding(member.size).len()];
        if input.fill(&mut body)? < body.len() {
            return Err(stream::cut_short());
        }
        members.push((member, body));
    }
    input.finish()
}

fn fields((member, body): &(Member, Vec<u8>)) -> impl PartialEq + std::fmt::Debug {
    (&member.name, &member.link, member.kind, member.mode, member.uid, member.gid, member.mtime, body)
}

fuzz_target!(|input: &[u8]| {
    let (mut file, mut members) = (memory_file(), Vec::new());
    file.write_all(&with_tar_checksums(input)).unwrap();
    let _ = read(file, &mut members);
    // `tar -c` takes its names from the file system, where none has a zero byte.
    members.retain(|(member, _)| !member.name.contains(&0) && !member.link.contains(&0));

    let (file, mut again) = (memory_file(), Vec::new());
    let mut output = Output::new(file.as_fd(), input.len().is_multiple_of(7)).unwrap();
    for (member, body) in &members {
        header::write(member, &mut output).and_then(|()| output.write(body)).unwrap();
    }
    output.write(&[0; 1024]).and_then(|()| output.finish()).unwrap();
    read(file, &mut again).unwrap();
    assert_eq!(Vec::from_iter(again.iter().map(fields)), Vec::from_iter(members.iter().map(fields)));
});
