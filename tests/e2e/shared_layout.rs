//! A layout that other tools also write to.

use scratchkit_tests::{Shell, builder, required};
use std::process::Command;

/// `build NAME TEXT` builds into `out`, and prints the digest.
fn run(script: &str) {
    for tool in ["oras", "skopeo", "umoci"] {
        required(tool, tool);
    }
    let mut shell = Command::new("sh");
    shell.env("BUILDER", builder());
    let prelude = r#"export SCRATCHKIT_CACHE="$PWD/cache"
        build() {
            printf '%s\n' "name = 'example.com/$1'" "add = [{ text = '$2', to = '/a' }]" > image.toml
            "$BUILDER" build --out out
        }
        opens() { "$BUILDER" inspect "$1" | grep -q "$2" && "$BUILDER" ls "$1" > /dev/null; }
        resolves() { same "$(skopeo inspect --format '{{.Digest}}' "oci:$1")" "$2"; opens "$1" "$2"; }"#;
    Shell::with(&[]).run_with(shell, &format!("{prelude}\n{script}"));
}

#[test]
fn two_names_with_one_tag_both_stay() {
    run(r#"api=$(build api 1); resolves out:latest $api; web=$(build web 2)
        resolves out:example.com/api:latest $api; resolves out:example.com/web:latest $web
        fails "name one of example.com/api:latest, example.com/web:latest" "$BUILDER" ls out:latest
        again=$(build api 3); resolves out:example.com/api:latest $again; resolves out:example.com/web:latest $web
        [ ! -e out/blobs/sha256/${api#sha256:} ]"#);
}

#[test]
fn the_images_and_tags_of_other_tools_stay() {
    run(r#"umoci init --layout out; umoci new --image out:latest
        theirs=$(skopeo inspect --format '{{.Digest}}' oci:out:latest)
        first=$(build api 1); resolves out:latest $first; opens out $first; opens out:$theirs $theirs
        umoci tag --image out:latest kept; second=$(build api 2)
        resolves out:kept $first; resolves out:latest $second; opens out:example.com/api:latest $second"#);
}

#[test]
fn a_referrer_stays_with_all_of_its_subject() {
    run(r#"signed=$(build api 1); echo signature > note
        oras attach --oci-layout --artifact-type application/x.note out:latest note; opens out $signed
        latest=$(build api 2); opens out $latest
        oras cp --recursive --from-oci-layout --to-oci-layout out@$signed copy:old
        oras discover --oci-layout copy:old | grep -q application/x.note; opens copy:old $signed"#);
}
