//! `cargo = "package"`: a program of the user's workspace runs, static or with the libraries that it needs.

use scratchkit_tests::{Engine, Project, Runc, Sandbox, Succeed, builder_with_kept_cache, compile_c};

#[test]
fn a_program_of_the_enclosing_workspace_runs() {
    let project = Project::new(
        r#"name = "localhost/greeter"
        config = { entrypoint = ["/usr/bin/greeter"], cmd = ["world"], env = { GREETING = "hello" } }
        add = [{ cargo = "greeter", to = "/usr/bin/greeter" }]"#,
    );
    project.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['greeter']");
    project.write("greeter/Cargo.toml", "[package]\nname = 'greeter'\nversion = '1.0.0'\nedition = '2024'\nlicense = 'MIT/Apache-2.0'\nauthors = ['Ada']");
    project.write("LICENSE-MIT", "The terms of the greeter");
    project.write(
        "greeter/src/main.rs",
        r#"use std::env;
        fn main() { println!("{}, {}", env::var("GREETING").unwrap(), env::args().nth(1).unwrap()) }"#,
    );
    let (sandbox, image) = (Sandbox::start(), project.build());
    assert_eq!(Runc::new(&sandbox).run(&image, &[]).succeed(), "hello, world\n");

    let packages = crate::sbom::assert_conforms(&image);
    let greeter = packages.iter().find(|it| it["name"] == "greeter").unwrap();
    assert_eq!([&greeter["licenseDeclared"], &greeter["supplier"]], ["MIT OR Apache-2.0", "Person: Ada"]);
    let mut notices = sandbox.untar(&image.layers()).join("usr/share/licenses/greeter").read_dir().unwrap();
    let notices = std::fs::read_to_string(notices.next().unwrap().unwrap().path()).unwrap();
    assert!(notices.contains("The terms of the greeter"), "{notices}");
}

/// It needs OpenSSL's provider `legacy`, which no ELF header names, glibc's libm, and a library of its own.
const WITH_LIBRARIES: &str = r#"
#[link(name = "crypto")]
unsafe extern "C" { fn OSSL_PROVIDER_load(context: usize, name: *const u8) -> usize; }
#[link(name = "own")]
unsafe extern "C" { fn answer() -> i32; }
fn main() {
    let has_provider = unsafe { OSSL_PROVIDER_load(0, b"legacy\0".as_ptr()) } != 0;
    println!("{has_provider} {} {:.2}", unsafe { answer() }, std::hint::black_box(1_f64).sin());
}"#;

#[test]
fn a_dynamic_program_gets_the_libraries_that_the_image_lacks() {
    let project = Project::new("");
    project.write("Cargo.toml", "[package]\nname = 'app'\nversion = '1.0.0'\nedition = '2024'");
    project.write("src/main.rs", WITH_LIBRARIES);
    project.write(
        "build.rs",
        r#"fn main() { println!("cargo::rustc-link-search=native={}", env!("CARGO_MANIFEST_DIR")) }"#,
    );
    compile_c("cc", "int answer(void) { return 42; }", &project.path().join("libown.so"), &["-shared", "-fPIC"]);
    let scratchkit = |top: &str, keys: &str, words: &[&str]| {
        project.write("image.toml", format!("{top}\nconfig.entrypoint = ['app']\n[[add]]\ncargo = 'app'\n{keys}"));
        let mut command = builder_with_kept_cache();
        command.current_dir(project.path()).args(words);
        command
    };
    let refusal = |top: &str, keys: &str| {
        let output = scratchkit(top, keys, &["run"]).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(refusal("", "").contains("static = false"));

    let (dynamic, base) = ("static = false", "extends = 'builtin:glibc'");
    let mut origins = Vec::new();
    for top in ["", base] {
        assert_eq!(scratchkit(top, dynamic, &["run"]).succeed(), "true 42 0.84\n");
        let sbom = scratchkit(top, dynamic, &["build", "--out", "out", "--sbom", "-"]).succeed();
        assert!(sbom.contains("pkg:deb/debian/libssl3") && sbom.contains("pkg:deb/debian/libc6"));
        let files = scratchkit(top, dynamic, &["ls", "out"]).succeed();
        let of_glibc = files.lines().filter(|line| line.contains("/libc.so.6") || line.contains("/libm.so.6"));
        origins.extend(of_glibc.map(|line| line.contains("cargo app")));
    }
    assert_eq!(origins, [true, true, false, false]);

    // One more byte makes it another build.
    let libc = format!("/usr/lib/{}-linux-gnu/libc.so.6", std::env::consts::ARCH);
    project.write("libc", [std::fs::read(&libc).unwrap(), vec![0]].concat());
    let message = refusal("", &format!("{dynamic}\n[[add]]\npath = 'libc'\nto = '{libc}'"));
    assert!(message.contains("another glibc") && message.contains("libm.so.6"), "{message}");
}
