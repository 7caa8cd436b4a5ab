//! The init as a job of an interactive shell.

use super::INIT;
use super::bench::{Bench, foreground_group, only_child_of, send, wait_for_state};

#[test]
fn ctrl_z_bg_and_fg() {
    let bench = Bench::new();
    for job in [format!("{INIT} probe echo"), format!("{INIT} -- {INIT} probe echo")] {
        let mut shell = bench.start_interactive_shell();
        shell.press(&format!("{job}\n")).expect("started in front");
        shell.press("\x1a").expect("prompt>");
        shell.press("fg\n").expect("resumed in front");
        shell.press("hello\n").expect("got hello");
        shell.press("\x1a").expect("prompt>");
        shell.press("bg\n").expect("resumed behind");
        // Reading in the background stops the job again.
        wait_for_state(only_child_of(shell.pid()), 'T');
        shell.press("jobs\n").expect("Stopped");
        shell.press("fg\n").expect("resumed in front");
        shell.press("\x03").expect("prompt>");
        shell.press("echo code $?\n").expect("code 130");
    }
}

#[test]
fn ctrl_z_stops_a_script_that_waits_for_the_init() {
    let bench = Bench::new();
    let mut shell = bench.start_interactive_shell();
    shell.press(&format!("sh -c '{INIT} probe echo; true'\n")).expect("started in front");
    shell.press("\x1a").expect("prompt>");
    wait_for_state(only_child_of(only_child_of(shell.pid())), 'T');
    shell.press("fg\n").expect("resumed in front");
    shell.press("\x04").expect("prompt>");
}

#[test]
fn job_control_works_when_the_input_is_not_the_terminal() {
    let bench = Bench::new();
    let mut shell = bench.start_interactive_shell();
    shell.press(&format!("{INIT} -- sh -c 'echo $((6 * 7))nd; exec sleep 300' </dev/null\n")).expect("42nd");
    shell.press("\x1a").expect("prompt>");
    let child = only_child_of(only_child_of(shell.pid()));
    wait_for_state(child, 'T');
    shell.press("fg\n");
    wait_for_state(child, 'S');
    shell.press("\x03").expect("prompt>");

    shell.press(&format!("{INIT} -- sh -c 'exec probe echo </dev/tty' </dev/null\n")).expect("resumed in front");
    shell.press("secret\n").expect("got secret");
    shell.press("\x04").expect("prompt>");
}

#[test]
fn a_job_that_ends_in_the_background_leaves_the_terminal_with_the_shell() {
    let bench = Bench::new();
    let mut shell = bench.start_interactive_shell();
    shell.press(&format!("{INIT} -- sh -c 'echo $((6 * 7))nd; exec sleep 300'\n")).expect("42nd");
    shell.press("\x1a").expect("prompt>");
    shell.press("bg\n").expect("prompt>");
    let init = only_child_of(shell.pid());
    // A stopped shell cannot take the terminal back and so hide a theft.
    send(shell.pid(), "19");
    wait_for_state(shell.pid(), 'T');
    send(init, "15");
    wait_for_state(init, 'Z');
    assert_eq!(foreground_group(shell.pid()), shell.pid());
}

#[test]
fn gives_the_terminal_back_to_a_script() {
    let bench = Bench::new();
    let mut terminal = bench.start_on_terminal(&format!("sh -c '{INIT} true; {INIT} ./absent; exec probe echo'"));
    terminal.expect("started ");
    assert_eq!(terminal.expect("\n"), "in front");
}
