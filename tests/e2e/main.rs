//! Tests against real consumers and peers. They need root; `cargo xtask e2e` runs them.

mod archive;
mod base_image;
mod cargo_source;
mod certificates;
mod compression;
mod container_config;
mod copy_faults;
mod copy_gnu;
mod debian;
mod faults;
mod gnu;
mod gnu_tree;
mod init;
mod installed;
mod kubernetes;
mod launch;
mod libraries;
mod probe;
mod push;
mod read_back;
mod recipes;
mod reproducible;
mod run;
mod sandbox;
mod tools;
mod workloads;
