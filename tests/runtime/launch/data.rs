use super::{Place, refusal};
use scratchkit_tests::{Succeed, wait_until};
use std::fs;
use std::process::{Command, Stdio};

const FILL: &str =
    r#"mkdir "$DATA/base"; echo made >> "$DATA/base/rows"; echo 3.1 > "$DATA/VERSION"; : > "$DATA/.login""#;
const WHOLE: &str = ".login VERSION base\nmade\n";

fn server() -> Place {
    let data = [
        "data=DATA",
        "data-mode=448",
        "version-file=VERSION",
        "version=3",
        "default-files=@/defaults",
        "linked-file=a.conf",
        "linked-file=b.conf",
    ];
    let steps = ["first-start=set=", "variable=PRIVATE=x", "first-start=run=", "word=sh", "word=-ec", "word=${FILL}"];
    let place = Place::with(&[&data[..], &steps].concat());
    fs::create_dir(place.path("defaults")).unwrap();
    place
}

/// The program lists the data.
fn start(place: &Place, fill: &str) -> Command {
    let mut launch = place.shell(r#"cd "$DATA"; echo $PRIVATE $(ls -A); cat base/rows"#);
    launch.env("DATA", "data").env("FILL", fill);
    launch
}

#[test]
fn an_empty_folder_is_filled_once() {
    let place = server();
    place.write("data/.login", "left by rm *");
    assert_eq!(start(&place, FILL).succeed(), WHOLE);
    assert_eq!(fs::read(place.path("data/.login")).unwrap(), b"");
    assert_eq!(start(&place, "exit 1").succeed(), WHOLE);

    place.write("defaults/settings", "default");
    place.write("defaults/VERSION", "9");
    assert_eq!(start(&place, "exit 1").succeed(), ".login VERSION base settings\nmade\n");
    assert_eq!(fs::read(place.path("data/VERSION")).unwrap(), b"3.1\n");

    let place = server();
    place.write("data/lost+found/1", "");
    assert_eq!(start(&place, FILL).succeed(), ".login VERSION base lost+found\nmade\n");
}

#[test]
fn a_first_start_that_fails_or_is_killed_is_done_again() {
    let place = server();
    refusal(
        &mut start(&place, &format!("{FILL}; exit 3")),
        1,
        "exited with 3\nscratchkit-launch: the first start failed",
    );
    refusal(&mut start(&place, "true"), 1, "the steps made no VERSION in the folder that DATA names");
    refusal(&mut start(&place, r#"echo 4 > "$DATA/VERSION""#), 1, "is of version '4'");
    assert_eq!(fs::read_dir(place.path("data")).unwrap().count(), 0);
    assert!(!start(&place, &format!("{FILL}; kill -KILL $PPID")).works());
    assert!(place.path("data/.scratchkit-first-start/VERSION").exists());
    assert_eq!(start(&place, FILL).succeed(), WHOLE);
}

#[test]
fn a_move_that_was_cut_short_is_finished() {
    let entries = [(".login", ""), ("base/rows", "made\n"), ("VERSION", "3")];
    for moved in 0..=entries.len() {
        let place = server();
        fs::create_dir_all(place.path("data/.scratchkit-first-start-done")).unwrap();
        for (number, (name, text)) in entries.iter().enumerate() {
            place.write(
                &format!("data/{}{name}", if number < moved { "" } else { ".scratchkit-first-start-done/" }),
                text,
            );
        }
        assert_eq!(start(&place, "exit 1").succeed(), WHOLE, "{moved}");
    }
}

#[test]
fn data_that_was_restored_after_a_killed_start_is_kept() {
    let place = server();
    place.write("data/.scratchkit-first-start/VERSION", "3");
    place.write("data/VERSION", "3");
    place.write("data/base/rows", "restored\n");
    assert_eq!(start(&place, FILL).succeed(), "VERSION base\nrestored\n");

    place.write("data/.scratchkit-first-start-done/VERSION", "3 and new");
    refusal(&mut start(&place, FILL), 1, "VERSION' is in the way");
    assert_eq!(fs::read(place.path("data/VERSION")).unwrap(), b"3");
}

#[test]
fn other_contents_are_refused_untouched() {
    let cases = [
        ("VERSION", "30\n", "is of version '30'"),
        ("VERSION", "", "is of version ''"),
        ("rows", "", "neither empty nor"),
    ];
    for (name, text, message) in cases {
        let place = server();
        place.write(&format!("data/{name}"), text);
        let before = place.path("data").metadata().unwrap();
        refusal(&mut start(&place, FILL), 1, message);
        let after = place.path("data").metadata().unwrap();
        assert_eq!(
            (before.permissions(), before.modified().unwrap()),
            (after.permissions(), after.modified().unwrap())
        );
    }
    refusal(start(&server(), FILL).env_remove("DATA"), 1, "DATA must name the data folder");
}

#[test]
fn a_step_that_writes_beside_its_folder_fails_the_start() {
    let place = server();
    refusal(&mut start(&place, &format!("{FILL}; mkdir data/base")), 1, "write only below $DATA");
    refusal(&mut start(&place, FILL), 1, "holds 'base' beside a first start that did not finish");
    fs::remove_dir(place.path("data/base")).unwrap();
    assert_eq!(start(&place, FILL).succeed(), WHOLE);
}

#[test]
fn without_version_files_what_an_unfinished_start_left_is_no_data() {
    for ending in ["exit 3", "kill -KILL $PPID"] {
        let place = Place::with(&["data=DATA", "first-start=run=", "word=sh", "word=-ec", "word=${FILL}"]);
        assert!(!start(&place, &format!("mkdir data/base; echo half > data/base/rows; {ending}")).works());
        refusal(&mut start(&place, FILL), 1, "holds 'base' beside a first start that did not finish");
        fs::remove_dir_all(place.path("data/base")).unwrap();
        assert_eq!(start(&place, FILL).succeed(), WHOLE);
        assert_eq!(start(&place, "exit 1").succeed(), WHOLE);
    }
}

#[test]
fn scripts_may_use_and_store_either_path() {
    let place = server();
    let paths = r#"echo "key=$DATA/key,$DATA" > "$DATA/a.conf"; echo more >> data/a.conf
        echo old > "$DATA/b.conf"; sed -i s/old/new/ data/b.conf
        ln -s "$DATA/base" "$DATA/base/link"; printf '%s\0' "$DATA" > "$DATA/base/page""#;
    start(&place, &format!("{FILL}; {paths}")).succeed();
    let (data, read) = (place.path("data"), |name| fs::read_to_string(place.path("data").join(name)).unwrap());
    assert_eq!([read("a.conf"), read("b.conf")], [format!("key={0}/key,{0}\nmore\n", data.display()), "new\n".into()]);
    assert_eq!(fs::read_link(data.join("base/link")).unwrap(), data.join("base"));
    assert_eq!(read("base/page"), format!("{}/.scratchkit-first-start\0", data.display()));
}

#[test]
fn two_starts_on_one_folder_take_turns() {
    let place = server();
    let waiting = format!("{FILL}; : > begun; until [ -e go ]; do sleep 0.02; done");
    let first = start(&place, &waiting).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the first has begun", || place.path("begun").exists());
    let log = fs::File::create(place.path("log")).unwrap();
    let second = start(&place, "exit 1").stdout(Stdio::piped()).stderr(log).spawn().unwrap();
    wait_until("the second waits", || fs::read_to_string(place.path("log")).unwrap().contains("waiting for another"));
    place.write("go", "");
    for child in [first, second] {
        assert_eq!(child.wait_with_output().unwrap().stdout, WHOLE.as_bytes());
    }
}
