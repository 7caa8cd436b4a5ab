//! The runtime programs, run as images get them. These tests need no root and no other program.

mod closed_streams;
mod copy;
mod decompress;
mod init;
mod launch;
mod no_network;
mod probe;
mod script_sh;
mod tools;
