//! A server's data folder: telling what it holds, and filling it at the first start.

mod contents;
mod first_start;
mod paths;

use crate::environment::Environment;
use crate::steps::{self, Command};
use crate::{files, folders};
use alloc::vec::Vec;
use contents::Contents;
use rustix::fd::OwnedFd;
use rustix::fs::{self, FlockOperation, OFlags};
use rustix::io::Errno;
use rustix::process::geteuid;
use scratchkit_bare::path::{self, Quoted};
use scratchkit_bare::report::Outcome;
use scratchkit_bare::{complain, text};
use scratchkit_syntax::settings::{self, Data, Ids};

pub(crate) struct Folder<'a> {
    data: &'a Data<'a>,
    user: Option<Ids>,
    path: Vec<u8>,
    contents: Contents,
    /// Locked against another container's launcher, until the server starts.
    opened: OwnedFd,
}

impl<'a> Folder<'a> {
    /// Finds the folder and sets its variable. Nothing in it changes before it is known to be usable.
    pub(crate) fn open(
        data: &'a Data<'a>,
        user: Option<Ids>,
        command: Command<'_>,
        env: &mut Environment,
    ) -> Outcome<Self> {
        steps::run(&data.locate, command, env)?;
        let named = env.get(data.variable).ok_or_else(|| text!(data.variable, " must name the data folder: set it"))?;
        let mut folder = Self::at(files::absolute(named)?, data, user)?;
        if let Some(name) = data.subfolder.filter(|name| folder.gives_way_to(name)) {
            folder = Self::at(path::join(&folder.path, name), data, user)?;
            complain!("scratchkit-launch: the data is kept in the subfolder ", Quoted(&folder.path));
        }
        folder.contents.check(&folder.path, data)?;
        env.set(data.variable, &folder.path);

        folders::create(
            &settings::Folder { path: &folder.path, mode: data.mode, owner: None, is_written: true },
            user,
        )?;
        for other in &data.other_folders {
            let path = env.expand(other)?;
            if !path.is_empty() {
                let path = &files::absolute(&path)?;
                folders::create(&settings::Folder { path, is_written: true, ..Default::default() }, user)?;
            }
        }
        Ok(folder)
    }

    fn at(path: Vec<u8>, data: &'a Data<'a>, user: Option<Ids>) -> Outcome<Self> {
        if files::stat(&path).is_err() {
            folders::create(&settings::Folder { path: &path, ..Default::default() }, user)?;
        }
        let unusable = |errno| match errno {
            Errno::ACCESS => folders::closed(&path, user),
            _ => text!("cannot open the data folder ", Quoted(&path), ": ", errno),
        };
        let opened = files::open(&path, OFlags::RDONLY | OFlags::DIRECTORY).map_err(unusable)?;
        // Any other error comes from a network volume that cannot lock a folder.
        if fs::flock(&opened, FlockOperation::NonBlockingLockExclusive) == Err(Errno::WOULDBLOCK) {
            complain!("scratchkit-launch: waiting for another container, which is preparing ", Quoted(&path));
            fs::flock(&opened, FlockOperation::LockExclusive).map_err(unusable)?;
        }
        let contents = Contents::of(&path, data).map_err(unusable)?;
        Ok(Self { data, user, path, contents, opened })
    }

    /// Some servers insist on owning their folder, which a user cannot arrange for the top of another's volume.
    fn gives_way_to(&self, subfolder: &[u8]) -> bool {
        let me = geteuid();
        let is_foreign = !me.is_root() && fs::fstat(&self.opened).is_ok_and(|stat| stat.st_uid != me.as_raw());
        match self.contents {
            Contents::Nothing => is_foreign && folders::check_writable(&self.path, None).is_ok(),
            Contents::Unknown(_) => files::stat(&path::join(&self.path, subfolder)).is_ok(),
            Contents::Data(_) | Contents::FinishedStart => false,
        }
    }

    /// As the user that the server runs as.
    pub(crate) fn make_ready(self, command: Command<'_>, env: &Environment) -> Outcome {
        folders::check_writable(&self.path, self.user)?;
        match self.contents {
            Contents::Nothing => first_start::run(&self, command, env),
            Contents::FinishedStart => first_start::publish(&self),
            _ => first_start::discard(&self).and_then(|()| self.add_default_files()),
        }
    }

    /// Debian's tools keep a server's settings in /etc, so a folder that they made has none.
    fn add_default_files(&self) -> Outcome {
        let Some(defaults) = self.data.default_files else { return Ok(()) };
        for name in
            files::visible_names(defaults).map_err(|errno| text!(Quoted(defaults), " ", files::unreadable(errno, 0)))?
        {
            let (file, unfinished) = (path::join(&self.path, &name), path::join(&self.path, b".scratchkit-default"));
            if matches!(files::lstat(&file), Err(Errno::NOENT)) {
                complain!("scratchkit-launch: adding ", Quoted(&file), ", which the data folder lacks");
                let text = files::read_text(&path::join(defaults, &name))?;
                files::write(&unfinished, &text, OFlags::TRUNC | OFlags::SYNC, 0o600)?;
                fs::rename(&unfinished[..], &file[..]).map_err(|errno| files::unwritable(&file, errno))?;
            }
        }
        Ok(())
    }
}
