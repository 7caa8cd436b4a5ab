//! passwd and group give the uid the groups that the configuration gives the user.

use crate::support::*;

const APP: &str = "system.users = [{ name = 'app', uid = 700 }]\n";

#[test]
fn a_number_without_an_account_gets_one() {
    let built = Folder::with("config.user = '4000'").build();
    assert_eq!(built.config["config"]["User"], "4000:4000");
    assert!(built.text("/etc/passwd").ends_with("\nuser4000:x:4000:4000:user4000:/:/sbin/nologin\n"));
    assert!(built.text("/etc/group").ends_with("\ngroup4000:x:4000:\n"));
    // Group 0 is what a pod gets anyway.
    assert!(!Folder::with("config.user = '4000:0'").build().text("/etc/passwd").contains("4000"));
}

#[test]
fn a_named_group_becomes_the_accounts_only_one() {
    let group = r#"add = [{ text = "web:x:33:\nmail:x:8:app,other\n", to = '/etc/group', overwrite = true }]"#;
    let built = Folder::with(&format!("{APP}config.user = 'app:web'\n{group}")).build();
    assert_eq!(built.config["config"]["User"], "700:33");
    assert_mentions(built.text("/etc/passwd"), &["app:x:700:33:app:/home/app:"]);
    assert_mentions(built.text("/etc/group"), &["mail:x:8:other\n"]);
}

#[test]
fn a_named_group_beside_a_stated_membership_is_refused() {
    let groups = "system.groups = [{ name = 'web', gid = 33 }, { name = 'mail', gid = 8, members = ['app'] }]";
    let folder = Folder::with(&format!("{APP}{groups}\nconfig.user = 'app:web'"));
    folder.refuse(&["config.user", "mail under Kubernetes", "gid = 33"]);
}

#[test]
fn without_a_skeleton_only_the_users_own_lines_are_added() {
    let built = Folder::with(&format!("{BARE}config.user = 'nonroot'")).build();
    assert_eq!(built.top_paths(), ["/etc", "/etc/group", "/etc/passwd"]);
    assert_eq!(built.text("/etc/passwd"), "nonroot:x:65532:65532:nonroot:/:/sbin/nologin\n");
    assert_eq!(built.text("/etc/group"), "nonroot:x:65532:\n");
}
