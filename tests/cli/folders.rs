//! What is taken from an added folder, and with which times.

use crate::support::*;

fn project(keys: &str, files: &[&str]) -> Folder {
    let folder = Folder::with(&format!("{BARE}[[add]]\npath = 'app'\nto = '/srv'\n{keys}"));
    for name in files {
        folder.write(&format!("app/{name}"), name);
    }
    folder
}

fn files(folder: &Folder) -> Vec<String> {
    let built = folder.build();
    let files = built.layers.iter().flatten().filter(|(_, member)| member.summary.starts_with('-'));
    files.map(|(path, _)| path.trim_start_matches("/srv/").to_owned()).collect()
}

#[test]
fn git_stays_out_unless_it_is_asked_for() {
    let all = [".git/HEAD", "a", "sub/.git"];
    assert_eq!(files(&project("", &all)), ["a"]);
    assert_eq!(files(&project("include = ['*']", &all)), ["a"]);
    assert_eq!(files(&project("include = ['/.git/HEAD']", &all)), [".git/HEAD"]);
    assert_eq!(files(&project("exclude = ['!.git']", &all)), all);
}

#[test]
fn dockerignore_is_honoured_unless_the_entry_takes_a_path_back() {
    let with = |keys| {
        let folder = project(keys, &["a.md", "dist/app", "logs/keep", "logs/old", "sub/b.md"]);
        folder.write("app/.dockerignore", "\u{feff}.*\r\n*.md\r\ndist\r\nlogs\r\n!logs/keep\r\n");
        folder
    };
    assert_eq!(files(&with("")), ["logs/keep", "sub/b.md"]);
    with("include = ['dist']").refuse(&[".dockerignore", "exclude = [\"!dist\"]"]);
    with("include = ['dist/app']").refuse(&[".dockerignore", "exclude = [\"!dist/app\"]"]);
    assert_eq!(files(&with("include = ['dist']\nexclude = ['!dist']")), ["dist/app"]);
}

#[test]
fn the_projects_dockerignore_reaches_into_an_added_folder_but_cannot_hide_it() {
    let folder = project("", &["a", "d/b.log", "private/c"]);
    folder.write(".dockerignore", "*\n**/*.log\napp/private\n");
    assert_eq!(files(&folder), ["a"]);
}

#[test]
fn patterns_are_those_of_gitignore() {
    let all = ["bin/build", "build/a.o", "keep.log", "old.log"];
    assert_eq!(files(&project("exclude = ['build/', '*.log', '!keep.log']", &all)), ["bin/build", "keep.log"]);
}

#[test]
fn an_exclude_that_misses_its_file_only_by_its_root_is_refused() {
    for pattern in ["app/data/a.csv", "./app/data/", "/srv/data/*.csv"] {
        project(&format!("exclude = ['{pattern}']"), &["data/a.csv"]).refuse(&["excludes nothing", "write \"/data"]);
    }
    project("exclude = ['data/a.csv']", &["sub/data/a.csv"]).refuse(&["write \"**/data/a.csv"]);
    project(r"exclude = ['data\a.csv']", &["data/a.csv"]).refuse(&["write \"data/a.csv"]);
    assert_eq!(files(&project("exclude = ['app/a', 'other/a', 'srv/b']", &["a", "app/a"])), ["a"]);
}

#[test]
fn a_later_entry_brings_back_only_what_it_asks_for() {
    let inner = |path: &str| format!("exclude = ['/d/private']\n[[add]]\npath = './app/{path}/'\nto = '/srv/{path}'\n");
    assert_eq!(files(&project(&inner("d"), &["d/a", "d/private/b"])), ["d/a"]);
    assert_eq!(files(&project(&inner("d/private"), &["d/a", "d/private/b"])), ["d/a", "d/private/b"]);
    let again = "exclude = ['/private']\n[[add]]\npath = 'app'\nto = '/srv'\n";
    assert_eq!(files(&project(again, &["a", "private/b"])), ["a"]);
    assert_eq!(files(&project(&format!("{again}include = ['private']"), &["a", "private/b"])), ["a", "private/b"]);
}

#[test]
fn a_sites_files_get_a_time_that_changes_with_them() {
    let folder = project("", &["main.js", "site/index.html", "site/css/a.css"]);
    let times = |built: Built| {
        ["/srv/main.js", "/srv/site/index.html", "/srv/site/css/a.css"].map(|path| built.get(path).mtime)
    };
    let first = times(folder.build());
    let second = times(folder.write("app/site/css/a.css", "other").build());
    assert!(first[..2] == second[..2] && first[0] == 946_684_800 && first[2] != second[2], "{first:?} {second:?}");

    let digest =
        succeeded(folder.command(&["build", "--out", "out"]).env("SOURCE_DATE_EPOCH", "1700000000").output().unwrap());
    assert_eq!(times(Built::read(&folder.path("out"), digest.trim_end())), [946_684_800, 1_700_000_000, 1_700_000_000]);
    assert_eq!(folder.run(&["verify", "image.toml", "out"]), digest);
}

#[test]
fn the_pages_of_a_crowded_folder_share_a_time_that_changes_with_any_of_them() {
    let names = Vec::from_iter((0..201).map(|number| format!("api/{number}.html")).chain(["index.html".to_owned()]));
    let folder = project("", &Vec::from_iter(names.iter().map(String::as_str)));
    let times = |built: Built| ["api/0", "api/200", "index"].map(|page| built.get(&format!("/srv/{page}.html")).mtime);
    let [first, last, index] = times(folder.build());
    let after = times(folder.write("app/api/77.html", "other").build());
    assert!(first == last && after[0] == after[1] && after[0] != first && after[2] == index, "{first} {after:?}");

    // The pages are read once, for both their times and the audit.
    let key = format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n", "Ab1x".repeat(16));
    folder.write("app/api/78.html", &("<p>text\n".repeat(5000) + &key)).refuse(&["/srv/api/78.html", "private key"]);
}

#[test]
fn an_owner_that_a_remapped_host_cannot_unpack_is_named() {
    let output = project("owner = '70000'", &["a"]).command(&["build", "--out", "out"]).output().unwrap();
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["warning: unmapped-owner: /srv/a", "65535"]);
}

#[test]
fn what_an_earlier_build_wrote_into_the_folder_stays_out() {
    let folder = project("", &["a"]);
    let outputs =
        ["--archive", "app/i.tar", "--sbom", "app/s.json", "--provenance", "app/p.json", "--digest-file", "app/d"];
    let digest = folder.run(&[&["build", "--out", "app/out"], &outputs[..]].concat());
    assert_eq!(folder.build().digest, digest.trim());
    folder.write("app/theirs.json", r#"{"SPDXID": "SPDXRef-DOCUMENT"}"#);
    assert_mentions(&folder.fail(&["build", "--out", "out", "--sbom", "app/theirs.json"]), &["both an input and"]);
}

#[test]
fn an_exclusion_belongs_to_its_archive_and_not_to_the_name() {
    let entry = "[[add]]\npath = 'app.tar'\nextract = true\nto = '/srv'\n";
    let folder = Folder::with(&format!("extends = 'base/image.toml'\n{BARE}{entry}"));
    folder.write("base/image.toml", format!("{entry}exclude = ['conf']"));
    folder.write("base/app/a", "1").write("base/app/conf", "2").write("app/conf", "3").write("app/.git/HEAD", "4");
    for top in ["base", "."] {
        let mut tar = std::process::Command::new("tar");
        succeeded(tar.args(["-cf", "app.tar", "-C", "app", "."]).current_dir(folder.path(top)).output().unwrap());
    }
    assert_eq!(files(&folder), ["a", "conf"]);
}
