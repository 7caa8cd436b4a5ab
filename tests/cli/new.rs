//! `new`: what it makes of each kind of project. tests/e2e/inner_loop.rs runs such definitions.

use crate::support::*;
use serde_json::{Value, json};
use std::fs;

struct Started {
    folder: Folder,
    definition: Value,
    said: String,
}

fn start(files: &[(&str, &str)], flags: &[&str]) -> Started {
    let folder = Folder::empty();
    files.iter().for_each(|(name, text)| _ = folder.write(name, text));
    start_in(folder, flags)
}

fn start_in(folder: Folder, flags: &[&str]) -> Started {
    // With no PATH, it can run nothing.
    let output = folder.command(&["new"]).args(flags).env("PATH", "").output().unwrap();
    let said = String::from_utf8(output.stderr.clone()).unwrap();
    assert_eq!(succeeded(output), "image.toml\n");
    Started {
        definition: toml::from_str(&fs::read_to_string(folder.path("image.toml")).unwrap()).unwrap(),
        folder,
        said,
    }
}

impl Started {
    fn command(&self) -> String {
        let words = self.definition["config"]["entrypoint"].as_array().unwrap();
        Vec::from_iter(words.iter().map(|word| word.as_str().unwrap())).join(" ")
    }

    /// The project's files alone, since the runtime is a download.
    fn files(&self) -> Built {
        let entries = toml::to_string(&json!({ "add": self.definition["add"] })).unwrap();
        self.folder.write("image.toml", format!("{BARE}{entries}")).build()
    }
}

#[test]
fn the_start_of_a_python_project_is_found() {
    let flask = "from flask import Flask\napp = Flask(__name__)\n";
    let gunicorn = "gunicorn --bind 0.0.0.0:8000 --worker-tmp-dir /dev/shm";
    let cases: [(&[(&str, &str)], String); 10] = [
        (&[("main.py", "")], "python3 /app/main.py".into()),
        (&[("pyproject.toml", ""), ("src/shop/__main__.py", "")], "python3 -m shop".into()),
        (&[("app.py", flask), ("requirements.txt", "Flask\nGunicorn==23 # server")], format!("{gunicorn} app:app")),
        (
            &[("app.py", flask), ("requirements.txt", "flask")],
            "python3 -m flask --app app:app run --host 0.0.0.0 --port 8000".into(),
        ),
        (
            &[("shop/__init__.py", "def make():\n    app = flask.Flask('x')"), ("Pipfile", "packages.gunicorn = '*'")],
            format!("{gunicorn} shop:make()"),
        ),
        (
            &[
                ("app/main.py", "api: FastAPI = FastAPI()"),
                ("pyproject.toml", "project.dependencies = ['fastapi[standard]']"),
            ],
            "uvicorn --host 0.0.0.0 --port 8000 app.main:api".into(),
        ),
        (
            &[("manage.py", ""), ("site/wsgi.py", ""), ("requirements.txt", "-r more.txt"), ("more.txt", "gunicorn")],
            format!("{gunicorn} site.wsgi:application"),
        ),
        (&[("manage.py", "")], "python3 /app/manage.py runserver 0.0.0.0:8000 --noreload".into()),
        (
            &[("main.py", ""), ("Procfile", "release: x\nweb: python web.py --port ${PORT:-1}")],
            "python3 web.py --port 8000".into(),
        ),
        (
            &[("pyproject.toml", "[project]\nname = 'b'\nscripts = { a = 'a:a', b = 'b.cli:main' }")],
            "python3 -c import sys; from b.cli import main; sys.argv[0] = 'b'; sys.exit(main())".into(),
        ),
    ];
    for (files, expected) in cases {
        assert_eq!(start(files, &[]).command(), expected);
        let from_windows =
            Vec::from_iter(files.iter().map(|(_, text)| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"))));
        let files = Vec::from_iter(files.iter().zip(&from_windows).map(|((name, _), text)| (*name, text.as_str())));
        assert_eq!(start(&files, &[]).command(), expected);
    }
}

#[test]
fn pythons_dependencies_come_from_the_lock_or_else_the_environment() {
    let files = [("main.py", ""), ("requirements.txt", "flask"), (".venv/pyvenv.cfg", ""), ("pylock.toml", "")];
    let unlocked = start(&files[..2], &[]);
    assert_eq!(unlocked.definition["add"][0], json!({ "pylock": "pylock.toml" }));
    assert_mentions(&unlocked.said, &["uv pip compile requirements.txt", "-o pylock.toml"]);

    let leaves_it_out = |started: &Started, entry: usize| {
        started.definition["add"][entry]["exclude"].as_array().unwrap().contains(&json!("/.venv"))
    };
    let (with_environment, locked) = (start(&files[..3], &[]), start(&files, &[]));
    assert!(with_environment.definition["add"][0]["path"] == ".venv" && leaves_it_out(&with_environment, 1));
    with_environment.folder.write(".dockerignore", ".venv").write(".venv/lib/node_modules/a.log", "");
    assert!(with_environment.files().has("/app/.venv/lib/node_modules/a.log"));
    assert!(locked.definition["add"][0]["pylock"] == "pylock.toml" && leaves_it_out(&locked, 1));
    assert!(!locked.said.contains("uv "));
}

#[test]
fn secrets_and_clutter_stay_out() {
    let unwanted = [".env", "a/.env.local", ".git/HEAD", ".npmrc", "a/__pycache__/a.pyc", ".mypy_cache/a", "debug.log"];
    let files = Vec::from_iter(unwanted.iter().chain(&["main.py", "a/b.py"]).map(|name| (*name, "")));
    assert_eq!(start(&files, &[]).files().top_paths(), ["/app", "/app/a", "/app/a/b.py", "/app/main.py"]);
}

#[test]
fn the_start_of_a_node_project_is_found() {
    for (package, expected) in [
        (
            json!({ "scripts": { "start": "NODE_ENV=x node --env-file .env -r a lib/a --b" } }),
            "node -r a /app/lib/a.js --b",
        ),
        (json!({ "scripts": { "start": "npm run b && npm run c", "c": "nodemon lib/a.js" } }), "node /app/lib/a.js"),
        (json!({ "scripts": { "start": "node a.js | tee log" }, "main": "./lib/a" }), "node /app/lib/a.js"),
        (json!({ "scripts": { "start": "npm start" }, "bin": { "x": "lib/a.js" } }), "node /app/lib/a.js"),
        (
            json!({ "scripts": { "start": "t -x" }, "dependencies": { "@a/t": "1" } }),
            "node /app/node_modules/@a/t/t.js -x",
        ),
        (json!({ "main": "index.js" }), "node /app/server.js"),
    ] {
        let tool = ("node_modules/@a/t/package.json", r#"{ "bin": { "t": "./t.js" } }"#);
        let files = [("package.json", &*package.to_string()), ("lib/a.js", ""), ("server.js", ""), tool];
        assert_eq!(start(&files, &[]).command(), expected);
    }
}

#[test]
fn a_node_project_builds_only_with_its_modules_whatever_dockerignore_says() {
    let package = r#"{ "main": "dist/a.js", "scripts": { "build": "tsc" }, "dependencies": { "a": "1" } }"#;
    let files = [("package.json", package), ("pnpm-lock.yaml", ""), (".dockerignore", "node_modules\ndist")];
    let started = start(&files, &[]);
    assert_mentions(&started.said, &["pnpm install", "pnpm run build"]);
    started.folder.write("dist/a.js", "").write("dist/.env", "").write("node_modules/a/a.log", "");
    let built = started.files();
    assert!(built.has("/app/dist/a.js") && !built.has("/app/dist/.env") && built.has("/app/node_modules/a/a.log"));
    fs::remove_dir_all(started.folder.path("node_modules")).unwrap();
    started.folder.refuse(&["node_modules"]);
}

#[test]
fn a_workspace_keeps_its_members_modules_and_a_new_installation_changes_no_dependency() {
    let files =
        [("package.json", "{}"), ("index.js", ""), ("pnpm-workspace.yaml", ""), (".dockerignore", "**/node_modules")];
    let started = start(&files, &[]);
    started.folder.write("node_modules/.modules.yaml", "").write("node_modules/a/a.js", "");
    started.folder.write("api/node_modules/b/b.log", "").write("api/a.log", "");
    let built = started.files();
    let in_dependencies = |path| built.layers[0].contains_key(path);
    assert!(in_dependencies("/app/node_modules/a/a.js") && in_dependencies("/app/api/node_modules/b/b.log"));
    assert!(built.top_paths().contains(&"/app/node_modules/.modules.yaml") && !built.has("/app/api/a.log"));
}

#[test]
fn a_jar_is_named_before_it_is_built() {
    let boot = "<build><plugins><plugin><artifactId>spring-boot-maven-plugin</artifactId></plugin></plugins></build>";
    let pom = format!(
        "<project><parent><artifactId>p</artifactId><version>9</version></parent><artifactId>shop</artifactId>\
         <version>${{v}}</version><properties><v>1.2</v></properties>{boot}</project>"
    );
    let maven = start(&[("pom.xml", &pom), ("mvnw", "")], &[]);
    assert_eq!(maven.definition["add"][0], json!({ "path": "target/shop-1.2.jar", "to": "/app/shop-1.2.jar" }));
    assert_eq!(maven.command(), "java -jar /app/shop-1.2.jar");
    assert_mentions(&maven.said, &["./mvnw package"]);

    let build = "plugins {\n  id(\"org.springframework.boot\") version \"3.5.0\"\n}\nversion = \"2\"";
    let gradle = start(&[("build.gradle.kts", build), ("settings.gradle", "rootProject.name = 'shop'")], &[]);
    assert_eq!(gradle.definition["add"][0]["path"], "build/libs/shop-2.jar");

    let plain = start(&[("pom.xml", "<project/>"), ("src/main/java/a/B.java", "package a;\nvoid main() {}")], &[]);
    assert_eq!(plain.command(), format!("java -cp {} a.B", plain.definition["add"][0]["to"].as_str().unwrap()));
}

#[test]
fn of_the_built_jars_the_runnable_one_is_taken() {
    let folder = Folder::empty();
    for (name, manifest) in [("a-plain", "Main-Class: A"), ("a", "Main-Class: A"), ("a-library", "Created-By: someone")]
    {
        let mut jar = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        jar.start_file("META-INF/MANIFEST.MF", zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut jar, manifest.as_bytes()).unwrap();
        folder.write(&format!("build/libs/{name}.jar"), jar.finish().unwrap().into_inner());
    }
    folder.write("build.gradle", "");
    assert_eq!(start_in(folder, &[]).definition["add"][0]["path"], "build/libs/a.jar");
}

#[test]
fn a_go_program_is_taken_only_if_it_is_static() {
    for (loader, expected) in [(None, "bin/shop"), (Some("/lib64/ld-linux-x86-64.so.2"), "dist/shop")] {
        let folder = Folder::empty();
        folder.write("go.mod", "module example.com/shop/v2").write_with_mode(
            "bin/shop",
            elf(THIS_MACHINE, loader),
            0o755,
        );
        folder.write("cmd/admin/main.go", "package main").write("cmd/shop/main.go", "package main");
        let started = start_in(folder, &[]);
        assert_eq!(started.definition["add"][0], json!({ "path": expected, "to": "/usr/bin/shop" }));
        assert_mentions(&started.said, &[&format!("CGO_ENABLED=0 go build -trimpath -o {expected} ./cmd/shop")]);
    }
}

#[test]
fn a_workspace_gives_its_programs_and_only_those_with_a_library_are_dynamic() {
    let lock =
        "package = [{ name = 'web', dependencies = ['tls 1.0.0'] }, { name = 'tls', dependencies = ['openssl-sys'] }]";
    let files = [
        ("Cargo.toml", "workspace = { members = ['crates/*'], default-members = ['crates/web'] }"),
        ("Cargo.lock", lock),
        ("crates/core/Cargo.toml", "package.name = 'core'"),
        ("crates/tools/Cargo.toml", "package.name = 'tools'"),
        ("crates/tools/src/bin/a.rs", ""),
        ("crates/tools/src/bin/b/main.rs", ""),
        ("crates/web/Cargo.toml", "package.name = 'web'"),
        ("crates/web/src/main.rs", ""),
    ];
    let started = start(&files, &[]);
    let expected = json!([
        { "cargo": "web", "static": false, "to": "/usr/bin/web" },
        { "cargo": "tools", "bin": "a", "to": "/usr/bin/a" },
        { "cargo": "tools", "bin": "b", "to": "/usr/bin/b" },
    ]);
    assert_eq!((&started.definition["add"], &*started.command()), (&expected, "/usr/bin/web"));
}

#[test]
fn the_first_language_with_a_start_wins_unless_the_flag_names_another() {
    let files = [("server.js", ""), ("requirements.txt", ""), ("Cargo.toml", "package.name = 'lib'"), ("main.py", "")];
    assert_eq!(start(&files[..3], &[]).definition["extends"], "builtin:node");
    let both = start(&files, &[]);
    assert_eq!(both.definition["extends"], "builtin:python");
    assert_mentions(&both.said, &["--language node"]);
    assert_eq!(start(&files, &["--language", "node"]).definition["extends"], "builtin:node");
    assert_mentions(&Folder::empty().fail(&["new", "--language", "go"]), &["has no go program"]);
}

#[test]
fn a_users_text_stays_text_and_a_broken_file_is_named() {
    let name = "a\"'\\ {{arch}}\n[b].js";
    let started = start(&[("package.json", &json!({ "main": name }).to_string()), (name, "")], &[]);
    assert_eq!(started.command(), format!("node /app/{}", name.replace("{{", "{{{{")));

    let folder = Folder::empty();
    assert_mentions(&folder.write("package.json", "{").fail(&["new"]), &["package.json", "line 1"]);
    assert!(!folder.path("image.toml").exists());
}
