use super::*;
use crate::Content;
use crate::{ImagePath, Origin};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scratchkit_common::Result;

fn path(text: &str) -> ImagePath {
    ImagePath::parse(text).unwrap()
}

fn file(text: &'static str, source: &str) -> Entry {
    Entry::file(Content::memory(text.as_bytes()), 0o644, &Origin::named(source))
}

fn folder(claim: Claim, mode: u32) -> Entry {
    Entry::folder(claim, mode, &Origin::named("folders"))
}

fn link(target: &str) -> Entry {
    Entry::symlink(target, &Origin::named("links"))
}

fn tree(entries: impl IntoIterator<Item = (&'static str, Entry)>) -> Result<Tree> {
    let mut tree = Tree::default();
    for (at, entry) in entries {
        tree.insert(&path(at), entry, OnConflict::Fail)?;
    }
    Ok(tree)
}

fn paths(tree: &Tree) -> Vec<String> {
    tree.iter().map(|(path, _)| path.to_string()).collect()
}

#[test]
fn a_folder_added_over_a_link_to_a_folder_goes_through_it() {
    let tree = tree([
        ("usr/lib/libc.so", file("c", "a")),
        ("lib", link("usr/lib")),
        ("lib", folder(Claim::Exists, 0o755)),
        ("lib/libz.so", file("z", "b")),
    ]);
    assert_eq!(paths(&tree.unwrap()), ["/lib", "/usr", "/usr/lib", "/usr/lib/libc.so", "/usr/lib/libz.so"]);
}

#[test]
fn links_cannot_lead_out_of_the_tree() {
    let tree = tree([("up", link("../../../etc")), ("up/passwd", file("x", "a"))]).unwrap();
    assert_eq!(paths(&tree), ["/etc", "/etc/passwd", "/up"]);
}

#[test]
fn a_disagreement_names_both_sources_and_an_agreement_is_fine() {
    assert!(tree([("a", file("same", "one")), ("a", file("same", "two"))]).is_ok());
    for second in ["a", "a/below"] {
        let error = tree([("a", file("this", "one")), (second, file("that", "two"))]).err().unwrap().to_string();
        assert!(error.contains("on /a (") && error.contains("one") && error.contains("two"), "{error}");
    }
}

#[test]
fn the_stronger_claim_on_a_folder_holds_in_either_order() {
    let (weak, strong) = (folder(Claim::Listed, 0o700), folder(Claim::Standard, 0o1777));
    for [first, second] in [[&weak, &strong], [&strong, &weak]] {
        let tree = tree([("tmp", first.clone()), ("tmp", second.clone())]).unwrap();
        assert_eq!(tree.get(&path("tmp")).unwrap().meta.mode, 0o1777);
    }
    assert!(tree([("d", folder(Claim::Stated, 0o700)), ("d", folder(Claim::Stated, 0o750))]).is_err());
}

#[test]
fn whiteout_names_are_refused_wherever_they_stand() {
    for at in [".wh.etc", "a/.wh..wh..opq", ".wh.a/file"] {
        assert!(tree([(at, file("", "a"))]).err().unwrap().to_string().contains(".wh."));
    }
}

#[test]
fn a_circle_of_links_is_an_error() {
    let tree = tree([("a", link("b")), ("b", link("/a"))]).unwrap();
    assert!(matches!(tree.resolve("a"), Err(Unresolved::Loop(_))));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// Linux is the oracle: the same tree is made on disk.
    #[test]
    fn lookups_agree_with_the_kernel(
        additions in prop::collection::vec(("[abc](/[abc]){0,2}", 0..3, "[abc](/([abc]|\\.\\.)){0,1}"), 0..12),
        wanted in "[abc](/[abc]){0,3}",
    ) {
        let mut tree = Tree::default();
        for (at, kind, target) in &additions {
            let entry = [file("", "a"), folder(Claim::Exists, 0o755), link(target)][*kind as usize].clone();
            if let Ok(landed) = tree.insert(&path(at), entry, OnConflict::Replace) {
                prop_assert!(tree.get(&landed).is_some());
            }
        }
        let disk = tempfile::tempdir().unwrap();
        let root = disk.path().canonicalize().unwrap();
        let on_disk = |path: &ImagePath| root.join(str::from_utf8(path.relative()).unwrap());
        for (path, entry) in tree.iter() {
            match &entry.kind {
                Kind::Folder(_) => std::fs::create_dir(on_disk(&path)),
                Kind::Symlink(target) => std::os::unix::fs::symlink(str::from_utf8(target).unwrap(), on_disk(&path)),
                _ => std::fs::write(on_disk(&path), ""),
            }.unwrap();
        }
        let kernel = root.join(&wanted).canonicalize().ok();
        prop_assume!(kernel.as_ref().is_none_or(|found| found.starts_with(&root)));
        if let Some(found) = kernel {
            prop_assert_eq!(on_disk(&tree.resolve(&wanted).unwrap().path), found);
        } else {
            // At the root `..` stays put in the tree, but not on disk.
            let climbs = additions.iter().any(|(_, kind, target)| *kind == 2 && target.contains(".."));
            prop_assert!(climbs || tree.resolve(&wanted).is_err());
        }
    }
}
