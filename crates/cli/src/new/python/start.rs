//! How a Python project is started.

use super::dependencies::Dependencies;
use crate::new::draft::{APP, Draft};
use crate::new::project::{Project, folder_of, keys, last_name};
use crate::new::start_line::{PORT, StartLine};
use serde_json::Value;

const PYTHON: &str = "python3";
/// The usual names of the file that starts an application, or that defines it for a server.
const SCRIPTS: [&str; 8] =
    ["main.py", "app.py", "server.py", "run.py", "application.py", "wsgi.py", "asgi.py", "api.py"];
const NO_APPLICATION: [&str; 7] = ["tests", "test", "docs", "examples", "scripts", "migrations", "build"];
const FRAMEWORKS: [(&str, Interface); 6] = [
    ("FastAPI", Interface::Asgi),
    ("Starlette", Interface::Asgi),
    ("Litestar", Interface::Asgi),
    ("Quart", Interface::Asgi),
    ("Flask", Interface::Wsgi),
    ("Bottle", Interface::Wsgi),
];

#[derive(Clone, Copy, PartialEq)]
enum Interface {
    Wsgi,
    Asgi,
}

/// What a server loads.
struct Application {
    file: String,
    /// A variable, or else a function that makes it.
    name: String,
    is_factory: bool,
    interface: Interface,
}

/// Sets the entrypoint, and says where it is from.
pub fn find(project: &Project, pyproject: &Value, dependencies: &Dependencies, draft: &mut Draft) -> Option<String> {
    // The project itself is not installed.
    if !project.find("src", ".py", 1).is_empty() {
        draft.env.insert("PYTHONPATH".to_owned(), format!("{APP}/src"));
    }
    let (files, mut start) = (candidates(project), Start { project, dependencies, draft });
    let found = (start.procfile())
        .or_else(|| start.console_script(pyproject))
        .or_else(|| start.django(&files))
        .or_else(|| start.web_application(&files))
        .or_else(|| start.script(&files));
    if found.is_none() {
        draft.guess(PYTHON, SCRIPTS[0]);
    }
    found
}

/// The Python files of the top folders, those with a usual name first.
fn candidates(project: &Project) -> Vec<String> {
    let is_own = |path: &String| {
        project.has_folder(path)
            && !NO_APPLICATION.contains(&last_name(path))
            && !project.has(&format!("{path}/pyvenv.cfg"))
            && last_name(path).chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    let folders = project.list("").into_iter().chain(project.list("src")).filter(is_own);
    let mut files =
        Vec::from_iter([String::new()].into_iter().chain(folders).flat_map(|it| project.find(&it, ".py", 0)));
    files.retain(|path| !last_name(path).starts_with("test_") && !["setup.py", "conftest.py"].contains(&&**path));
    files.sort_by_key(|path| {
        let place = SCRIPTS.iter().position(|name| *name == last_name(path));
        (place.is_none(), path.matches('/').count(), place)
    });
    files
}

/// As `shop.main` for `src/shop/main.py`.
fn module_of(file: &str) -> String {
    let path = file.strip_prefix("src/").unwrap_or(file).trim_end_matches(".py");
    path.trim_end_matches("/__init__").trim_end_matches("/__main__").replace('/', ".")
}

fn is_dotted_name(text: &str) -> bool {
    text.split('.').all(|name| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

struct Start<'a> {
    project: &'a Project,
    dependencies: &'a Dependencies,
    draft: &'a mut Draft,
}

impl Start<'_> {
    fn procfile(&mut self) -> Option<String> {
        let line = StartLine::of_procfile(self.project, self.draft)?;
        let mut words = Vec::from_iter(line.words.iter().map(String::as_str));
        if let ["uv" | "poetry" | "pipenv" | "pdm", "run", _, ..] = words[..] {
            words.drain(..2);
        }
        match words[0] {
            "node" | "npm" | "yarn" | "pnpm" | "sh" | "bash" => return None,
            program if program.starts_with("python") => words[0] = PYTHON,
            program if program.ends_with(".py") => words.insert(0, PYTHON),
            _ => {}
        }
        line.apply(self.draft);
        self.draft.start(&words);
        Some("its Procfile".to_owned())
    }

    /// Does what the script that an installer writes would do.
    fn console_script(&mut self, pyproject: &Value) -> Option<String> {
        let own =
            [&pyproject["project"], &pyproject["tool"]["poetry"]].into_iter().find(|it| it["scripts"].is_object())?;
        let name = keys(&own["scripts"]).min_by_key(|name| own["name"] != *name)?;
        let (module, function) = own["scripts"][name].as_str()?.split('[').next()?.split_once(':')?;
        let (module, function) = (module.trim(), function.trim());
        (is_dotted_name(module) && is_dotted_name(function)).then_some(())?;
        let first = function.split('.').next()?;
        // A string of JSON is also one of Python.
        let shown = Value::from(name).to_string().replace('"', if name.contains(['\'', '"']) { "\"" } else { "'" });
        let code = format!("import sys; from {module} import {first}; sys.argv[0] = {shown}; sys.exit({function}())");
        self.draft.start(&[PYTHON, "-c", &code]);
        Some(format!("the script {name} of pyproject.toml"))
    }

    fn django(&mut self, files: &[String]) -> Option<String> {
        let manage = self.project.first_of(&["manage.py", "src/manage.py"])?;
        for (name, interface) in [("wsgi.py", Interface::Wsgi), ("asgi.py", Interface::Asgi)] {
            let file = files.iter().find(|file| last_name(file) == name).cloned();
            let application = |file| Application { file, name: "application".into(), is_factory: false, interface };
            if let Some(found) = file.and_then(|file| self.serve(&application(file))) {
                return Some(found);
            }
        }
        self.draft.start(&[PYTHON, &format!("{APP}/{manage}"), "runserver", &format!("0.0.0.0:{PORT}"), "--noreload"]);
        self.use_development_server();
        Some(manage.to_owned())
    }

    fn web_application(&mut self, files: &[String]) -> Option<String> {
        let application = files.iter().find_map(|file| application_in(file, &self.project.text(file)))?;
        if let Some(found) = self.serve(&application) {
            return Some(found);
        }
        let (Application { file, name, interface, .. }, text) = (&application, self.project.text(&application.file));
        if text.contains("__main__") {
            return None;
        }
        if *interface == Interface::Asgi || !text.contains("Flask") {
            self.draft.notes.push(format!("{file} needs a server, and no dependency is one; add uvicorn or gunicorn"));
            return None;
        }
        let target = format!("{}:{name}", module_of(file));
        self.draft.start(&[
            PYTHON,
            "-m",
            "flask",
            "--app",
            &target,
            "run",
            "--host",
            "0.0.0.0",
            "--port",
            &PORT.to_string(),
        ]);
        self.use_development_server();
        Some(format!("Flask's own server, for {target}"))
    }

    fn use_development_server(&mut self) {
        self.draft.port = Some(PORT);
        self.draft.notes.push("this server is meant for development; for production, use one such as gunicorn".into());
    }

    /// With a server that is among the dependencies.
    fn serve(&mut self, Application { file, name, is_factory, interface }: &Application) -> Option<String> {
        let servers: &[&str] = match interface {
            Interface::Wsgi => &["gunicorn", "waitress"],
            Interface::Asgi => &["uvicorn", "hypercorn", "daphne"],
        };
        let server = *servers.iter().find(|server| self.dependencies.has(server))?;
        let (target, port, address) =
            (format!("{}:{name}", module_of(file)), PORT.to_string(), format!("0.0.0.0:{PORT}"));
        let (call, mut words) =
            (format!("{target}()"), vec![if server == "waitress" { "waitress-serve" } else { server }]);
        match server {
            "uvicorn" => words.extend(["--host", "0.0.0.0", "--port", &port]),
            "daphne" => words.extend(["--bind", "0.0.0.0", "--port", &port]),
            "waitress" => words.extend(["--listen", &address]),
            // Its workers need a writable folder, and only this one is there under every engine.
            "gunicorn" => words.extend(["--bind", &address, "--worker-tmp-dir", "/dev/shm"]),
            _ => words.extend(["--bind", &address]),
        }
        match server {
            _ if !is_factory => words.push(&target),
            "uvicorn" => words.extend(["--factory", &target]),
            "waitress" => words.extend(["--call", &target]),
            _ => words.push(&call),
        }
        self.draft.start(&words);
        self.draft.port = Some(PORT);
        Some(format!("{server}, for {target}"))
    }

    fn script(&mut self, files: &[String]) -> Option<String> {
        let is_usual = |file: &&String| SCRIPTS[..4].contains(&last_name(file));
        let is_at_top = |file: &&String| ["", "src"].contains(&folder_of(file));
        let at_top = Vec::from_iter(files.iter().filter(is_at_top));
        let file = (at_top.iter().copied().find(is_usual))
            .or_else(|| files.iter().find(|file| last_name(file) == "__main__.py"))
            .or_else(|| files.iter().find(is_usual))
            .or_else(|| {
                at_top.iter().copied().find(|it| at_top.len() == 1 || self.project.text(it).contains("__main__"))
            })?;
        match is_at_top(&file) {
            true => self.draft.start(&[PYTHON, &format!("{APP}/{file}")]),
            false => self.draft.start(&[PYTHON, "-m", &module_of(file)]),
        }
        Some(file.clone())
    }
}

/// A line such as `app = Flask(__name__)`, at the top level or in a function that makes the application.
fn application_in(file: &str, text: &str) -> Option<Application> {
    let (mut function, mut factory) = (None, None);
    let application = |name: &str, is_factory, interface| {
        let name = name.split(':').next().unwrap_or(name).trim();
        is_dotted_name(name).then(|| Application {
            file: file.to_owned(),
            name: name.to_owned(),
            is_factory,
            interface,
        })
    };
    for line in text.lines() {
        function = line.strip_prefix("def ").and_then(|rest| rest.split('(').next()).or(function);
        let Some((name, called)) = line.split_once('=').and_then(|(name, it)| Some((name, it.split_once('(')?.0)))
        else {
            continue;
        };
        let called = called.trim().rsplit('.').next().unwrap_or_default();
        let made = factory.filter(|(function, _)| *function == called).map(|(_, interface)| interface);
        let Some(interface) = FRAMEWORKS.iter().find(|it| it.0 == called).map(|it| it.1).or(made) else { continue };
        if line.starts_with([' ', '\t']) {
            factory = function.map(|function| (function, interface));
        } else if let Some(found) = application(name, false, interface) {
            return Some(found);
        }
    }
    factory.and_then(|(function, interface)| application(function, true, interface))
}
