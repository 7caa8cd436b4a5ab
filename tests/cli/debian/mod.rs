//! Building from a lock, with generated packages and with no apt on PATH.

mod caches;
mod configuring;
mod conflicts;
mod interpreters;
mod layers;
mod licences;
mod on_base;
mod packages;
mod records;
mod support_packages;
mod unpacked;
mod variants;

use crate::support::*;
use std::process::Output;

/// A package's name and its file.
type Deb = (&'static str, Vec<u8>);

const OS_RELEASE: &str = "ID=debian\nVERSION_ID=\"13\"\nVERSION_CODENAME=trixie\n";

fn ar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = b"!<arch>\n".to_vec();
    for (name, bytes) in members {
        archive.extend(format!("{name:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", 0, 0, 0, 100644, bytes.len()).bytes());
        archive.extend([bytes, &b"\n"[..bytes.len() % 2]].concat());
    }
    archive
}

/// `files` are as for [`tar_of`]. A file's checksum is `sum-of-` and its text.
fn control_tar(name: &str, fields: &str, files: &[&str]) -> Vec<u8> {
    let regular = files.iter().filter_map(|line| line.strip_prefix("- ")?.split_once(' ')?.1.split_once(' '));
    let sums: String =
        regular.map(|(path, text)| format!("sum-of-{}  {path}\n", text.lines().next().unwrap())).collect();
    let control = format!("- 0644 ./control Package: {name}\nVersion: 1:1.0\nArchitecture: amd64\n{fields}");
    let script = match name {
        "scripted" => "- 0755 ./postinst x",
        "diverter" => "- 0755 ./preinst dpkg-divert --add --rename --divert /etc/shared.real /etc/shared",
        _ => "- 0755 ./prerm x",
    };
    tar_of(&[&control, &format!("- 0644 ./md5sums {sums}"), script])
}

fn deb_with(name: &'static str, fields: &str, files: &[&str]) -> Deb {
    let (control, data) = (control_tar(name, fields, files), tar_of(files));
    (name, ar(&[("debian-binary", b"2.0\n"), ("control.tar", &control), ("data.tar", &data)]))
}

fn deb(name: &'static str, files: &[&str]) -> Deb {
    deb_with(name, "", files)
}

/// A definition, whose lock has these packages for each list of names, and whose vendor folder holds them.
fn locked(definition: &str, entries: &[(&str, &[Deb])]) -> Folder {
    let folder = Folder::with(&format!("platforms = ['linux/amd64']\nruntime.init = false\n{definition}"));
    let release = [deb(
        "base-files",
        &[
            &format!("- 0644 usr/lib/os-release {OS_RELEASE}"),
            "- 0644 etc/debian_version 13.1",
            "- 0644 usr/share/common-licenses/Artistic a",
            "- 0644 usr/share/common-licenses/GPL-2 g",
            "l 0777 usr/share/common-licenses/LGPL LGPL-3",
            "- 0644 usr/share/common-licenses/LGPL-3 l",
        ],
    )];
    let entries = entries.iter().map(|(names, packages)| (format!("deb trixie main: {names}"), *packages));
    let mut lock = "version = 1\n".to_owned();
    for (source, packages) in entries.chain([("deb release trixie".to_owned(), &release[..])]) {
        lock += &format!("[[input]]\nplatform = 'linux/amd64'\nsource = '{source}'\nfiles = [\n");
        for (name, bytes) in packages {
            let (digest, size) = (sha256(bytes), bytes.len());
            let place = format!("suite = 'trixie', path = 'pool/{name}.deb', size = {size}, digest = '{digest}'");
            lock += &format!("{{ name = '{name}', version = '1:1.0', {place} }},\n");
            folder.write(&format!("image.vendor/blobs/{}", digest.replace(':', "/")), bytes);
        }
        lock += "]\n";
    }
    folder.write("image.lock", lock);
    folder
}

fn attempt(folder: &Folder) -> Output {
    folder.command(&["build", "--out", "out"]).env("PATH", "").output().unwrap()
}

#[track_caller]
fn build(folder: &Folder) -> Built {
    let built = Built::read(&folder.path("out"), succeeded(attempt(folder)).trim_end());
    built.assert_layers_agree();
    built
}

fn notes(folder: &Folder) -> String {
    String::from_utf8(attempt(folder).stderr).unwrap()
}
