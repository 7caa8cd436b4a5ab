//! References to other variables in `env`.

use crate::support::*;

const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

fn value(built: &Built, name: &str) -> String {
    let mut all =
        built.config["config"]["Env"].as_array().unwrap().iter().filter_map(|it| it.as_str()?.split_once('='));
    all.find(|(known, _)| *known == name).unwrap().1.to_owned()
}

#[test]
fn references_are_those_of_a_dockerfile_and_other_dollar_signs_stay() {
    let cases = [
        ("Z", "/z", "/z"),
        ("EMPTY", "", ""),
        ("PLAIN", "$Z/bin ${Z}x", "/z/bin /zx"),
        ("DEFAULT", "${Z:-a} ${NONE:-$Z} ${EMPTY:-c} ${EMPTY-d}. ${Z:-$NONE}", "/z /z c . /z"),
        ("OTHER", "${Z:+a} ${NONE:+$NONE}. ${EMPTY:+c}. ${EMPTY+d}", "a . . d"),
        ("ESCAPED", r"\$Z \${Z} \$5 a\b", r"$Z ${Z} $5 a\b"),
        ("ONCE", "$ESCAPED", r"$Z ${Z} $5 a\b"),
        ("SIGNS", "$1 $$ $(date) 5$", "$1 $$ $(date) 5$"),
        ("PS1", r"\u \$ ", r"\u \$ "),
        ("LOGIN", "me:$2y$05$Zab.c", "me:$2y$05$Zab.c"),
        ("LD_LIBRARY_PATH", "$ORIGIN/../${LIB}:$Z", "$ORIGIN/../${LIB}:/z"),
    ];
    let lines: String = cases.iter().map(|(name, written, _)| format!("{name} = '{written}'\n")).collect();
    let built = Folder::with(&format!("{BARE}[config.env]\n{lines}")).build();
    for (name, _, expected) in cases {
        assert_eq!(value(&built, name), expected, "{name}");
    }
}

#[test]
fn each_level_builds_on_the_one_before() {
    let folder =
        Folder::with("extends = 'middle.toml'\nconfig.env = { PATH = '/child:$PATH', A = 'new', UNUSED = 'x' }");
    folder.write("other.toml", format!("{BARE}config.env = {{ PATH = '/other:$PATH', TEXT = '\\$PATH' }}"));
    folder.run(&["build", "other.toml", "--out", "other"]);
    folder.write("middle.toml", "extends = 'base.toml'\nconfig.env.PATH = '$PATH:/{{middle}}'").write(
        "base.toml",
        "config.env = { PATH = '/base:$PATH', A = 'old', B = '$A', UNUSED = '{{none}} $NONE' }\n\
         add = [{ image = 'oci:other', inherit-config = true }]",
    );
    let built = folder.build_with(&["--var", "middle=m"]);
    assert_eq!(value(&built, "PATH"), format!("/child:/base:/other:{DEFAULT_PATH}:/m"));
    assert_eq!(["A", "B", "TEXT"].map(|name| value(&built, name)), ["new", "old", "$PATH"]);
}

#[test]
fn a_reference_that_would_silently_vanish_is_refused() {
    for (keys, cause) in [
        ("config.env.A = 'pa$$word'", "$word has no value"),
        ("config.env = { A = '$B', B = 'later' }", "$B has no value"),
        ("config.env.A = '${PORT:?needed}'", "must start"),
        ("config.env.A = '${PATH:-x'", "must start"),
        ("config.env.A = '${app.home}'", "must start"),
        ("launch.expand = true\nconfig.env.A = '${PORT:-80}'", "does not apply to `env`"),
    ] {
        Folder::with(keys).refuse(&["config.env.A", cause, r"write \$"]);
    }
}

#[test]
fn what_a_variable_brings_follows_its_final_value() {
    let built = Folder::with("config.env = { CITY = 'Seoul', TZ = 'Asia/$CITY' }").build();
    assert!(built.has("/usr/share/zoneinfo/Asia/Seoul"));
}
