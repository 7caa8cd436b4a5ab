//! The same command lines through tini and through the init.

use super::bench::{Bench, Outcome, send};
use super::init_pid;
use scratchkit_tests::required;

/// Runs `line` with `tini` meaning each in turn. In a new PID namespace, even the ids in messages agree.
fn both(bench: &Bench, environment: &str, line: &str) -> [Outcome; 2] {
    let real = required("tini", "tini").get_program().to_str().unwrap().to_owned();
    [real.as_str(), "scratchkit-init"].map(|program| {
        let mut outcome = bench.run(&format!("ln -sf {program} tini; {environment} unshare -pf {line}"));
        // The help is our own, and so are the lines that explain a failure after tini's.
        if outcome.code != 0 || outcome.stderr.starts_with("[FATAL") {
            let first = outcome.stderr.lines().next().unwrap_or_default();
            let is_help = first.starts_with("Usage") || first.starts_with("tini (tini version");
            outcome.stderr = if is_help { "help" } else { first }.to_owned();
        }
        outcome
    })
}

#[test]
fn arguments_codes_and_messages_agree() {
    let bench = Bench::new();
    bench.run("echo 'echo script $1' >script; chmod +x script");
    let cases = "
        |--|-s|true|-- false|- |''|-x true|-sx true|--nonsense true|-e|true -p|-- -s|-- -- true
        |echo a -s b|echo -w a -- -v b|echo -- --|-- echo -- a|echo - a|sh -c true|echo --version
        |-sgw true|-e1 false|-ge 1 false|-e 2 -e 1 false|false -e 1|-e 2 false|-e -- true|-e 256 true|-e -1 true
        |-e x true|-e 1x true|-e '' true|-e +1 false|-e ' 1' false|-e -0 true|-e + true|-e 99999999999999999999 true
        |-p SIGKILL true|-pSIGTERM true|-p nonsense true|-p '' true|-p 0 true
        |absent|./absent|/|./probe.c|probe.c|./probe.c/x|-e 127 absent|./script argument
        |-v true|-v false|-vv true|-v -v -s false|-- sh -c 'exit 200'|-e 143 -- sh -c 'kill $$'";
    for arguments in cases.split('|').map(str::trim) {
        let [real, ours] = both(&bench, "", &format!("tini {arguments}"));
        // tini's child writes this line, so its place and its id vary.
        let settled = |outcome: Outcome| {
            let lines: Vec<_> = outcome.stdout.lines().filter(|line| !line.contains("no tty")).collect();
            (outcome.code, lines.join("\n"), outcome.stderr)
        };
        assert_eq!(settled(ours), settled(real), "tini {arguments}");
    }
}

#[test]
fn variables_and_the_reaper_warning_agree() {
    let bench = Bench::new();
    let verbosities = ["0", "2", "2x", "x", ""].map(|level| format!("TINI_VERBOSITY={level}"));
    for environment in verbosities.iter().map(String::as_str).chain(["", "TINI_SUBREAPER=", "POSIXLY_CORRECT=1"]) {
        for arguments in ["true", "-v true", "echo a -s -- b"] {
            let [real, ours] = both(&bench, environment, &format!("sh -c 'tini {arguments} >out; echo $?; sort out'"));
            assert_eq!(ours, real, "{environment} tini {arguments}");
        }
    }
}

#[test]
fn deaths_by_signal_agree() {
    let bench = Bench::new();
    for signal in (1..=64).filter(|signal| !(19..=22).contains(signal)) {
        let [real, ours] = both(&bench, "ulimit -c 0;", &format!("tini -v -- sh -c 'kill -{signal} $$'"));
        assert_eq!(ours, real);
    }
}

#[test]
fn forwarding_agrees() {
    required("tini", "tini");
    let bench = Bench::new();
    let [real, ours] = ["tini", "scratchkit-init"].map(|program| {
        let mut running = bench.start(&format!("unshare --pid --kill-child {program} probe signals"));
        running.expect("ready\n");
        send(init_pid(&running), "1 2 3 10 12 13 14 15 17 21 22 28 40 40 64");
        running.finish()
    });
    assert_eq!(ours, real);
}
