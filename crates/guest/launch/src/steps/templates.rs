//! The step `templates`: a folder of files, rendered from the environment.

use crate::environment::Environment;
use crate::files::{self, kind};
use crate::folders;
use rustix::fs::OFlags;
use rustix::io::Errno;
use scratchkit_bare::path::{self, Quoted};
use scratchkit_bare::report::Outcome;
use scratchkit_bare::{complain, text};
use scratchkit_syntax::regex::Regex;
use scratchkit_syntax::settings::Folder;
use scratchkit_syntax::step::Templates;
use scratchkit_syntax::text::has_ending;
use scratchkit_syntax::{Lookup, template};

pub(super) fn render(templates: &Templates<'_>, env: &Environment) -> Outcome {
    let (from, to) = (env.expand(templates.from)?, env.expand(templates.to)?);
    if matches!(files::lstat(&from), Err(Errno::NOENT)) {
        return Ok(());
    }
    let only = Regex::extended(&env.expand(templates.only)?)
        .map_err(|cause| text!("the templates' filter ", templates.only, " is no regular expression: ", cause))?;
    let lookup = |name: &[u8]| env.get_even_if_empty(name).filter(|_| only.is_match(name));
    render_folder(&from, &to, &env.expand(templates.suffix)?, &lookup)
}

/// Links are followed, as a ConfigMap's files are links. The kernel ends a circle of them.
fn render_folder(from: &[u8], to: &[u8], suffix: &[u8], lookup: Lookup<'_, '_>) -> Outcome {
    let names = files::visible_names(from).map_err(|errno| text!(Quoted(from), " ", files::unreadable(errno, 0)))?;
    for name in names {
        let file = path::join(from, &name);
        let is_template = has_ending(&name, suffix) && name.len() > suffix.len();
        if files::stat(&file).is_ok_and(|stat| kind(&stat).is_dir()) {
            if is_template {
                return Err(text!(
                    Quoted(&file),
                    " is a folder; Docker mounts one where the file on the host is missing"
                ));
            }
            render_folder(&file, &path::join(to, &name), suffix, lookup)?;
        } else if is_template {
            let output = path::join(to, &name[..name.len() - suffix.len()]);
            complain!("scratchkit-launch: rendering ", Quoted(&file), " to ", Quoted(&output));
            let rendered = template::render(&files::read_text(&file)?, lookup);
            if files::stat(to).is_err() {
                folders::create(&Folder { path: &files::absolute(to)?, ..Folder::default() }, None)?;
            }
            files::write(&output, &rendered, OFlags::TRUNC, 0o666)?;
        }
    }
    Ok(())
}
