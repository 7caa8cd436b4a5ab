//! What holds both for a subreaper and for PID 1. The including module says which, with `INIT` and `init_pid`.

use super::bench::{Bench, foreground_group, only_child_of, send, status_field, wait_for_state};
use super::{INIT, init_pid};
use std::time::Duration;

#[test]
fn passes_on_every_signal_that_it_can() {
    let bench = Bench::new();
    let mut running = bench.start(&format!("{INIT} -- probe signals"));
    running.expect("ready\n");
    let init = init_pid(&running);
    // CHLD, TTIN and TTOU are the init's own; libcs keep 32 to 34 from the probe.
    send(init, "17 21 22");
    for signal in (1..64).filter(|signal| ![9, 17, 19, 21, 22, 32, 33, 34].contains(signal)) {
        send(init, &signal.to_string());
        assert_eq!(running.expect("\n"), format!("signal {signal}"));
    }
    send(init, "64");
    assert_eq!(running.finish(), (0, "counted 1\n".into()));
}

#[test]
fn rewrites_and_drops_signals() {
    let bench = Bench::new();
    let flags = "--rewrite term:SIGQUIT --rewrite=HUP:0 --rewrite QUIT:10 --rewrite INT:KILL";
    let variable = "SCRATCHKIT_INIT_REWRITE='2:rtmin+3, TTIN:TTIN'";
    let mut running = bench.start(&format!("env {variable} {INIT} {flags} -- probe signals"));
    running.expect("ready\n");
    for (sent, received) in [("1 15", 3), ("3", 10), ("2", 37), ("21", 21), ("12", 12)] {
        send(init_pid(&running), sent);
        assert_eq!(running.expect("\n"), format!("signal {received}"));
    }
    send(init_pid(&running), "64");
    assert_eq!(running.finish().0, 0);
}

#[test]
fn a_storm_loses_no_real_time_signal() {
    let bench = Bench::new();
    let mut running = bench.start(&format!("{INIT} -- probe count"));
    running.expect("ready\n");
    // The queue of pending signals has a limit for each user, so few are real-time ones.
    let (init, burst) = (init_pid(&running), "1 2 10 12 15 17 28 13 14 40 ".repeat(100));
    (0..20).for_each(|_| send(init, &burst));
    send(init, "64");
    assert_eq!(running.finish(), (0, "counted 2000\n".into()));
}

#[test]
fn reaps_ten_thousand_orphans() {
    let (code, log) = Bench::new().start(&format!("{INIT} -w -- probe orphans")).finish();
    assert_eq!((code, log.matches(")] Reaped zombie process with pid=").count()), (0, 10_000));
}

#[test]
fn never_wakes_while_idle() {
    let bench = Bench::new();
    let mut running = bench.start(&format!("{INIT} --grace 5 -- probe signals"));
    running.expect("ready\n");
    let init = init_pid(&running);
    wait_for_state(init, 'S');
    let sleeps = || status_field(init, "voluntary_ctxt_switches").unwrap();
    // The state changes a moment before the counter does.
    std::thread::sleep(Duration::from_millis(500));
    let before = sleeps();
    std::thread::sleep(Duration::from_millis(2500));
    assert_eq!((sleeps(), status_field(init, "State").unwrap()), (before, "S (sleeping)".into()));
    send(init, "64");
    assert_eq!(running.finish().0, 0);
}

#[test]
fn a_stopped_child_is_not_a_dead_one() {
    let bench = Bench::new();
    let mut running = bench.start(&format!("{INIT} -- probe signals"));
    running.expect("ready\n");
    let child = only_child_of(init_pid(&running));
    send(child, "19");
    wait_for_state(child, 'T');
    send(init_pid(&running), "18 64");
    assert_eq!(running.finish(), (0, "signal 18\ncounted 0\n".into()));
}

#[test]
fn the_child_gets_the_signal_state_of_the_start() {
    let bench = Bench::new();
    let report = "grep -E '^Sig(Blk|Ign)' /proc/self/status";
    let plain = bench.run(report);
    assert_eq!(bench.run(&format!("{INIT} -- {report}")), plain);
    let odd = bench.run(&format!("probe odd-signals {report}"));
    assert_ne!(odd, plain);
    let odd_init = INIT.replace("scratchkit-init", "probe odd-signals scratchkit-init");
    assert_eq!(bench.run(&format!("{odd_init} -- {report}")), odd);
    assert_eq!(bench.start(&format!("{odd_init} -- sh -c 'exit 9'")).finish().0, 9);
}

#[test]
fn the_grace_period_ends_when_the_rest_have_finished() {
    let bench = Bench::new();
    for manner in ["polite", "stopped"] {
        let outcome = bench.start(&format!("{INIT} --grace 3600 -- probe leave {manner}")).finish();
        assert_eq!(outcome, (7, "worker finished\ndaemon finished\n".into()));
    }
    assert_eq!(bench.start(&format!("{INIT} --grace 3600 -- true")).finish(), (0, String::new()));
}

#[test]
fn what_outstays_the_grace_period_is_killed() {
    let bench = Bench::new();
    let line = format!("env SCRATCHKIT_INIT_GRACE=0.2 {INIT} --grace 3600 -- probe leave stubborn");
    let (code, log) = bench.start(&line).finish();
    assert_eq!(code, 7);
    assert!(log.ends_with(")] The grace period is over: killing the remaining processes\n"), "{log}");
}

#[test]
fn with_no_shell_ctrl_z_does_not_freeze_and_ctrl_c_ends_the_child() {
    let bench = Bench::new();
    let mut terminal = bench.start_on_terminal(&format!("{INIT} -- probe echo"));
    terminal.expect("started in front");
    terminal.press("\x1a").expect("resumed in front");
    terminal.press("hello\n").expect("got hello");
    assert_eq!(terminal.press("\x03").finish().0, 130);
}

#[test]
fn a_shell_as_the_child_has_job_control() {
    let bench = Bench::new();
    let mut terminal = bench.start_on_terminal(&format!("{INIT} -- env PS1='prompt>' HISTFILE=/dev/null sh -i"));
    terminal.expect("prompt>");
    terminal.press("probe echo\n").expect("started in front");
    terminal.press("\x1a").expect("prompt>");
    terminal.press("fg\n").expect("resumed in front");
    terminal.press("\x03").expect("prompt>");
    assert_eq!(terminal.press("exit 5\n").finish().0, 5);
}

#[test]
fn started_in_the_background_it_leaves_the_terminal_alone() {
    let bench = Bench::new();
    let mut shell = bench.start_interactive_shell();
    shell.press(&format!("{INIT} -- probe signals &\n")).expect("ready");
    assert_eq!(foreground_group(shell.pid()), shell.pid());
    let job = only_child_of(shell.pid());
    send(only_child_of(job), "64");
    shell.expect("counted 0");
    shell.press("wait; echo $((6 * 7))nd\n").expect("42nd");
    assert_eq!(shell.press("exit 0\n").finish().0, 0);
}
