//! The command line of `cp`.

use super::checksum::Checksum;
use crate::files;
use crate::operands::Placement;
use crate::report::Outcome;
use alloc::vec::Vec;
use core::ffi::CStr;
use scratchkit_bare::mode::ModeChange;
use scratchkit_bare::options::{self, Spec, Takes};
use scratchkit_bare::path::Quoted;
use scratchkit_bare::text;

pub const USAGE: &str = "\
Usage: cp [OPTION]... SOURCE DESTINATION
       cp [OPTION]... SOURCE... FOLDER
Each file appears whole or not at all.
  -r, -R, --recursive            copy folders
  -a, --archive                  -R -P --preserve=all
  -p, --preserve[=LIST]          keep mode,ownership,timestamps; or LIST, which may add links,xattr,all
      --no-preserve=LIST         do not keep these
  -L, --dereference              follow symlinks; -H follows only those named here
  -P, --no-dereference           copy symlinks as symlinks; -d also keeps hard links
  -f, --force                    replace a destination that cannot be written
      --remove-destination       replace the destination itself, even a symlink
  -n, --no-clobber               skip what exists
  -u, --update[=WHICH]           replace older (the default), all, none or none-fail
  -t, --target-directory=FOLDER  copy into FOLDER
  -T, --no-target-directory      DESTINATION is never a folder to copy into
  -v, --verbose                  name each copy
      --mode=MODE                the mode of copied files, octal or symbolic
      --sha256=HEX               copy one file, only if it has this digest
      --from-volume              copy a ConfigMap or Secret volume as plain files";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Update {
    #[default]
    All,
    Older,
    None,
    NoneFail,
}

/// Which symlinks among the sources are followed.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Follow {
    #[default]
    Always,
    Operands,
    Never,
}

#[derive(Default)]
pub struct Preserve {
    pub mode: bool,
    /// `--no-preserve=mode`: new files start from 0666, not from the source's mode.
    pub default_mode: bool,
    pub ownership: bool,
    pub timestamps: bool,
    pub links: bool,
    pub xattr: bool,
    /// Only when `xattr` is asked for by name does a failure count.
    pub xattr_required: bool,
}

#[derive(Default)]
pub struct Settings<'a> {
    pub placement: Placement<'a>,
    pub recursive: bool,
    pub follow: Follow,
    pub preserve: Preserve,
    pub update: Update,
    pub force: bool,
    pub remove_destination: bool,
    pub verbose: bool,
    pub mode: Option<ModeChange<'a>>,
    pub sha256: Option<Checksum>,
    pub from_volume: bool,
    pub umask: u32,
    pub user: u32,
}

pub enum Request<'a> {
    Help,
    Version,
    Copy(Settings<'a>, Vec<&'a [u8]>),
}

#[derive(Clone, Copy)]
enum Flag {
    Recursive,
    Archive,
    Preserve,
    NoPreserve,
    Follow(Follow),
    KeepLinks,
    Force,
    RemoveDestination,
    NoClobber,
    Update,
    Folder,
    NeverFolder,
    Verbose,
    Mode,
    Sha256,
    FromVolume,
    Help,
    Version,
}

const FLAGS: &[Spec<Flag>] = &[
    Spec("rR", "recursive", Takes::Nothing, Flag::Recursive),
    Spec("a", "archive", Takes::Nothing, Flag::Archive),
    Spec("p", "preserve", Takes::OptionalValue, Flag::Preserve),
    Spec("", "no-preserve", Takes::Value, Flag::NoPreserve),
    Spec("L", "dereference", Takes::Nothing, Flag::Follow(Follow::Always)),
    Spec("H", "", Takes::Nothing, Flag::Follow(Follow::Operands)),
    Spec("P", "no-dereference", Takes::Nothing, Flag::Follow(Follow::Never)),
    Spec("d", "", Takes::Nothing, Flag::KeepLinks),
    Spec("f", "force", Takes::Nothing, Flag::Force),
    Spec("", "remove-destination", Takes::Nothing, Flag::RemoveDestination),
    Spec("n", "no-clobber", Takes::Nothing, Flag::NoClobber),
    Spec("u", "update", Takes::OptionalValue, Flag::Update),
    Spec("t", "target-directory", Takes::Value, Flag::Folder),
    Spec("T", "no-target-directory", Takes::Nothing, Flag::NeverFolder),
    Spec("v", "verbose", Takes::Nothing, Flag::Verbose),
    Spec("", "mode", Takes::Value, Flag::Mode),
    Spec("", "sha256", Takes::Value, Flag::Sha256),
    Spec("", "from-volume", Takes::Nothing, Flag::FromVolume),
    Spec("", "help", Takes::Nothing, Flag::Help),
    Spec("", "version", Takes::Nothing, Flag::Version),
];

pub fn parse<'a>(args: &[&'a CStr]) -> Outcome<Request<'a>> {
    let line = options::parse(FLAGS, args)?;
    let user = rustix::process::geteuid().as_raw();
    let mut settings = Settings { umask: files::umask(), user, ..Settings::default() };
    let (mut follow, mut no_clobber) = (None, false);
    for (flag, given) in line.options {
        let value = given.unwrap_or_default();
        match flag {
            Flag::Recursive => settings.recursive = true,
            Flag::Archive => {
                (settings.recursive, follow) = (true, Some(Follow::Never));
                settings.preserve.set(b"all", true)?;
            }
            Flag::Preserve => settings.preserve.set(given.unwrap_or(b"mode,ownership,timestamps"), true)?,
            Flag::NoPreserve => settings.preserve.set(value, false)?,
            Flag::Follow(which) => follow = Some(which),
            Flag::KeepLinks => (settings.preserve.links, follow) = (true, Some(Follow::Never)),
            Flag::Force => settings.force = true,
            Flag::RemoveDestination => settings.remove_destination = true,
            Flag::NoClobber => no_clobber = true,
            Flag::Update => settings.update = parse_update(given.unwrap_or(b"older"))?,
            Flag::Folder => settings.placement.set_folder(value)?,
            Flag::NeverFolder => settings.placement.never_folder = true,
            Flag::Verbose => settings.verbose = true,
            Flag::Mode => settings.mode = Some(files::parse_mode(value)?),
            Flag::Sha256 => settings.sha256 = Some(Checksum::parse(value)?),
            Flag::FromVolume => settings.from_volume = true,
            Flag::Help => return Ok(Request::Help),
            Flag::Version => return Ok(Request::Version),
        }
    }
    if no_clobber {
        settings.update = Update::None;
    }
    if settings.from_volume {
        (settings.recursive, follow) = (true, Some(Follow::Always));
    }
    settings.follow = follow.unwrap_or(if settings.recursive { Follow::Never } else { Follow::Always });
    Ok(Request::Copy(settings, line.operands))
}

fn parse_update(which: &[u8]) -> Outcome<Update> {
    match which {
        b"all" => Ok(Update::All),
        b"older" => Ok(Update::Older),
        b"none" => Ok(Update::None),
        b"none-fail" => Ok(Update::NoneFail),
        _ => Err(text!("--update takes all, older, none or none-fail, not ", Quoted(which))),
    }
}

impl Preserve {
    fn set(&mut self, list: &[u8], on: bool) -> Outcome {
        for attribute in list.split(|byte| *byte == b',') {
            match attribute {
                b"mode" => (self.mode, self.default_mode) = (on, !on),
                b"ownership" => self.ownership = on,
                b"timestamps" => self.timestamps = on,
                b"links" => self.links = on,
                b"xattr" => (self.xattr, self.xattr_required) = (on, on),
                // SELinux labels are never copied.
                b"context" if !on => {}
                b"all" => {
                    self.set(b"mode,ownership,timestamps,links", on)?;
                    self.xattr = on;
                }
                _ => {
                    let known = "mode, ownership, timestamps, links, xattr or all";
                    return Err(text!("attribute ", Quoted(attribute), " is not supported: use ", known));
                }
            }
        }
        Ok(())
    }
}
