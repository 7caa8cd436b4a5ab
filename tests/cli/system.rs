use crate::support::*;

const BUNDLE: &str = "/etc/ssl/certs/ca-certificates.crt";

#[test]
fn users_and_groups_get_their_lines_and_homes() {
    let built = Folder::with(
        "config.user = 'argocd'\n[system]\ngroups = [{ name = 'staff', gid = 50, members = ['argocd'] }]\n\
         users = [{ name = 'argocd', uid = 999, gid = 0 }, { name = 'app', uid = 65532, home = '/app' }]",
    )
    .build();
    let passwd = "root:x:0:0:root:/root:/sbin/nologin\nargocd:x:999:0:argocd:/home/argocd:/sbin/nologin\n\
                  app:x:65532:65532:app:/app:/sbin/nologin\nnobody:x:65534:65534:nobody:/nonexistent:/sbin/nologin\n";
    assert_eq!(built.text("/etc/passwd"), passwd);
    assert_eq!(built.text("/etc/group"), "root:x:0:\nstaff:x:50:argocd\napp:x:65532:\nnobody:x:65534:\n");
    assert_eq!(built.get("/home/argocd").summary, "d 0755 999:0");
    // With a gid, runtimes would not give it the group `staff`.
    assert_eq!(built.config["config"]["User"], "999");
}

#[test]
fn the_default_user_is_65532_under_any_name() {
    let built = Folder::with("system.users = [{ name = 'app', uid = 65532 }]").build();
    assert_eq!(built.config["config"]["User"], "65532:65532");
}

#[test]
fn nothing_can_add_a_field_or_a_line_to_passwd() {
    for (user, expected) in [
        (r#"name = "a:0", uid = 1"#, "is not a name"),
        (r#"name = "a", uid = 1, home = "/h\nevil:x:0:0::/:/sh""#, "passwd cannot hold"),
        (r#"name = "a", uid = 1, shell = "/a:b""#, "passwd cannot hold"),
        (r#"name = "a", uid = 1 }, { name = "b", uid = 1"#, "is taken"),
        (r#"name = "a", uid = 4294967295"#, "at most"),
    ] {
        Folder::with(&format!("system.users = [{{ {user} }}]")).refuse(&["system.users", expected]);
    }
}

#[test]
fn a_passwd_from_a_source_decides_the_user() {
    let add = "add = [{ text = \"web:x:33:34::/:/x\\n\", to = '/etc/passwd', overwrite = true }]";
    assert_eq!(Folder::with(&format!("config.user = 'web'\n{add}")).build().config["config"]["User"], "33:34");
}

#[test]
fn roots_are_there_by_default_and_time_zones_on_request() {
    let (plain, zoned) = (Folder::with(DEFAULTS).build(), Folder::with("system.tzdata = true").build());
    assert!(plain.text(BUNDLE).matches("BEGIN CERTIFICATE").count() > 100 && !plain.has("/usr/share/zoneinfo"));
    assert!(zoned.get("/usr/share/zoneinfo/Europe/Berlin").body.starts_with(b"TZif"));
    assert!(Folder::with(BARE).build().top_paths().is_empty());
}

#[test]
fn an_extra_certificate_gives_one_image_in_any_form_and_a_wrong_file_is_named() {
    let der: &[u8] = &webpki_root_certs::TLS_SERVER_ROOT_CERTS[0];
    let pem = String::from_utf8(scratchkit_certs::read(der).unwrap()[0].pem()).unwrap();
    let folder = Folder::with("system = { ca-roots = false, extra-ca = ['corp.crt'] }");
    let built = folder.write("corp.crt", der).build();
    assert_eq!(built.text(BUNDLE), pem);
    assert_eq!(folder.write("corp.crt", pem.trim_end().replace('\n', "\r\n")).build().digest, built.digest);

    folder.write("corp.crt", "<html>").refuse(&["corp.crt holds no certificate", "system.extra-ca"]);
    folder.write("corp.crt", pem.replace("CERTIFICATE", "PRIVATE KEY")).refuse(&["corp.crt holds a private key"]);
}

#[test]
fn a_tool_can_have_another_path() {
    let project = Folder::with("[runtime]\ntools = ['sh']\ntool-paths = { sh = '/usr/libexec/split' }");
    let built = project.build();
    assert!(built.has("/usr/libexec/split") && !built.has("/usr/bin/sh"));
    Folder::with("runtime.tool-paths = { sh = '/split' }").refuse(&["no effect", "`tools`"]);
}
