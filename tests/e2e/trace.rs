//! `scratchkit test --trace` on each runtime, as root and as an ordinary user.

use crate::run::as_caller;
use scratchkit_tests::{Project, builder, compile_c, required, write_executable};
use std::fs;

/// It misses one file in a thread, one in a child and one from another folder, and finds one at the second try.
const PROGRAM: &str = r#"
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
static void *look(void *path) { return access(path, R_OK) ? path : 0; }
int main(int count, char **words) {
    pthread_t thread;
    pthread_create(&thread, 0, look, "/usr/share/zoneinfo/Asia/Seoul");
    pthread_join(thread, 0);
    if (!fork()) { execlp("sleep", "sleep", "0", (char *)0); _exit(1); }
    wait(0);
    look("/etc/kept.txt"), look("/app/kept.txt"), look("/home/nonroot/.apprc");
    if (chdir("/app") || !look("notes.md")) return 2;
    if (count > 1) pause();
}"#;

const DEFINITION: &str = r#"config = { entrypoint = ["/usr/bin/app"], env.PATH = "/usr/local/bin:/bin" }
add = [
    { path = "app", to = "/usr/bin/app" },
    { path = "files", to = "/app", exclude = ["*.md"] },
]
test = [{ name = "passes", args = [] }, { name = "hangs", args = ["forever"], timeout = "5s" }]"#;

const REPORT: &str = r#"
  /usr/share/zoneinfo/Asia/Seoul
     scratchkit has it, as the package tzdata does: write tzdata = true under [system]
  /usr/bin/sleep
     also tried: /usr/local/bin/sleep
     scratchkit has a small one: write tools = ["sleep"] under [runtime]
  /app/notes.md
     the source of the entry at image.toml:4 has it: take "*.md" out of its `exclude`

"#;

#[test]
fn each_runtime_gives_the_same_report_with_or_without_root() {
    required("strace", "strace");
    let project = Project::new(DEFINITION);
    ["files/kept.txt", "files/notes.md"].iter().for_each(|name| drop(project.write(name, "")));
    compile_c("gcc", PROGRAM, &project.path().join("app"), &["-static", "-pthread"]);
    let program = project.path().join("scratchkit");
    write_executable(&program, &fs::read(builder()).unwrap());
    for (runtime, caller) in ["crun", "runc", "bwrap"].into_iter().flat_map(|runtime| [(runtime, 0), (runtime, 65534)])
    {
        let mut test = as_caller(caller, &program);
        let output =
            test.args(["test", "--trace", "--offline", "--runtime", runtime]).current_dir(project.path()).output();
        let (stdout, stderr) = output.map(|it| (it.stdout, it.stderr)).unwrap();
        let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
        let end =
            format!("looked for in vain by passes:{REPORT}looked for in vain by hangs:{REPORT}1 passed, 1 failed\n");
        assert!(stdout.ends_with(&end), "{runtime} as {caller}:\n{stdout}{stderr}");
        assert!(stderr.contains("packages are only guessed"), "{stderr}");
    }
}
