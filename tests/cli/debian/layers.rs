//! Packages are cut into layers by source package, and a change to one of them leaves the others' layers alone.

use super::*;
use scratchkit_tests::Seeded;
use std::collections::{BTreeMap, BTreeSet};

const SMALL: usize = 20 << 10;
const LARGE: usize = 300 << 10;

/// Its one file is `/opt/NAME`.
fn sized(name: &str, source: &str, size: usize) -> Deb {
    let file = format!("- 0644 opt/{name} {name}\n{}", "x".repeat(size));
    deb_with(name.to_owned().leak(), &format!("Source: {source} (1.0)\n"), &[&file])
}

/// `top` are keys of the definition, and `keys` those of its one entry.
fn project(top: &str, keys: &str, packages: &[Deb]) -> Folder {
    let names = Vec::from_iter(BTreeSet::from_iter(packages.iter().map(|(name, _)| *name)));
    locked(&format!("{top}\n[[add]]\ndeb = {names:?}\n{keys}"), &[(&names.join(" "), packages)])
}

fn names(built: &Built) -> Vec<&str> {
    let history = built.config["history"].as_array().unwrap().iter();
    history.map(|step| step["created_by"].as_str().unwrap().strip_prefix("scratchkit layer ").unwrap()).collect()
}

#[track_caller]
fn layer_with<'a>(built: &'a Built, path: &str) -> &'a str {
    names(built)[built.layers.iter().position(|layer| layer.contains_key(path)).unwrap()]
}

/// The names of the layers whose blobs `before` lacks.
fn new_layers<'a>(before: &Built, after: &'a Built) -> Vec<&'a str> {
    let layers = names(after).into_iter().zip(after.layer_digests());
    layers.filter(|(_, digest)| !before.layer_digests().contains(digest)).map(|(name, _)| name).collect()
}

fn sample() -> Vec<Deb> {
    let libc = format!("- 0644 usr/lib/libc.so.6 libc\n{}", "x".repeat(LARGE));
    vec![
        deb_with("libc6", "Source: glibc\n", &[&libc, "- 0644 usr/lib/gconv/table table"]),
        sized("libbig1", "big", 4 * LARGE),
        sized("big-data", "big", LARGE),
        sized("medium", "medium", LARGE),
        deb("tiny", &["- 0644 opt/tiny tiny"]),
    ]
}

#[test]
fn each_source_has_a_layer_below_all_else_and_the_records_have_another() {
    let built = build(&project("", "[[add]]\ntext = 'own'\nto = '/own'", &sample()));
    let of_packages = ["packages of glibc", "packages of big", "packages of medium"];
    let small = ["small packages of glibc converters", "small packages of tiny"];
    assert_eq!(names(&built)[..7], [&of_packages[..], &small, &["system", "package records"]].concat());
    assert_eq!([layer_with(&built, "/opt/libbig1"), layer_with(&built, "/opt/big-data")], ["packages of big"; 2]);
    for path in ["/var/lib/dpkg/status.d/tiny", "/var/lib/dpkg/status.d/libc6.md5sums", "/etc/debian_version"] {
        assert_eq!(layer_with(&built, path), "package records");
    }
    assert_eq!(built.top_paths(), ["/own"]);
}

#[test]
fn images_share_the_blob_of_a_source_whatever_else_they_have() {
    let first = build(&project("", "", &sample()));
    let others = [&sample()[..3], &[sized("other", "other", LARGE)]].concat();
    let second = build(&project("system.users = [{ name = 'a', uid = 7 }]", "exclude = ['gconv']", &others));
    assert_eq!(first.layer_digests()[..2], second.layer_digests()[..2]);
}

#[test]
fn a_small_package_of_a_large_source_leaves_the_large_layers_and_their_order_alone() {
    let before = build(&project("", "", &sample()));
    let after = build(&project("", "", &[sample(), vec![sized("big-plugin", "big", SMALL)]].concat()));
    assert_eq!(new_layers(&before, &after), ["small packages of big", "package records"]);
    assert_eq!(before.layer_digests()[..3], after.layer_digests()[..3]);
}

#[test]
fn what_a_script_makes_goes_with_the_records() {
    let control = "- 0644 ./control Package: maker\nVersion: 1:1.0\nArchitecture: amd64\n";
    let control = tar_of(&[control, "- 0755 ./postinst #!/bin/sh\necho made > /etc/made\n"]);
    let data = tar_of(&["d 0755 etc", "- 0644 etc/shipped shipped", "h 0644 etc/twin etc/shipped"]);
    let maker = ("maker", ar(&[("debian-binary", b"2.0\n"), ("control.tar", &control), ("data.tar", &data)]));
    let built = build(&project("", "", &[maker]));
    assert_eq!(layer_with(&built, "/etc/made"), "package records");
    assert_eq!([layer_with(&built, "/etc/shipped"), layer_with(&built, "/etc/twin")], ["small packages of maker"; 2]);
    assert!(built.get("/etc/twin").summary.starts_with('h'));
}

#[test]
fn a_hard_link_between_two_layers_becomes_a_copy() {
    let files = ["- 0644 usr/lib/ld-one same", "h 0644 usr/lib/other usr/lib/ld-one"];
    let built = build(&project("", "", &[deb_with("libc6", "Source: glibc\n", &files)]));
    assert_ne!(layer_with(&built, "/usr/lib/ld-one"), layer_with(&built, "/usr/lib/other"));
    assert_eq!([built.text("/usr/lib/ld-one"), built.text("/usr/lib/other")], ["same"; 2]);
}

#[test]
fn an_entry_that_states_its_layer_gets_exactly_that() {
    let built = build(&project("", "layer = 'mine'", &sample()));
    assert_eq!(names(&built)[..2], ["system", "mine"]);
    for path in ["/opt/libbig1", "/opt/tiny", "/var/lib/dpkg/status.d/tiny"] {
        assert_eq!(layer_with(&built, path), "mine");
    }
}

#[test]
fn a_layer_that_is_stated_before_the_packages_stays_below_them() {
    let built = build(&project("[[add]]\ntext = 'm'\nto = '/model'\nlayer = 'model'", "", &sample()[3..4]));
    assert_eq!(names(&built), ["system", "model", "packages of medium", "package records"]);
}

#[test]
fn the_budget_bounds_the_layers_and_changes_no_file() {
    let files = |built: &Built| {
        BTreeMap::from_iter(built.layers.iter().flatten().map(|(path, member)| (path.clone(), member.clone())))
    };
    let usual = files(&build(&project("", "", &sample())));
    for budget in 1..=4 {
        let built = build(&project(&format!("package-layers = {budget}"), "", &sample()));
        assert_eq!(names(&built).iter().filter(|name| name.contains("packages of")).count(), budget);
        assert!(files(&built) == usual);
    }
    for wrong in [0, 101] {
        let said = failed(attempt(&project(&format!("package-layers = {wrong}"), "", &sample())));
        assert_mentions(&said, &["`package-layers` must be from 1 to 100", "image.toml:3"]);
    }
}

#[test]
fn packages_take_only_the_layers_that_the_named_ones_leave() {
    let named = String::from_iter((0..94).map(|at| format!("[[add]]\ntext = ''\nto = '/{at}'\nlayer = 'l{at}'\n")));
    let many = Vec::from_iter((0..9).map(|at| sized(&format!("p{at}"), &format!("p{at}"), LARGE)));
    assert!(build(&project("", &named, &many)).layers.len() <= 100);
}

#[test]
fn an_entrys_level_applies_to_the_layers_of_its_packages_but_for_the_c_library() {
    let (plain, tight) = (project("", "", &sample()), project("", "compression-level = 12", &sample()));
    let (plain, tight) = (build(&plain), build(&tight));
    let changed = new_layers(&plain, &tight);
    assert!(changed.contains(&"packages of big") && !changed.contains(&"packages of glibc"), "{changed:?}");
}

#[test]
fn the_packages_of_an_image_source_are_cut_too() {
    let upstream = project("", "layer = 'all'", &sample()[1..]);
    build(&upstream);
    let source = upstream.path("out");
    let entry = format!("add = [{{ image = 'oci:{}', include = ['/opt'] }}]", source.display());
    let built = Folder::with(&format!("platforms = ['linux/amd64']\nruntime.init = false\n{entry}")).build();
    assert_eq!(layer_with(&built, "/opt/big-data"), "packages of big");
    assert_eq!(layer_with(&built, "/var/lib/dpkg/status.d/tiny"), "package records");
}

/// There are more sources than layers, so most layers hold several.
#[test]
fn one_change_among_many_packages_moves_few_layers() {
    for seed in 0..2 {
        let mut random = Seeded::new(seed);
        let top = format!("package-layers = {}", random.pick(&[6, 8]));
        let mut sizes = Vec::new();
        for at in 0..24 {
            let size = random.pick(&[100, SMALL, SMALL, LARGE, LARGE + SMALL]) + random.below(100);
            sizes.push((format!("p{}-{at}", random.below(1000)), size));
        }
        let image = |sizes: &[(String, usize)]| {
            build(&project(&top, "", &Vec::from_iter(sizes.iter().map(|(name, size)| sized(name, name, *size)))))
        };
        let before = image(&sizes);
        let changed = |from: &Built, to: &Built| {
            Vec::from_iter(new_layers(from, to).into_iter().filter(|it| *it != "package records").map(str::to_owned))
        };

        let mut updated = sizes.clone();
        updated[random.below(24)].1 += 1 + random.below(SMALL);
        let after = image(&updated);
        assert_eq!((names(&after), changed(&before, &after).len()), (names(&before), 1), "seed {seed}");

        for size in [SMALL, LARGE] {
            let after = image(&[&sizes[..], &[(format!("p{}-new", random.below(1000)), size)]].concat());
            // Read backwards, it is a removal.
            for layers in [changed(&before, &after), changed(&after, &before)] {
                assert!((1..=3).contains(&layers.len()), "seed {seed}: {layers:?}");
                assert!(layers.iter().all(|it| it.starts_with("small") == (size == SMALL)), "seed {seed}: {layers:?}");
            }
            let large = names(&before).iter().filter(|name| name.starts_with("packages of")).count();
            assert!(size == LARGE || before.layer_digests()[..large] == after.layer_digests()[..large], "seed {seed}");
        }
    }
}
