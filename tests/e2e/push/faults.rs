use super::*;
use std::collections::BTreeSet;

#[test]
fn each_quirk_ends_in_a_whole_image_and_no_upload_is_used_twice() {
    let (site, image) = (Site::start(Guard::Password), project("1").build());
    for (fault, sign) in [
        ("cut", " cut"),
        ("busy", " 429"),
        ("lost", " 404"),
        ("relative", "_state="),
        ("storage", "_state="),
        ("no-digest", "GET /v2/no-digest/manifests/1 200"),
    ] {
        site.fault(fault);
        let push = || site.push(&image, &format!("{PROXY}/{fault}:1"));
        assert_eq!(counts(&mut push()), [3, 0, 0], "{fault}");
        site.assert_holds(&format!("{fault}:1"), &image.digest);
        assert!(!site.requests(&[sign]).is_empty() && site.requests(&["PATCH "]).is_empty(), "{fault}");
        let uploads = site.requests(&["PUT ", "/uploads/"]);
        let distinct: BTreeSet<_> = uploads.iter().map(|line| line.split('?').next()).collect();
        assert_eq!(distinct.len(), uploads.len(), "{fault}");
        assert_eq!(counts(&mut push()), [0, 0, 3], "{fault}");
        assert_eq!(site.requests(&[" 307"]).len(), if fault == "storage" { 3 } else { 0 });
    }
}

#[test]
fn a_login_page_or_an_altered_manifest_is_no_success() {
    let (site, old, new) = (Site::start(Guard::Password), project("1").build(), project("2").build());
    let reference = format!("{PROXY}/app:stable");
    site.push(&old, &reference).succeed();
    for (fault, cause) in [
        ("login /v2/", "login page"),
        ("login PUT/v2/app/blobs", "login page"),
        ("login /manifests/", "login page"),
        ("rewrite", "must store a manifest unchanged"),
    ] {
        site.fault(fault);
        assert_fails(&mut site.push(&new, &reference), cause);
        site.assert_holds("app:stable", &old.digest);
    }
}

#[test]
fn a_push_that_ends_at_any_request_leaves_the_old_tag_whole() {
    let (site, old, new) = (Site::start(Guard::Password), project("1").build(), project("2").build());
    for last in 1.. {
        let name = format!("app{last}:stable");
        site.push(&old, &format!("{REGISTRY}/{name}")).succeed();
        site.fault(&format!("down-from {last}"));
        if site.release(&new, &format!("{PROXY}/{name}")).env("SCRATCHKIT_RETRIES", "0").works() {
            assert!(site.requests(&[]).last().unwrap().starts_with(&format!("PUT /v2/app{last}/manifests/stable")));
            return site.assert_holds(&name, &new.digest);
        }
        assert!(!site.requests(&[" 503"]).is_empty());
        site.assert_holds(&name, &old.digest);
        // The next push completes it, wherever it ended.
        site.release(&new, &format!("{REGISTRY}/{name}")).succeed();
        assert_eq!(referrers::discover(&site, &name).len(), 2);
    }
}

#[test]
fn a_killed_push_leaves_the_old_tag_whole() {
    let (site, old, new) = (Site::start(Guard::Password), project("1").build(), project("2").build());
    let reference = format!("{PROXY}/app:stable");
    site.push(&old, &reference).succeed();
    site.fault("hang");
    let script = r#""$0" push "$@" & until [ -e hanging ]; do kill -0 $!; sleep 0.1; done; kill -KILL $!"#;
    site.0.command("sh", "dash").args(["-ec", script]).arg(builder()).arg(&new.layout).arg(&reference).succeed();
    site.assert_holds("app:stable", &old.digest);
}

#[test]
fn a_damaged_or_missing_blob_is_named_and_moves_no_tag() {
    let (site, image) = (Site::start(Guard::Password), project("1").build());
    let (layer, reference) = (image.layers().pop().unwrap(), format!("{REGISTRY}/app:1"));
    for size in [layer.metadata().unwrap().len() as usize, 1] {
        fs::write(&layer, vec![0; size]).unwrap();
        assert_fails(&mut site.push(&image, &reference), "is damaged");
        assert_fails(&mut site.release(&image, &reference), "is damaged");
    }
    fs::remove_file(layer).unwrap();
    assert_fails(&mut site.push(&image, &reference), "is missing");
    assert!(!site.crane().args(["digest", &reference]).works());
}
