//! `builtin:python`, and a Flask application with numpy on it.

use scratchkit_tests::{
    DockerLike, Image, Project, Sandbox, Succeed, assert_image_tests_pass, builder_with_kept_cache,
    lock_and_vendor_wheels, wait_until,
};

const APPLICATION: &str = "
    extends = 'runtime.toml'
    name = 'localhost/python-application'
    config.entrypoint = ['gunicorn', '--bind', ':8000', '--no-control-socket', 'main:app']
    # Python then says where it finds each module's code.
    config.env.PYTHONVERBOSE = '1'
    add = [{ pylock = 'pylock.toml' }, { path = '.', to = '/app' }]";

const MAIN: &str = "
import flask, numpy
app = flask.Flask(__name__)

@app.get('/solve/<int:right>')
def solve(right):
    return {'x': numpy.linalg.solve([[2, 0], [0, 4]], [right, right]).tolist()}
";

const ASK: &str = "import urllib.request as web; print(web.urlopen('http://127.0.0.1:8000/solve/8').read().decode())";

#[test]
fn python_serves_a_request_and_compiles_nothing() {
    let project = Project::new(APPLICATION);
    let in_project = || {
        let mut command = builder_with_kept_cache();
        command.current_dir(project.path());
        command
    };
    lock_and_vendor_wheels(project.path(), &["flask==3.1.3", "gunicorn==27.0.1", "numpy==2.6.0"]);
    project.write("main.py", MAIN);
    project.write("runtime.toml", "extends = 'builtin:python'");
    in_project().args(["vendor", "runtime.toml"]).succeed();

    let runtime = Image::built_by(in_project().args(["build", "runtime.toml"]));
    let size: u64 = runtime.layers().iter().map(|layer| layer.metadata().unwrap().len()).sum();
    assert!(size <= 26 << 20, "builtin:python has {size} bytes");
    let report = in_project().args(["check", "--json"]).arg(&runtime.layout).json();
    assert_eq!(report["images"][0]["findings"], serde_json::json!([]), "{report}");

    // The application inherits the runtime's tests.
    assert_image_tests_pass(in_project().args(["test", "--offline"]));
    let (image, sandbox) = (project.build_with(builder_with_kept_cache(), &["--offline"]), Sandbox::start());
    crate::sbom::assert_conforms(&image);
    let docker = DockerLike::docker(&sandbox);
    let flags = ["--detach", "--name=web", "--read-only", "--cap-drop=ALL", "--user=1000650000:0"];
    docker.run_with(&flags, &image, &[]).succeed();
    let log = || String::from_utf8(docker.cli().args(["logs", "web"]).output().unwrap().stderr).unwrap();
    wait_until("gunicorn listens", || log().contains("Listening at"));
    assert_eq!(docker.cli().args(["exec", "web", "python", "-c", ASK]).succeed().trim(), r#"{"x":[4.0,2.0]}"#);

    let log = log();
    // Two processes write to it, and each writes a line's end by itself. Only the path of bytecode is quoted.
    let loaded = Vec::from_iter(log.split("# code object from ").skip(1).filter_map(|rest| rest.lines().next()));
    for module in ["/app/__pycache__/main.", "/numpy/__pycache__/__init__.", "/python3.13/__pycache__/socket."] {
        assert!(loaded.iter().any(|path| path.contains(module)), "{module} is not among {loaded:?}");
    }
    let compiled = Vec::from_iter(loaded.iter().filter(|path| !path.starts_with('\'')));
    assert!(compiled.is_empty(), "{compiled:?}");
    docker.cli().args(["stop", "web"]).succeed();
}
