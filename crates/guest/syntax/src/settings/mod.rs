//! What the builder leaves for the launcher.

mod decode;
mod encode;

use crate::step::Step;
use alloc::vec::Vec;

pub const PATH: &str = "/etc/scratchkit/launch";
pub const MAX_SIZE: usize = 1 << 20;

/// A uid and a gid.
pub type Ids = (u32, u32);
pub type Texts<'a> = Vec<&'a [u8]>;
/// Each has a variable's name first.
pub type Pairs<'a> = Vec<(&'a [u8], &'a [u8])>;

#[derive(Default)]
pub struct Settings<'a> {
    pub choice: Choice<'a>,
    pub trust: Texts<'a>,
    pub secrets: Texts<'a>,
    pub unset_secrets: bool,
    pub aliases: Pairs<'a>,
    pub expand: bool,
    pub folders: Vec<Folder<'a>>,
    pub umask: Option<u32>,
    pub user: Option<User<'a>>,
    pub account: Option<Account<'a>>,
    pub steps: Vec<Step<'a>>,
    pub data: Option<Data<'a>>,
}

/// What decides the command, and whether the container is prepared for it.
#[derive(Default)]
pub struct Choice<'a> {
    pub default_command: Texts<'a>,
    /// The endings of first arguments that name no program.
    pub default_command_for: Texts<'a>,
    pub only_for: Texts<'a>,
    pub not_with: Texts<'a>,
    pub arguments: Texts<'a>,
}

#[derive(Default)]
pub struct Folder<'a> {
    pub path: &'a [u8],
    pub mode: Option<u32>,
    pub owner: Option<Ids>,
    pub is_written: bool,
}

pub struct User<'a> {
    pub ids: Ids,
    pub groups: Vec<u32>,
    pub home: &'a [u8],
}

/// The passwd entry for a uid that has none.
#[derive(Default)]
pub struct Account<'a> {
    pub name: &'a [u8],
    pub home: &'a [u8],
    /// The library that makes glibc read another passwd file.
    pub wrapper: Option<&'a [u8]>,
}

/// A server's data folder.
#[derive(Default)]
pub struct Data<'a> {
    pub variable: &'a [u8],
    pub locate: Vec<Step<'a>>,
    pub mode: Option<u32>,
    pub subfolder: Option<&'a [u8]>,
    pub other_folders: Texts<'a>,
    pub version_files: Texts<'a>,
    pub version: Option<&'a [u8]>,
    pub default_files: Option<&'a [u8]>,
    pub linked_files: Texts<'a>,
    pub first_start: Vec<Step<'a>>,
}

impl<'a> Settings<'a> {
    pub fn all_steps(&self) -> impl Iterator<Item = &Step<'a>> {
        self.steps.iter().chain(self.data.iter().flat_map(|data| data.locate.iter().chain(&data.first_start)))
    }
}
