//! Adding small packages to Python's image is a small pull, and engines and scanners read an image of many layers.

use crate::debian::scanners::listed;
use scratchkit_tests::{
    Containerd, DockerLike, Engine, Image, Project, Runc, Sandbox, Succeed, builder_with_kept_cache,
};

/// A library and a module whose sources the image has already, another module, and a program.
const SMALL: &str = "'libatomic1', 'python3-gdbm', 'python3-six', 'tree'";

/// The second definition starts from the lock of the first, as after an edit.
fn assert_small_pull(first: &str, second: &str) -> Image {
    let project = Project::new(first);
    let [before, after] = [first, second].map(|definition| {
        project.write("image.toml", definition);
        builder_with_kept_cache().current_dir(project.path()).arg("lock").succeed();
        project.build_with(builder_with_kept_cache(), &[])
    });
    // Docker's classic store pulls all above the first change, which is no less than any other store pulls.
    let (old, new) = (before.layers(), after.layers());
    let kept = old.iter().zip(&new).take_while(|(old, new)| old.file_name() == new.file_name()).count();
    let pull: u64 = new[kept..].iter().map(|layer| layer.metadata().unwrap().len()).sum();
    assert!((1..=2 << 20).contains(&pull), "the pull has {pull} bytes: {:#}", after.config()["history"]);
    after
}

#[test]
fn a_child_of_the_shipped_python_adds_packages() {
    let parent = "extends = 'builtin:python'";
    let image = assert_small_pull(parent, &format!("{parent}\nadd = [{{ deb = [{SMALL}] }}]"));

    let sandbox = Sandbox::start();
    let command = ["python3", "-c", "import dbm.gnu, six, ssl; print(six.PY3)"];
    assert_eq!(Runc::new(&sandbox).run(&image, &command).succeed(), "True\n");
    assert_eq!(DockerLike::docker(&sandbox).run(&image, &command).succeed(), "True\n");
    assert_eq!(Containerd::start(&sandbox).run(&image, &command).succeed(), "True\n");
    let found = listed(&image, "pkg:deb/debian/", "distro=debian-13");
    for name in ["libc6", "libssl3t64", "python3-six", "tree"] {
        assert!(found.iter().any(|it| it == name), "{name} is not among {found:?}");
    }
}

#[test]
fn a_plain_definition_adds_packages() {
    let definition = |more| format!("system.python-bytecode = true\nadd = [{{ deb = ['python3', {more}] }}]");
    assert_small_pull(&definition(""), &definition(SMALL));
}
