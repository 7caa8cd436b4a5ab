//! A rebuild after a one-line change beside a cached `docker build`, for an application on each runtime.

use super::Bench;
use super::measure::{Cost, cost_of, in_turns};
use super::table::{Row, Unit};
use crate::tools::{self, Run};
use anyhow::Result;
use scratchkit_tests::{DockerLike, Sandbox, lock_and_vendor_wheels};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

const LIMIT: f64 = 0.1;
/// About the least time between saving a file and starting a build.
const PAUSE: Duration = Duration::from_millis(200);

struct Application {
    name: &'static str,
    runtime: &'static str,
    entrypoint: &'static str,
    wheels: &'static [&'static str],
    /// Shell commands that make the project and get its dependencies.
    set_up: &'static str,
    /// Shell commands that change one line, with a new number as `$1`.
    edit: &'static str,
    /// What the edit changes. Docker gets only this as its context.
    own_file: &'static str,
}

const APPLICATIONS: [Application; 3] = [
    Application {
        name: "Flask and numpy",
        runtime: "python",
        entrypoint: r#"["python3", "/app/main.py"]"#,
        wheels: &["flask", "gunicorn", "numpy"],
        set_up: "echo 'import flask, numpy' > main.py",
        edit: r#"echo "edit = $1" >> main.py"#,
        own_file: "main.py",
    },
    Application {
        name: "Express, pg and bcrypt",
        runtime: "node",
        entrypoint: r#"["node", "/app/main.js"]"#,
        wheels: &[],
        set_up: r#"echo 'require("express")' > main.js; echo {} > package.json; npm install --silent express pg bcrypt"#,
        edit: r#"echo "// $1" >> main.js"#,
        own_file: "main.js",
    },
    Application {
        name: "a jar and its libraries",
        runtime: "jre",
        entrypoint: r#"["java", "-cp", "/app/main.jar:/app/lib/*", "Main"]"#,
        wheels: &[],
        set_up: "mkdir lib; cp -L /usr/share/java/{commons-io,commons-lang3,guava,jsr305}.jar lib",
        edit: r#"echo "edit = $1" > main.properties; zip -q --move main.jar main.properties"#,
        own_file: "main.jar",
    },
];

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let sandbox = Sandbox::start();
    // A newer client has no BuildKit without a plug-in.
    let docker = DockerLike::docker(&sandbox).with_client("/usr/bin/docker");
    let rows = APPLICATIONS.iter().map(|application| compare(bench, application, &docker));
    Ok(rows.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn compare(bench: &Bench, application: &Application, docker: &DockerLike<'_>) -> Result<[Row; 2]> {
    let Application { name, runtime, entrypoint, wheels, own_file, .. } = application;
    let (project, context) = (bench.scratch.join(runtime), bench.scratch.join(format!("{runtime}-context")));
    [&project, &context].into_iter().try_for_each(fs::create_dir)?;
    shell(application.set_up, &project)?;
    shell(application.edit, &project)?;
    let mut entries = "";
    if !wheels.is_empty() {
        lock_and_vendor_wheels(&project, wheels);
        entries = "[[add]]\npylock = 'pylock.toml'";
    }
    let definition = project.join("image.toml");
    fs::write(
        &definition,
        format!(
            "extends = 'builtin:{runtime}'\nconfig.entrypoint = {entrypoint}\n{entries}\n[[add]]\npath = '.'\nto = '/app'"
        ),
    )?;
    let build = || bench.build_command(&definition, bench.scratch).0;
    Command::new(bench.builder).arg("lock").arg(&definition).read()?;

    // Docker starts from the same image, so all that it has to do is the last steps of a Dockerfile.
    let archive = bench.scratch.join("image.tar");
    build().arg("--archive").arg(&archive).read()?;
    docker.cli().args(["load", "--input"]).arg(archive).read()?;
    fs::write(context.join("Dockerfile"), format!("FROM localhost/{runtime}\nCOPY . /app\nENTRYPOINT {entrypoint}"))?;

    let after_edit = |command: &Command| -> Result<Cost> {
        shell(application.edit, &project)?;
        fs::copy(project.join(own_file), context.join(own_file))?;
        std::thread::sleep(PAUSE);
        cost_of(command)
    };
    let docker_build = |buildkit: &str| {
        let mut command = docker.cli();
        after_edit(command.env("DOCKER_BUILDKIT", buildkit).args(["build", "--quiet", "--tag=edited"]).arg(&context))
    };
    let [ours, classic, buildkit] =
        in_turns(bench.runs, [&mut || after_edit(&build()), &mut || docker_build("0"), &mut || docker_build("1")])?;
    let peers = [("docker build", classic.seconds), ("with BuildKit", buildkit.seconds)];
    Ok(peers.map(|peer| Row::ratio(&format!("rebuild {name}"), Unit::Seconds, ours.seconds, peer, Some(LIMIT))))
}

fn shell(script: &str, folder: &Path) -> Result<()> {
    let number = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos().to_string();
    Command::new(tools::find("bash")?).args(["-ec", script, "sh", &number]).current_dir(folder).run()
}
