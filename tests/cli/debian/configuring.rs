//! What packages get from their maintainer scripts.

use super::*;

const ONE: &str = "add = [{ deb = ['app'] }]";

/// `scripts` are the names and texts of more control files.
pub(super) fn scripted(name: &'static str, fields: &str, scripts: &[(&str, &str)], files: &[&str]) -> Deb {
    let control = format!("- 0644 ./control Package: {name}\nVersion: 1:1.0\nArchitecture: amd64\n{fields}");
    let members = Vec::from_iter(scripts.iter().map(|(name, text)| format!("- 0755 ./{name} {text}")).chain([control]));
    let control = tar_of(&Vec::from_iter(members.iter().map(String::as_str)));
    (name, ar(&[("debian-binary", b"2.0\n"), ("control.tar", &control), ("data.tar", &tar_of(files))]))
}

fn with_postinst(definition: &str, script: &str, files: &[&str]) -> Folder {
    locked(definition, &[("app", &[scripted("app", "", &[("postinst", script)], files)])])
}

fn offer(name: &'static str, priority: u32) -> Deb {
    let script = format!(
        "update-alternatives --install /usr/bin/tool tool /opt/{name} {priority} \
         --slave /usr/share/man/man1/tool.1 tool.1 /usr/share/man/man1/{name}.1 --slave /usr/bin/{name}-too {name}-too /opt/{name}"
    );
    scripted(
        name,
        "",
        &[("postinst", &script)],
        &[&format!("- 0644 opt/{name} x"), &format!("- 0644 usr/share/man/man1/{name}.1 x")],
    )
}

#[test]
fn the_alternative_with_the_highest_priority_wins_also_across_entries() {
    let (low, high) = (offer("low", 5), offer("high", 10));
    for folder in [
        locked("add = [{ deb = ['high', 'low'] }]", &[("high low", &[high.clone(), low.clone()])]),
        locked(
            "add = [{ deb = ['high'] }, { deb = ['low'] }]",
            &[("high", std::slice::from_ref(&high)), ("low", std::slice::from_ref(&low))],
        ),
        locked(
            "add = [{ deb = ['low'] }, { deb = ['high'] }]",
            &[("high", std::slice::from_ref(&high)), ("low", std::slice::from_ref(&low))],
        ),
    ] {
        let built = build(&folder);
        assert_eq!(
            [built.text("/usr/bin/tool"), built.text("/etc/alternatives/tool")],
            ["/etc/alternatives/tool", "/opt/high"]
        );
        assert!(built.has("/usr/bin/high-too") && !built.has("/etc/alternatives/tool.1"));
        let listing = folder.run(&["ls", "out"]);
        assert_mentions(
            listing.lines().find(|line| line.contains(" /etc/alternatives/tool ")).unwrap(),
            &["made for high 1:1.0"],
        );
    }
}

#[test]
fn a_users_own_file_takes_the_place_of_a_generated_one_in_either_order() {
    let own = "{ link = '/opt/low', to = '/usr/bin/tool' }";
    for entries in [format!("{own}, {{ deb = ['low'] }}"), format!("{{ deb = ['low'] }}, {own}")] {
        let built = build(&locked(&format!("add = [{entries}]"), &[("low", &[offer("low", 5)])]));
        assert_eq!(built.text("/usr/bin/tool"), "/opt/low");
    }
}

#[test]
fn accounts_have_lasting_numbers_unless_the_definition_has_them() {
    let script = "getent passwd app >/dev/null || adduser --system --group --home /var/lib/app app\n\
                  adduser app adm; install -d -m 2750 -o www-data -g app /var/log/app";
    let definition = "config.user = 'app'\nadd = [{ deb = ['app'] }, { dir = true, to = '/data', owner = 'app' }]";
    let built = build(&with_postinst(definition, script, &[]));
    // The first two bytes of the name's SHA-256 are 41330, and 101 + 41330 % 899 is 976.
    assert_mentions(
        built.text("/etc/passwd"),
        &["app:x:976:976:app:/var/lib/app:/usr/sbin/nologin\n", "www-data:x:33:33:"],
    );
    assert_mentions(built.text("/etc/group"), &["app:x:976:\n", "adm:x:4:app\n"]);
    assert!(!built.text("/etc/passwd").contains("games"));
    let summaries = ["/var/lib/app", "/var/log/app", "/data"].map(|path| &*built.get(path).summary);
    assert_eq!(summaries, ["d 0755 976:976", "d 2750 33:976", "d 0755 976:976"]);

    let declared = format!("system.users = [{{ name = 'app', uid = 999 }}]\n{definition}");
    assert_eq!(build(&with_postinst(&declared, script, &[])).get("/var/log/app").summary, "d 2750 33:999");
}

#[test]
fn what_packages_declare_for_systemd_is_made() {
    let files = [
        "- 0644 usr/lib/sysusers.d/app.conf # a comment\nm app web\nu app 700 \"An app\" /srv/app\ng web 701",
        "- 0644 usr/lib/tmpfiles.d/app.conf d /var/run/app 0770 app web -\nL /etc/app - - - - /srv/app\nd /srv/app - app -",
        "- 0644 usr/lib/systemd/system/app.service [Service]\nUser=app\nStateDirectory=app\nStateDirectoryMode=0700",
    ];
    let script = "if command -v systemd-sysusers; then systemd-sysusers; systemd-tmpfiles --create app.conf; fi";
    let built = build(&with_postinst(ONE, script, &files));
    assert_mentions(built.text("/etc/group"), &["web:x:701:app\n"]);
    let summaries = ["/run/app", "/srv/app", "/var/lib/app"].map(|path| &*built.get(path).summary);
    assert_eq!(summaries, ["d 0770 700:701", "d 0755 700:0", "d 0700 700:700"]);
    assert_eq!(built.text("/etc/app"), "/srv/app");
}

#[test]
fn settings_are_made_of_debconfs_answers_and_a_later_entry_finds_an_earlier_one() {
    let scripts = [
        (
            "templates",
            "Template: app/port\nType: string\nDefault: 80\n\nTemplate: app/mode\nType: select\nChoices: safe, fast",
        ),
        ("config", ". /usr/share/debconf/confmodule; db_input high app/mode || true; db_go"),
        (
            "postinst",
            ". /usr/share/debconf/confmodule; new=$(mktemp); db_get app/port; sed \"s/PORT/$RET/\" /usr/share/app >$new\n\
             db_get app/mode; echo $RET >>$new; chmod 644 $new; ucf --debconf-ok $new /etc/app.conf",
        ),
    ];
    let app = scripted("app", "", &scripts, &["- 0644 usr/share/app port PORT\n"]);
    let module = scripted("module", "", &[("postinst", "dpkg -s app && echo module >>/etc/app.conf")], &["- 0644 m x"]);
    let built =
        build(&locked("add = [{ deb = ['app'] }, { deb = ['module'] }]", &[("app", &[app]), ("module", &[module])]));
    assert_eq!(built.text("/etc/app.conf"), "port 80\nsafe\nmodule\n");
    assert!(built.layers.iter().flat_map(|layer| layer.keys()).all(|path| !path.starts_with("/tmp/")));
}

#[test]
fn nothing_of_one_machine_reaches_the_image() {
    let script = "ssh-keygen -f /etc/host_key; echo \"password=$(pwgen | tr -d 0)\" >/etc/secret; cp /etc/secret /etc/copy\n\
                  check-settings; head -c 9 /dev/urandom >/etc/seed; date >>/etc/kept; sed -i \"s/x/$RANDOM/\" /etc/edited; echo 1 >/etc/machine-id\n\
                  until pidof app; do sleep 1; done; echo done >/etc/last";
    let folder = with_postinst(ONE, script, &["- 0644 etc/kept x", "- 0644 etc/edited x"]);
    let built = build(&folder);
    assert!(
        ["host_key", "secret", "copy", "seed", "machine-id"].iter().all(|name| !built.has(&format!("/etc/{name}")))
    );
    assert_eq!(["/etc/kept", "/etc/edited", "/etc/last"].map(|path| built.text(path)), ["x", "x", "done\n"]);
    assert_mentions(
        &notes(&folder),
        &["only a real installation can make (/etc/copy, /etc/edited, /etc/kept, /etc/secret, /etc/seed)"],
    );
}

#[test]
fn settings_that_only_a_program_can_make_are_refused_until_the_definition_settles_them() {
    let script = "make-settings >/etc/app.conf";
    let refusal = failed(attempt(&with_postinst(ONE, script, &[])));
    assert_mentions(
        &refusal,
        &["installing app makes /etc/app.conf with make-settings", "exclude = [\"/etc/app.conf\"]"],
    );
    let own = "add = [{ deb = ['app'] }, { text = 'own', to = '/etc/app.conf' }]";
    assert_eq!(build(&with_postinst(own, script, &[])).text("/etc/app.conf"), "own");
    assert!(
        !build(&with_postinst("add = [{ deb = ['app'], exclude = ['/etc/app.conf'] }]", script, &["- 0644 a x"]))
            .has("/etc/app.conf")
    );
}

#[test]
fn a_script_that_cannot_be_followed_ends_with_a_note() {
    for (script, note) in [
        ("while :; do :; done", "a loop does not come to an end"),
        ("f() { f; }; f", "calls itself without end"),
        ("x=a; while :; do x=$x$x; done", "does not come to an end"),
        ("if true; then", "`fi` was expected on line 1"),
        (&"(".repeat(10_000), "less nesting"),
        ("#!/usr/bin/perl\n", "no shell script"),
        ("chown nobody-made-me /a", "their account is missing (/a)"),
        ("/usr/bin/mystery --set-up", "(app: mystery)"),
    ] {
        assert_mentions(&notes(&with_postinst(ONE, script, &["- 0644 a x"])), &[note, "built "]);
    }
}

#[test]
fn a_package_that_expects_the_machines_own_certificate_says_where_to_mount_one() {
    let script = "adduser --system app; adduser app ssl-cert";
    let folder =
        locked(ONE, &[("app", &[scripted("app", "Depends: ssl-cert\n", &[("postinst", script)], &["- 0644 a x"])])]);
    let built = build(&folder);
    let group = built.text("/etc/group").lines().find(|line| line.starts_with("ssl-cert:")).unwrap();
    let [_, _, gid, "app"] = Vec::from_iter(group.split(':'))[..] else { panic!("{group}") };
    assert_eq!(built.get("/etc/ssl/private").summary, format!("d 0710 0:{gid}"));
    assert_mentions(&notes(&folder), &["app may expect", "/etc/ssl/private/ssl-cert-snakeoil.key; mount"]);
}
