//! Two packages that have the same path.

use super::*;

/// Both in one entry, and in two; each in either order.
fn arrangements(a: &Deb, b: &Deb) -> Vec<Folder> {
    let arrange = |(first, second): (&Deb, &Deb)| {
        let (both, (one, two)) = ([first.clone(), second.clone()], (first.0, second.0));
        let apart = format!("add = [{{ deb = ['{one}'] }}, {{ deb = ['{two}'] }}]");
        [
            locked(&format!("add = [{{ deb = ['{one}'] }}]"), &[(one, &both)]),
            locked(&apart, &[(one, &both[..1]), (two, &both[1..])]),
        ]
    };
    [(a, b), (b, a)].into_iter().flat_map(arrange).collect()
}

fn old() -> Deb {
    deb("old", &["- 0644 etc/shared old"])
}

#[test]
fn a_package_may_not_overwrite_the_file_of_another() {
    for (fields, file) in [
        ("", "- 0644 etc/shared new"),
        ("", "- 0644 etc/shared old"),
        ("", "l 0777 etc/shared elsewhere"),
        ("Replaces: old (<< 1:1.0), older\n", "- 0644 etc/shared new"),
    ] {
        for folder in arrangements(&old(), &deb_with("rival", fields, &[file])) {
            assert_mentions(&failed(attempt(&folder)), &["old", "rival", "both have /etc/shared", "exclude"]);
        }
    }
    for folder in arrangements(&old(), &deb("rival", &["d 0755 etc/shared"])) {
        assert_mentions(&failed(attempt(&folder)), &["old", "rival", "/etc/shared"]);
    }
}

#[test]
fn replaces_decides_in_any_order() {
    let new = deb_with("new", "Replaces: old:any (<= 1:1.0)\n", &["- 0644 etc/shared new"]);
    for folder in arrangements(&old(), &new) {
        let built = build(&folder);
        assert_eq!(built.text("/etc/shared"), "new");
        assert_eq!(built.text("/var/lib/dpkg/status.d/new.md5sums"), "sum-of-new  etc/shared\n");
    }
}

#[test]
fn a_diversion_moves_the_other_file_aside_in_any_order() {
    for folder in arrangements(&old(), &deb("diverter", &["- 0644 etc/shared new"])) {
        let built = build(&folder);
        assert_eq!([built.text("/etc/shared"), built.text("/etc/shared.real")], ["new", "old"]);
    }
}

#[test]
fn one_package_for_two_architectures_shares_only_equal_files() {
    let twin = |text| deb_with("lib", "Multi-Arch: same\n", &[&format!("- 0644 etc/shared {text}")]);
    let with = |text| locked("add = [{ deb = ['lib'] }]", &[("lib", &[twin("a"), twin(text)])]);
    assert_eq!(build(&with("a")).text("/etc/shared"), "a");
    assert_mentions(&failed(attempt(&with("b"))), &["both have /etc/shared"]);
}

#[test]
fn a_path_that_is_left_out_or_overwritten_on_purpose_is_no_conflict() {
    let both = [old(), deb("rival", &["- 0644 etc/shared new", "- 0644 own x"])];
    let built = build(&locked("add = [{ deb = ['rival'], exclude = ['/etc/shared'] }]", &[("rival", &both)]));
    assert_eq!([built.has("/etc/shared"), built.has("/own")], [false, true]);
    for (keys, expected) in [("exclude = ['/etc/shared']", "old"), ("overwrite = true", "new")] {
        let definition = format!("add = [{{ deb = ['old'] }}, {{ deb = ['rival'], {keys} }}]");
        let built = build(&locked(&definition, &[("old", &both[..1]), ("rival", &both[1..])]));
        assert_eq!(built.text("/etc/shared"), expected);
    }
}

#[test]
fn what_one_package_excludes_takes_no_folder_from_another() {
    let (first, second) =
        ([deb("a", &["- 0644 a x", "d 0755 var/log/a"])], [deb("b", &["- 0644 b x", "d 0755 var/log/b"])]);
    let definition = "add = [{ deb = ['a'], exclude = ['/var'] }, { deb = ['b'] }, { deb = ['a'] }]";
    let built = build(&locked(definition, &[("a", &first), ("b", &second)]));
    assert_eq!([built.has("/var/log/a"), built.has("/var/log/b")], [false, true]);
}
