use super::{Place, refusal};
use scratchkit_tests::Succeed;
use std::fs;
use std::os::unix::fs::symlink;

#[test]
fn only_the_named_programs_are_prepared_for() {
    let choice = ["default-command=echo", "default-command-for=.conf", "only-for=echo", "not-with=--plain"];
    let place = Place::with(&[&choice[..], &["argument=fixed", "step=append=@/prepared", "text=x"]].concat());
    let cases: [(&[&str], _, _); 5] = [
        (&["--flag"], "fixed --flag\n", "x"),
        (&["my.CONF"], "fixed my.CONF\n", "x"),
        (&["/bin/echo", "a"], "fixed a\n", "x"),
        (&["--plain"], "--plain\n", ""),
        (&["printf", "other"], "other", ""),
    ];
    for (arguments, output, prepared) in cases {
        place.write("prepared", "");
        assert_eq!(place.launch(&["--"]).args(arguments).succeed(), output);
        assert_eq!(fs::read_to_string(place.path("prepared")).unwrap(), prepared, "{arguments:?}");
    }
}

#[test]
fn aliases_share_a_value_and_secrets_can_be_kept_from_the_program() {
    let place = Place::with(&[
        "secret=OLD",
        "unset-secrets=true",
        "alias=NEW=OLD",
        "alias=A=B",
        "step=set=",
        "variable=SEEN=${OLD}",
    ]);
    let mut launch = place.shell("echo $NEW,$OLD,$SEEN,$A,$B");
    assert_eq!(launch.env("OLD_FILE", place.write("key", "k")).envs([("A", "a"), ("B", "b")]).succeed(), "k,,k,a,a\n");
}

#[test]
fn a_commands_words_and_input_keep_values_as_text() {
    let words = [
        "word=printf",
        "word=[%s]",
        "word=${NONE:+--a=${NONE}}",
        "word=${V:+--b=${V}}",
        "word=",
        "word=${MORE|words}",
        "word=$@",
    ];
    let input = ["step=run=", "word=cat", "stdin=${V|hex} ", "stdin-template=@/text", "stdin-file=@/text"];
    let place = Place::with(&[&["step=run="], &words[..], &input].concat());
    place.write("text", "\u{feff}<${V}>");
    let mut launch = place.launch(&["--", "true", "a b"]);
    launch.envs([("V", "'; ${V}"), ("MORE", " --x='y z'  w\n")]);
    assert_eq!(launch.succeed(), "[--b='; ${V}][][--x=y z][w][true][a b]273b20247b567d <'; ${V}><${V}>");
    let message = refusal(launch.env("MORE", "hunter2; more"), 1, "MORE cannot be split into words");
    assert!(!message.contains("hunter2"));
}

#[test]
fn conditions_choose_steps() {
    let place = Place::with(&["step=fail=stopped here", "when=A", "when=!B", "when=C=1", "when=!D=1"]);
    let with = |variables: &[(&str, &str)]| {
        let mut launch = place.shell("echo started");
        launch.envs([("A", "a"), ("B", ""), ("C", "1"), ("D", "2")]).envs(variables.iter().copied());
        launch
    };
    refusal(&mut with(&[]), 1, "stopped here");
    for other in [("A", ""), ("B", "b"), ("C", "10"), ("D", "1")] {
        assert_eq!(with(&[other]).succeed(), "started\n");
    }
}

#[test]
fn output_is_captured_and_a_quiet_step_only_speaks_when_it_fails() {
    let step = ["step=run=", "word=sh", "word=-c", "word=${SCRIPT}", "variable=A=port", "variable=B=", "quiet=true"];
    let place = Place::with(&step);
    let with = |script: &str| {
        let mut launch = place.shell(r#"echo "$A|$B""#);
        launch.env("SCRIPT", script);
        launch
    };
    let output = with(r"printf '\nfirst\nport-open 1\n port 2\nport   3 4 \n'; echo noise >&2").output().unwrap();
    assert_eq!((&output.stdout[..], &output.stderr[..]), (&b"3 4|first\n"[..], &b""[..]));
    refusal(&mut with("echo nothing"), 1, "'sh' printed no value for A");
    refusal(&mut with("echo the cause >&2; exit 3"), 1, "the cause\nscratchkit-launch: 'sh' exited with 3");
}

#[test]
fn both_ends_of_a_pipe_must_succeed() {
    let place = Place::with(&["step=run=", "word=${TO|words}", "stdin-command=${FROM|words}"]);
    let with = |from: &str, to: &str| {
        let mut launch = place.launch(&["--", "true"]);
        launch.envs([("FROM", from), ("TO", to)]);
        launch
    };
    assert_eq!(with("head -c 1000000 /dev/zero", "wc -c").succeed(), "1000000\n");
    refusal(&mut with("false", "cat"), 1, "'false' exited with 1");
    refusal(&mut with("yes", "false"), 1, "'false' exited with 1");
}

#[test]
fn a_temporary_server_is_up_for_the_later_steps_and_must_stop_cleanly() {
    let serve = ["step=serve=SIGUSR1", "word=sh", "word=-c", "word=${SERVER}", "ready=test", "ready=-e", "ready=up"];
    let place = Place::with(&[&serve[..], &["step=run=", "word=${STEP|words}"]].concat());
    let with = |ending: &str, step: &str| {
        let mut launch = place.shell("test ! -e up && echo started");
        launch
            .env("SERVER", format!("trap 'rm up; {ending}' USR1; : >up; while :; do sleep 0.02; done"))
            .env("STEP", step);
        launch
    };
    assert_eq!(with("exit", "ls up").succeed(), "up\nstarted\n");
    refusal(&mut with("exit 3", "true"), 1, "did not stop cleanly: 'sh' exited with 3");
    refusal(&mut with("exit", "false"), 1, "'false' exited with 1");
    assert!(!place.path("up").exists());
    refusal(with("", "true").env("SERVER", "exit 0"), 1, "the temporary server did not start");
}

#[test]
fn scripts_run_in_order_and_none_is_skipped_in_silence() {
    let settings = ["step=scripts=@/init", "refuse=.tar", "ending=.sql", "word=cat"];
    let (bytes, dictionary) = (Place::with(&settings), Place::with(&[&settings[..], &["dictionary=true"]].concat()));
    assert_eq!(bytes.launch(&["--", "true"]).succeed(), "");
    // As bash lists them in en_US.UTF-8.
    let names = ["10_x.sql", "1_a.SQL", "1.sql", "1-y.sql", "a-b.sql", "ab.sql", "Ab.sql", "a.sql", "B.sql", "_z.sql"];
    let mut sorted = names;
    sorted.sort();
    for (place, order) in [(&dictionary, names), (&bytes, sorted)] {
        for name in names.iter().chain(&[".hidden.sql", "notes.txt"]) {
            place.write(&format!("init/{name}"), format!("{name} "));
        }
        assert_eq!(place.launch(&["--", "true"]).succeed(), order.join(" ") + " ");
    }

    let cases: [(&str, &[u8], &str); 3] = [
        ("backup.tar.zst", b"", "does not run that kind of file"),
        ("wide.sql", b"\xff\xfea\0", "saved as UTF-16"),
        ("missing.sql/inside", b"", "it is not a file"),
    ];
    for (name, contents, message) in cases {
        let place = Place::with(&settings);
        place.write(&format!("init/{name}"), contents);
        refusal(&mut place.shell("echo started"), 1, message);
    }
    let place = Place::with(&settings);
    place.write("init/a.sh", "#!/usr/bin/env bash\n[[ -n $BASH ]] && exit 7\n");
    refusal(place.shell("echo started").env("PATH", "/bin:/usr/bin"), 1, "a.sh': 'bash' exited with 7");
}

#[test]
fn templates_get_the_variables_that_are_set() {
    let place = Place::with(&["step=templates=@/in", "suffix=.template", "to=@/out", "only=${ONLY}"]);
    place.write("in/..data/deep/a.conf.template", "\u{feff}$A ${A}s $As $uri ${EMPTY}|${A:-x} ${A $1 $$B $");
    place.write("in/other.conf", "");
    symlink("..data/deep", place.path("in/deep")).unwrap();
    let with = |only: &str| {
        let mut launch = place.shell("cat out/deep/a.conf; ls -A out");
        launch.envs([("A", "$B;\""), ("B", "b"), ("EMPTY", ""), ("1", "one"), ("ONLY", only)]);
        launch
    };
    assert_eq!(with("").succeed(), "$B;\" $B;\"s $As $uri |${A:-x} ${A $1 $b $deep\n");
    assert_eq!(with("^(B|E)").succeed(), "$A ${A}s $As $uri |${A:-x} ${A $1 $b $deep\n");
    refusal(&mut with("("), 1, "is no regular expression");
    place.write("in/wide.template", b"\xff\xfea\0");
    refusal(&mut with(""), 1, "save it as UTF-8");
}
