//! Our `sh` only splits words, so it is no interpreter, and the build can tell what it would refuse.

use super::Container;
use scratchkit_common::{Result, bail, error};

const NO_SCRIPTS: &str = "hint: the tool `sh` only splits words, and runs no script; \
                          let [launch] do what the script does, or add a real shell with an [[add]]";

impl Container<'_> {
    pub(super) fn is_splitter(&self, program: &str) -> bool {
        let ours = scratchkit_embed::program("sh", self.platform.rust_arch()).map(|program| program.bytes);
        let content = self.find_program(program).ok().and_then(|found| found.entry.content());
        ours.zip(content).is_some_and(|(ours, content)| {
            content.size() == ours.len() as u64 && content.head(content.size()).is_ok_and(|bytes| bytes == ours)
        })
    }

    /// Also where `sh` is missing, because listing the tool would not help.
    pub(super) fn refuse_splitter_as_interpreter(&self, name: &str) -> Result<()> {
        if self.is_splitter(name) {
            bail!("{name} is not a shell\n{NO_SCRIPTS}");
        }
        if name.rsplit('/').next() == Some("sh") && self.find_program(name).is_err() {
            bail!("the image has no shell at {name}\n{NO_SCRIPTS}");
        }
        Ok(())
    }

    /// Of a chain only the first program is checked, because it may create the others.
    pub(super) fn check_split(&self, program: &str, arguments: &[String]) -> Result<()> {
        // With flags alone, the container's arguments bring the string.
        if arguments.iter().all(|word| word.starts_with('-')) {
            return Ok(());
        }
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let words: Vec<&[u8]> = arguments.iter().map(String::as_bytes).collect();
        let first = scratchkit_tools::sh::first_command(&words, &|name| self.find_program(&text(name)).is_ok());
        let first = first.map_err(|message| {
            let message = text(&message);
            let cause = message.lines().next().unwrap_or_default();
            match cause.split_once(": ") {
                Some((cause, _)) if cause.starts_with("cannot run the script") => {
                    error!("{program} {cause}\n{NO_SCRIPTS}")
                }
                _ => error!("{program} would refuse this: {cause}", hint = "the tool `sh` knows quotes, && and exec"),
            }
        })?;
        first.first().map_or(Ok(()), |name| self.check_program(&text(name)))
    }
}
