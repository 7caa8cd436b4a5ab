use super::{edit, said, with_python};
use crate::server::Server;
use crate::support::*;
use std::io::{Cursor, Write};

const SITE: &str = "/usr/lib/python3.13/site-packages";
const ENTRY: &str = "[[add]]\npylock = 'pylock.toml'\npython = '3.13.5'\nlibc = 'glibc 2.41'\n";
const PURE: &str = "py3-none-any";

/// `files` are names with their texts. A name that ends in `*` is executable.
fn wheel(name: &str, files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let info = format!("{name}-1.0.dist-info");
    let record = String::from_iter(files.iter().map(|(path, text)| format!("{path},sha256=x,{}\r\n", text.len())));
    let (about, list) = (format!("{info}/WHEEL"), format!("{info}/RECORD"));
    for (path, text) in [(&*about, "Wheel-Version: 1.0\r\n"), (&list, &record)].iter().chain(files) {
        let options = zip::write::SimpleFileOptions::DEFAULT;
        let mode = if path.ends_with('*') { 0o750 } else { 0o600 };
        zip.start_file(path.trim_end_matches('*'), options.unix_permissions(mode)).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn hashes(bytes: &[u8]) -> String {
    format!("hashes.sha256 = '{}'", &sha256(bytes)[7..])
}

/// Saves a wheel, and returns its table.
fn saved(folder: &Folder, name: &str, tags: &str, files: &[(&str, &str)]) -> String {
    let (path, bytes) = (format!("wheels/{name}-1.0-{tags}.whl"), wheel(name, files));
    folder.write(&path, &bytes);
    format!("{{ path = '{path}', {} }}", hashes(&bytes))
}

/// A package with a wheel for each of `tags`, whose module holds that tag.
fn package(folder: &Folder, name: &str, keys: &str, tags: &[&str]) -> String {
    let wheels = Vec::from_iter(tags.iter().map(|tags| saved(folder, name, tags, &[(&format!("{name}.py"), tags)])));
    format!("[[packages]]\nname = '{name}'\nversion = '1.0'\n{keys}\nwheels = [{}]\n", wheels.join(", "))
}

fn lock(folder: &Folder, text: &str) {
    folder.write("pylock.toml", format!("lock-version = '1.0'\n{text}"));
}

fn one_wheel(keys: &str, files: &[(&str, &str)]) -> Folder {
    let folder = with_python(&format!("{ENTRY}{keys}"));
    lock(&folder, &format!("[[packages]]\nname = 'my-tool'\nwheels = [{}]", saved(&folder, "My_Tool", PURE, files)));
    folder
}

#[test]
fn a_wheel_is_spread_and_recorded_in_a_layer_of_its_own() {
    let entry_points = "[console_scripts]\r\ntool = tool.cli:App.run [color]\r\n[other]\r\nno = a:b\r\n";
    let files = [
        ("tool/__init__.py", "x"),
        ("tool/helper*", "y"),
        ("My_Tool-1.0.data/platlib/more.py", "more"),
        ("My_Tool-1.0.data/scripts/old", "#!pythonw -E\r\nprint()\n"),
        ("My_Tool-1.0.data/data/share/tool.txt", "data"),
        ("My_Tool-1.0.data/headers/tool.h", ""),
        ("My_Tool-1.0.dist-info/entry_points.txt", entry_points),
    ];
    let built = one_wheel("[[add]]\ntext = ''\nto = '/app/main.py'", &files).build();
    assert_eq!(built.top_paths(), ["/app", "/app/main.py"]);
    assert!(built.layers[1].contains_key("/usr/bin/tool") && !built.layers[1].contains_key("/usr/bin/python3.13"));
    let summaries = ["tool/__init__.py", "tool/helper"].map(|name| &built.get(&format!("{SITE}/{name}")).summary);
    assert_eq!(summaries, ["- 0644 0:0", "- 0755 0:0"]);
    assert_eq!(built.text("/usr/bin/old"), "#!/usr/bin/python3.13 -E\nprint()\n");
    assert_mentions(
        built.text("/usr/bin/tool"),
        &["#!/usr/bin/python3.13\n", "from tool.cli import App\n", "App.run()"],
    );
    assert!(built.has("/usr/include/python3.13/my-tool/tool.h") && !built.has("/usr/bin/no"));
    assert_eq!(built.text(&format!("{SITE}/My_Tool-1.0.dist-info/INSTALLER")), "scratchkit\n");

    let record = built.text(&format!("{SITE}/My_Tool-1.0.dist-info/RECORD"));
    assert_mentions(record, &["\nmore.py,sha256=x,4\n", "../../../share/tool.txt,", "../../../bin/tool,sha256="]);
    let files = built.layers[1].values().filter(|member| member.summary.starts_with('-'));
    assert_eq!(record.lines().count(), files.count());
}

#[test]
fn to_names_the_folder_of_packages_and_python_is_told_of_it() {
    let files = [("tool.py", ""), ("tests/a.py", "")];
    let built = one_wheel("to = '/opt/lib'\nexclude = ['tests']", &files).build();
    assert!(built.has("/opt/lib/tool.py") && !built.has("/opt/lib/tests"));
    assert_mentions(built.text(&format!("{SITE}/scratchkit-opt-lib.pth")), &["addsitedir(\"/opt/lib\")"]);
}

#[test]
fn each_platform_gets_its_best_wheel() {
    let folder = with_python(ENTRY);
    let tags = [
        PURE,
        "cp313-cp313-manylinux_2_42_x86_64",
        "cp313-cp313-manylinux2014_x86_64",
        "2-cp313-cp313-manylinux2014_x86_64",
        "10-cp313-cp313-manylinux2014_x86_64",
        "cp39-abi3-manylinux_2_28_aarch64",
        "cp313-cp313-musllinux_1_2_aarch64",
    ];
    lock(&folder, &package(&folder, "a", "", &tags));
    let chosen = |platform| folder.build_with(&["--platform", platform]).text(&format!("{SITE}/a.py")).to_owned();
    assert_eq!([chosen("linux/amd64"), chosen("linux/arm64")], [tags[4], tags[5]]);
}

#[test]
fn markers_extras_and_groups_choose_the_packages() {
    let folder = with_python(ENTRY);
    let markers = [
        ("linux", "sys_platform == 'linux' and python_version >= '3.9'"),
        ("windows", "sys_platform == 'win32'"),
        ("extra", "'fast-json' in extras"),
        ("usual", "'default' in dependency_groups"),
        ("dev", "'dev' in dependency_groups"),
    ];
    let packages = markers.map(|(name, marker)| package(&folder, name, &format!("marker = {marker:?}"), &[PURE]));
    let lists = "extras = ['fast-json']\ndependency-groups = ['dev']\ndefault-groups = ['default']\n";
    lock(&folder, &format!("{lists}{}", packages.concat()));
    let installed = || {
        let built = folder.build();
        Vec::from_iter(markers.map(|(name, _)| name).into_iter().filter(|it| built.has(&format!("{SITE}/{it}.py"))))
    };
    assert_eq!(installed(), ["linux", "usual"]);
    edit(&folder, "image.toml", "libc =", "extras = ['Fast_JSON']\ngroups = ['dev']\nlibc =");
    assert_eq!(installed(), ["linux", "extra", "usual", "dev"]);
    edit(&folder, "image.toml", "libc =", "default-groups = false\nskip = ['linux']\nlibc =");
    assert_eq!(installed(), ["extra", "dev"]);
    edit(&folder, "image.toml", "['dev']", "['dew']");
    folder.refuse(&["no group \"dew\"", "dev"]);
}

#[test]
fn wheels_go_through_mirrors_the_lock_and_the_vendor_folder() {
    let (server, folder, bytes) = (Server::start(), with_python(ENTRY), wheel("a", &[("a.py", "1")]));
    server.put("/mirror/a-1.0%2Bcpu-py3-none-any.whl", &bytes);
    let url = format!("http://me:secret@{}/index/a-1.0%2Bcpu-py3-none-any.whl?key=secret", server.host);
    lock(&folder, &format!("[[packages]]\nname = 'a'\narchive = {{ url = '{url}', {} }}", hashes(&bytes)));
    let rule = format!("http://{0}/index=http://{0}/mirror", server.host);
    succeeded(folder.command(&["vendor"]).env("SCRATCHKIT_MIRRORS", rule).output().unwrap());

    server.forget_everything();
    std::fs::remove_dir_all(folder.path("cache")).unwrap();
    let built = folder.build_with(&["--locked", "--offline", "--provenance", "provenance.json"]);
    assert_eq!(built.text(&format!("{SITE}/a.py")), "1");
    for name in ["image.lock", "provenance.json"] {
        let text = std::fs::read_to_string(folder.path(name)).unwrap();
        assert_mentions(&text, &["a-1.0+cpu-py3-none-any.whl", &sha256(&bytes)[7..]]);
        assert!(!text.contains("secret") && !text.contains(&server.host), "{text}");
    }

    edit(&folder, "pylock.toml", &hashes(&bytes), &hashes(b"another"));
    assert_mentions(&folder.fail(&["build", "--locked", "--out", "out"]), &["image.lock is stale"]);
}

#[test]
fn a_wheel_must_be_the_locked_one() {
    let (server, folder, bytes) = (Server::start(), one_wheel("", &[]), wheel("a", &[]));
    folder.write("wheels/My_Tool-1.0-py3-none-any.whl", &bytes);
    folder.refuse(&["My_Tool-1.0-py3-none-any.whl", "its digest is"]);
    let url = server.put("/a-1.0-py3-none-any.whl", &bytes);
    for (name, keys, expected) in [
        ("a", hashes(b"another"), "its digest is"),
        ("a", "hashes.md5 = '00'".to_owned(), "no `sha256`"),
        ("a", format!("size = 9999, {}", hashes(&bytes)), "not 9999"),
        ("b", hashes(&bytes), "no .dist-info folder for the package b"),
    ] {
        lock(&folder, &format!("[[packages]]\nname = '{name}'\nwheels = [{{ url = '{url}', {keys} }}]"));
        folder.refuse(&[expected]);
    }
    one_wheel("", &[("../../x", "")]).refuse(&["`..`"]);
    one_wheel("", &[("My_Tool-1.0.dist-info/entry_points.txt", "[console_scripts]\na/b = c:d")]).refuse(&["\"a/b\""]);
}

#[test]
fn what_cannot_be_installed_is_refused_with_the_cure() {
    let folder = with_python(ENTRY);
    let (pure, older) = (package(&folder, "a", "", &[PURE]), package(&folder, "a", "", &["cp311-cp311-linux_x86_64"]));
    let from = |source| format!("[[packages]]\nname = 'a'\n{source}");
    for (text, expected) in [
        (from("sdist.path = 'a.tar.gz'"), &["a has no wheel", "`pip wheel`"][..]),
        (from("archive.path = 'a.zip'"), &["a has no wheel", "an archive"]),
        (from("vcs = { type = 'git', path = 'a' }"), &["a repository", "skip = [\"a\"]"]),
        (from("directory.path = 'wheels'"), &["a folder", "`pip wheel`"]),
        (format!("{pure}vcs.type = 'git'"), &["more than one of"]),
        (
            format!("created-by = 'pip'\n{older}"),
            &["one Python and one platform", "cp311-cp311", "3.13.5", "uv export"],
        ),
        (format!("requires-python = '>=3.13.6'\n{pure}"), &["requires Python >=3.13.6", "--python-version 3.13"]),
        (format!("{pure}requires-python = '<3.13'"), &["a requires Python <3.13"]),
        (format!("environments = [\"os_name == 'nt'\"]\n{pure}"), &["the file is for os_name == 'nt'"]),
        (format!("{pure}marker = 'os_name'"), &["the package a", "cannot read the marker"]),
        (format!("{pure}{pure}"), &["has a twice"]),
    ] {
        lock(&folder, &text);
        folder.refuse(expected);
    }
    folder.write("pylock.toml", "lock-version = '2.0'").refuse(&["upgrade scratchkit"]);
    folder.write("pylock.toml", "version = 1\n[[package]]").refuse(&["is not a pylock.toml", "uv export"]);
    folder.write("pylock.toml", "flask==3.0\n").refuse(&["is not a pylock.toml"]);

    lock(&folder, &pure);
    edit(&folder, "image.toml", "3.13.5", "3.12.1");
    folder.refuse(&["the image has no python3.12"]);
    edit(&folder, "image.toml", "python = '3.12.1'", "");
    folder.refuse(&["builtin:python", "python = \""]);
}

#[test]
fn packages_may_share_files_and_only_differing_code_is_worth_a_warning() {
    let folder = with_python(ENTRY);
    let sharing = |shared: &str| {
        let packages = ["b", "a"].map(|name| {
            let wheel =
                saved(&folder, name, PURE, &[(shared, name), (&format!("ns/{name}.py"), ""), ("ns/same.py", "")]);
            format!("[[packages]]\nname = '{name}'\nwheels = [{wheel}]\n")
        });
        lock(&folder, &packages.concat());
        assert_eq!(folder.build().text(&format!("{SITE}/{shared}")), "b");
        said(&folder)
    };
    assert!(!sharing("ns/__init__.py").contains("warning"));
    assert_mentions(&sharing("ns/core.py"), &["a and b both have", "ns/core.py"]);
}

#[test]
fn the_project_itself_is_installed_from_where_its_folder_is_added() {
    let folder = with_python(ENTRY);
    folder.write("app/pyproject.toml", "[project]\nversion = '2.1'\nscripts.serve = 'my_app:main'");
    folder.write("app/src/my_app/__init__.py", "");
    let project = "lock-version = '1.0'\n[[packages]]\nname = 'my-app'\ndirectory = { path = '.', editable = true }";
    folder.write("app/pylock.toml", project);
    edit(&folder, "image.toml", "pylock.toml", "app/pylock.toml");
    assert_mentions(&said(&folder), &["my-app is the project itself", "`path`"]);

    edit(&folder, "image.toml", "2.41'", "2.41'\n[[add]]\npath = 'app'\nto = '/srv'");
    let built = folder.build();
    assert_eq!(built.text(&format!("{SITE}/my_app.pth")), "/srv/src\n");
    assert_mentions(built.text("/usr/bin/serve"), &["from my_app import main"]);
    assert_mentions(built.text(&format!("{SITE}/my_app-2.1.dist-info/METADATA")), &["Version: 2.1\n"]);
}

#[test]
fn a_file_from_windows_gives_the_same_image() {
    let folder = one_wheel("", &[("a.py", "")]);
    let clean = folder.build().digest;
    edit(&folder, "pylock.toml", "\n", "\r\n");
    edit(&folder, "pylock.toml", "lock-version", "\u{feff}lock-version");
    edit(&folder, "pylock.toml", "wheels/", "wheels\\");
    assert_eq!(folder.build().digest, clean);
}

#[test]
fn a_file_url_from_another_checkout_finds_its_wheel() {
    let folder = one_wheel("", &[("a.py", "1")]);
    edit(&folder, "pylock.toml", "path = 'wheels/My_", "url = 'file:///home/some%20one/app/wheels/My%5F");
    assert_eq!(folder.build().text(&format!("{SITE}/a.py")), "1");
}

#[test]
fn wheels_are_chosen_for_the_python_and_the_libc_of_a_base() {
    let folder = with_python("[[add]]\ntext = \"Package: libc6\\nVersion: 2.36-9\\n\"\nto = '/var/lib/dpkg/status'");
    folder.run(&["build", "--out", "os"]);
    let tags = ["cp312-cp312-manylinux_2_17", "cp313-cp313-manylinux_2_28", "cp313-cp313-manylinux_2_39"];
    let tags = tags.map(|tag| format!("{tag}_x86_64"));
    lock(&folder, &package(&folder, "fast", "", &tags.each_ref().map(String::as_str)));
    folder.write(
        "image.toml",
        format!("base = 'oci:os'\nplatforms = ['linux/amd64']\n{BARE}add = [{{ pylock = 'pylock.toml' }}]"),
    );
    folder.run(&["build", "--out", "app"]);
    let flat = folder
        .write("image.toml", format!("platforms = ['linux/amd64']\n{BARE}add = [{{ image = 'oci:app' }}]"))
        .build();
    assert_eq!(flat.text(&format!("{SITE}/fast.py")), tags[1]);

    folder
        .write_with_mode("newer/bin/python3.14", elf(X86_64, None), 0o755)
        .write("newer/lib/python3.14/encodings/a.py", "");
    let newer = format!("platforms = ['linux/amd64']\n{BARE}add = [{{ path = 'newer', to = '/usr' }}]");
    folder.write("image.toml", newer).run(&["build", "--out", "os"]);
    crate::bases::refuse_rebase(&folder, &["--onto", "os"], &["packages for Python 3.13"]);
}
