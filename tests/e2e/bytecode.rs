//! Python itself accepts the compiled files of an image.

use scratchkit_tests::{Project, Succeed, required};

#[test]
fn python_uses_the_compiled_files_of_a_folder_and_of_archives() {
    let project = Project::new(
        "add = [
            { path = 'lib', to = '/folder' },
            { path = 'lib.tar', extract = true, to = '/tar' },
            { path = 'lib.zip', extract = true, to = '/zip', mtime = '2020-02-02T00:00:00Z' },
        ]",
    );
    let shell = |script: &str| {
        required("sh", "dash")
            .args(["-ec", script])
            .env_remove("SOURCE_DATE_EPOCH")
            .current_dir(project.path())
            .succeed()
    };
    project.write("lib/kept.py", "X = 'kept'");
    project.write("lib/edited.py", "X = 'old'");
    shell(
        "cd lib; touch -d @1000000001.9 *.py; python3 -m compileall -q .; printf \"X = 'new'\" >edited.py
        python3 -m tarfile -c ../lib.tar *; zip -qr ../lib.zip .",
    );
    let image = project.build();
    shell(&format!(
        "mkdir root; for blob in $(ls -S {}/blobs/sha256/*); do tar -C root -xzf $blob || true; done",
        image.layout.display()
    ));
    for folder in ["folder", "tar", "zip"] {
        let said = shell(&format!("cd root/{folder}; python3 -Bvc 'import kept, edited; print(edited.X)' 2>&1"));
        let stale = Vec::from_iter(said.lines().filter(|line| line.contains("is stale")));
        assert_eq!(stale, ["# bytecode is stale for 'edited'"], "{folder}");
        assert!(said.contains("kept.py\n") && said.contains("\nnew\n"), "{said}");
    }
}
