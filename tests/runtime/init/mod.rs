//! The init as an ordinary process and as a subreaper.

mod bench;
mod duties;
mod exec;
mod job_control;

use bench::{Bench, Running, only_child_of, send};

const INIT: &str = "scratchkit-init -s";

fn init_pid(running: &Running) -> u32 {
    running.pid()
}

/// The offset and kind of each ELF program header.
fn segments(elf: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let table = usize::from_le_bytes(elf[32..40].try_into().unwrap());
    (0..usize::from(elf[56])).map(move |index| table + 56 * index).map(|at| (at, elf[at]))
}

#[test]
fn is_static_and_at_most_32_kib() {
    const PT_DYNAMIC: u8 = 2;
    const PT_INTERP: u8 = 3;
    let init = scratchkit_embed::program("scratchkit-init", std::env::consts::ARCH).unwrap().bytes;
    assert!(init.len() <= 32 * 1024, "{} bytes", init.len());
    assert!(segments(init).count() > 0 && segments(init).all(|(_, kind)| kind != PT_DYNAMIC && kind != PT_INTERP));
}

#[test]
fn exit_codes() {
    let bench = Bench::new();
    for (arguments, code) in [
        ("-- sh -c 'exit 255'", 255),
        ("-- sh -c 'kill -9 $$'", 137),
        ("-e 3 -e143 -- sh -c 'kill $$'", 0),
        ("-ge3 -- sh -c 'exit 3'", 0),
        ("-e 3 -- sh -c 'exit 4'", 4),
        ("false -e 1", 0),
        ("", 1),
        ("true --version", 1),
    ] {
        assert_eq!(bench.run(&format!("{INIT} {arguments}")).code, code, "{arguments}");
    }
}

#[test]
fn wrong_values_are_refused_by_name_before_anything_runs() {
    let bench = Bench::new();
    for (option, value) in [
        ("-e", "256"),
        ("-p", "SIGNONE"),
        ("--rewrite", "TERM"),
        ("--rewrite", "0:TERM"),
        ("--rewrite", "KILL:TERM"),
        ("--rewrite", "TERM:65"),
        ("--grace", "-1"),
        ("--grace", "1m"),
        ("--grace", "99999999999"),
    ] {
        let outcome = bench.run(&format!("{INIT} {option} {value} -- echo ran"));
        assert_eq!((outcome.code, outcome.stdout.as_str()), (1, ""));
        assert!(outcome.stderr.contains(&format!("Not a valid option for {option}: {value}")), "{outcome:?}");
    }
    assert!(bench.run("SCRATCHKIT_INIT_GRACE=x scratchkit-init true").stderr.contains("SCRATCHKIT_INIT_GRACE: x"));
    assert_eq!(bench.run("SCRATCHKIT_INIT_GRACE= SCRATCHKIT_INIT_REWRITE= scratchkit-init true").code, 0);
}

#[test]
fn describes_itself() {
    let bench = Bench::new();
    for (flag, text) in [("--version", "tini version 0.19.0 - "), ("-h", "--grace"), ("-l", "Apache-2.0")] {
        let outcome = bench.run(&format!("scratchkit-init {flag}"));
        assert!(outcome.code == 0 && outcome.stdout.contains(text), "{outcome:?}");
    }
}

#[test]
fn warns_when_it_cannot_reap() {
    let bench = Bench::new();
    assert!(bench.run("scratchkit-init true").stderr.contains(")] Tini is not running as PID 1"));
    for quiet in ["TINI_SUBREAPER= scratchkit-init", "TINI_VERBOSITY=0 scratchkit-init", "scratchkit-init --grace 1"] {
        assert_eq!(bench.run(&format!("{quiet} true")).stderr, "");
    }
}

#[test]
fn signals_the_whole_group_on_request() {
    let bench = Bench::new();
    for init in ["scratchkit-init -sg", "env TINI_KILL_PROCESS_GROUP=1 scratchkit-init -s"] {
        let mut running = bench.start(&format!("{init} -- sh -c 'trap : 64; probe signals; exit 3'"));
        running.expect("ready\n");
        send(running.pid(), "64");
        assert_eq!(running.finish(), (3, "counted 0\n".into()));
    }
}

#[test]
fn hears_of_its_parents_death() {
    let bench = Bench::new();
    let mut running = bench.start(&format!("sh -c '{INIT} -p SIGUSR1 -- probe signals; true'"));
    running.expect("ready\n");
    let init = only_child_of(running.pid());
    send(running.pid(), "9");
    running.expect("signal 10\n");
    send(init, "64");
    running.expect("counted");
}

#[test]
fn a_closed_log_does_not_signal_the_child() {
    let bench = Bench::new();
    let closed_stdout = "mkfifo pipe; exec 3<>pipe >pipe 3<&-";
    let line = format!("sh -c '{closed_stdout}; exec {INIT} -vvv -- sh -c \"exec probe signals >&2\"'");
    let mut running = bench.start(&line);
    running.expect("ready\n");
    send(running.pid(), "64");
    assert_eq!(running.finish(), (0, "counted 0\n".into()));
}

#[test]
fn the_grace_period_spares_processes_that_are_not_descendants() {
    let bench = Bench::new();
    let mut bystander = bench.start("probe signals");
    bystander.expect("ready\n");
    assert_eq!(bench.start(&format!("{INIT} --grace 0.1 -- probe leave stubborn")).finish().0, 7);
    send(bystander.pid(), "64");
    assert_eq!(bystander.finish(), (0, "counted 0\n".into()));
}
