//! `cargo = "package"`: a program of the user's workspace runs without a C library in the image.

use scratchkit_tests::{Engine, Project, Runc, Sandbox, Succeed};

#[test]
fn a_program_of_the_enclosing_workspace_runs() {
    let project = Project::new(
        r#"name = "localhost/greeter"
        config = { entrypoint = ["/usr/bin/greeter"], cmd = ["world"], env = { GREETING = "hello" } }
        add = [{ cargo = "greeter", to = "/usr/bin/greeter" }]"#,
    );
    project.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['greeter']");
    project.write("greeter/Cargo.toml", "[package]\nname = 'greeter'\nversion = '1.0.0'\nedition = '2024'");
    project.write(
        "greeter/src/main.rs",
        r#"use std::env;
        fn main() { println!("{}, {}", env::var("GREETING").unwrap(), env::args().nth(1).unwrap()) }"#,
    );
    assert_eq!(Runc::new(&Sandbox::start()).run(&project.build(), &[]).succeed(), "hello, world\n");
}
