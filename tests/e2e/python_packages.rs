//! What real pip, uv and venv make, run by Debian's Python in an image.

use scratchkit_tests::{Engine, PYTHON_TOOLS, Project, Runc, Sandbox, Succeed, builder_with_kept_cache, required};

/// The machine's Python may be older than the image's, so only `pylock.toml` has binary wheels.
const PREPARE: &str = "
    PATH=$0:$PATH
    pip download -q -d wheels --only-binary :all: --python-version 3.13 --platform manylinux_2_28_$(uname -m) \
        numpy==2.6.0 gunicorn==27.0.1 setuptools==80.9.0
    offline='--no-index --find-links wheels'
    echo numpy | uv pip compile -q $offline --python $0/python --python-version 3.13 - -o pylock.toml
    pip lock -q $offline gunicorn -o pylock.pip.toml
    python -m venv 'my app/.venv'; 'my app/.venv/bin/pip' install -q $offline gunicorn -e './my app'";

#[test]
fn locked_wheels_and_a_virtual_environment_work_and_pass_the_audit() {
    let project = Project::new("");
    project.write("python.toml", "add = [{ deb = ['python3', 'libstdc++6'] }]");
    let about = "project = { name = 'hello', version = '1', scripts.hello = 'hello:main' }
        build-system = { requires = ['setuptools'], build-backend = 'setuptools.build_meta' }";
    project.write("my app/pyproject.toml", about);
    project.write("my app/hello.py", "import gunicorn\ndef main(): print(__file__, gunicorn.__file__)");
    required("sh", "dash").current_dir(project.path()).args(["-ec", PREPARE, PYTHON_TOOLS]).succeed();
    builder_with_kept_cache().current_dir(project.path()).args(["lock", "python.toml"]).succeed();

    let sandbox = Sandbox::start();
    let prints = |entries: &str, cases: [(&[&str], &str); 2]| {
        project.write("image.toml", format!("extends = 'python.toml'\nadd = [{entries}]"));
        let image = project.build_with(builder_with_kept_cache(), &[]);
        let check = builder_with_kept_cache().arg("check").arg(&image.layout).output().unwrap();
        let said = String::from_utf8([check.stdout, check.stderr].concat()).unwrap();
        assert!(said.contains("errors 0, warnings 0"), "{said}");
        for (command, expected) in cases {
            assert_eq!(Runc::new(&sandbox).run(&image, command).succeed().trim_end(), expected);
        }
    };
    let version = (&["gunicorn", "--version"][..], "gunicorn (version 27.0.1)");
    let sum = ["python3", "-c", "import numpy; print(numpy.ones(3) @ numpy.ones(3))"];
    prints("{ pylock = 'pylock.toml' }, { pylock = 'pylock.pip.toml', to = '/opt/lib' }", [version, (&sum, "3.0")]);
    let places = "/app/hello.py /app/.venv/lib/python3.13/site-packages/gunicorn/__init__.py";
    prints("{ path = 'my app', to = '/app' }", [version, (&["/app/.venv/bin/hello"], places)]);
}
