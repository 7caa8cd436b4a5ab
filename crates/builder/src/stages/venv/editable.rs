//! The files by which packages in a virtual environment point to the host: those of editable installs, and the notes
//! of where a package was installed from.

use super::folder::Venv;
use super::host_paths::{HostPaths, has_code};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use scratchkit_common::{Observer, Result};
use scratchkit_tree::{ImagePath, Tree};
use serde_json::Value;

const NOT_IN_URL: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'%').add(b'?');

/// With `is_in_place`, only what would not work is changed.
pub(super) fn adapt(venv: &mut Venv<'_>, paths: &HostPaths, is_in_place: bool, observer: &dyn Observer) -> Result<()> {
    let names = venv.tree.children(&venv.packages).filter_map(|(name, _)| str::from_utf8(name).ok());
    let is_pointer = |name: &&str| {
        name.ends_with(".pth") || name.ends_with(".egg-link") || name.ends_with(".py") && name.contains("editable")
    };
    for path in names.filter(is_pointer).map(|name| venv.packages.join(name)).collect::<Result<Vec<_>>>()? {
        let Some(old) = venv.read(&path)? else { continue };
        let mut missing = None;
        let new =
            String::from_iter(old.split_inclusive('\n').map(|line| of_line(line, paths, venv.tree, &mut missing)));
        if new != old {
            venv.rewrite(&path, new)?;
        }
        if let Some(missing) = missing {
            observer.warn(&format!(
                "{path} looks for a package in {missing}, which is not in the image; add its folder with `path`, or \
                 install it without --editable"
            ));
        }
    }
    let installed = if is_in_place { Vec::new() } else { venv.installed()? };
    installed.iter().try_for_each(|info| adapt_origin(venv, &info.join("direct_url.json")?, paths))
}

/// A line is one path, or code with paths in quotes.
fn of_line(line: &str, paths: &HostPaths, tree: &Tree, missing: &mut Option<String>) -> String {
    // setuptools' finder has its packages in this table. Other texts in code may only look like paths.
    let must_exist = line.starts_with('/') || line.starts_with("MAPPING");
    let ends: &[char] = if line.starts_with('/') { &['\r', '\n'] } else { &['\'', '"'] };
    let adapted = |piece: &str| {
        let path = piece.trim_end_matches(ends);
        if !path.starts_with('/') {
            return piece.to_owned();
        }
        let place = paths.in_image(path, tree).unwrap_or_else(|| path.to_owned());
        if must_exist && !has_code(tree, &place) {
            missing.get_or_insert_with(|| place.clone());
        }
        place + &piece[path.len()..]
    };
    line.split_inclusive(ends).map(adapted).collect()
}

fn adapt_origin(venv: &mut Venv<'_>, file: &ImagePath, paths: &HostPaths) -> Result<()> {
    let Some(mut origin) = venv.read(file)?.and_then(|text| serde_json::from_str::<Value>(&text).ok()) else {
        return Ok(());
    };
    let Some(path) = origin["url"].as_str().and_then(|url| url.strip_prefix("file://")) else { return Ok(()) };
    let Some(place) = paths.in_image(&percent_decode_str(path).decode_utf8_lossy(), venv.tree) else {
        venv.remove(file);
        return Ok(());
    };
    origin["url"] = format!("file://{}", utf8_percent_encode(&place, NOT_IN_URL)).into();
    venv.rewrite(file, origin.to_string())
}
