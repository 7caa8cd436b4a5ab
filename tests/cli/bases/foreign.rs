use super::*;

const USERADD: &str =
    "- 0644 etc/passwd root:x:0:0:The Boss:/root:/bin/sh\nweb:x:33:33:Web,,,:/srv:/bin/false\napp:x:7:7::/:/x\n";

/// `app` is `layer` on `old`, as a Dockerfile would make it.
fn images(layer: &[&str], new: &[&str]) -> Folder {
    let folder = Folder::empty();
    let steps = |names: &[&str]| {
        Vec::from_iter(names.iter().map(|it| json!({ "created_by": it, "empty_layer": it.starts_with("ENV") })))
    };
    let run = json!({ "Env": ["PATH=/old", "V=1"], "Labels": { "os": "1" } });
    foreign(&folder, "old", json!({ "config": run, "history": steps(&["ADD old", "ENV old"]) }), &[SYSTEM]);
    let run = json!({ "Env": ["PATH=/app:/old", "V=1", "A=1"], "Labels": { "os": "1", "app": "1" }, "User": "7" });
    let history = steps(&["ADD old", "ENV old", "ENV app", "COPY"]);
    foreign(&folder, "app", json!({ "config": run, "history": history, "x-team": 1 }), &[SYSTEM, layer]);
    let run = json!({ "Env": ["PATH=/new", "V=2"], "Labels": { "os": "2" } });
    foreign(&folder, "new", json!({ "config": run, "history": steps(&["ADD new", "RUN"]) }), &[SYSTEM, new]);
    folder
}

#[test]
fn another_builders_image_keeps_its_layers_and_its_own_settings_and_hides_no_fix() {
    let layer = [USERADD, "d 2775 srv", "- 0644 srv/page", "- 0644 .wh.tmp"];
    let folder = images(
        &layer,
        &["- 0644 etc/passwd root:x:0:0::/root:/bin/false\nweb:x:33:33:Web,,,:/srv:/bin/false\n", "d 0751 srv"],
    );
    refuse_rebase(&folder, &["--onto", "new"], &["--old-base"]);
    refuse_rebase(&folder, &["--onto", "new", "--old-base", "new"], &["its lowest layers are not those of"]);

    let rebased = Stacked::of(&folder, &["rebase", "app", "--onto", "new", "--old-base", "old"], "rebased");
    assert_eq!(*rebased.layer_digest(2), sha256(&tar_of(&layer)));
    let run = json!({ "Env": ["PATH=/app:/new", "V=2", "A=1"], "Labels": { "os": "2", "app": "1" }, "User": "7" });
    assert_eq!([&rebased.config["config"], &rebased.config["x-team"]], [&run, &json!(1)]);
    let steps = Vec::from_iter(rebased.config["history"].as_array().unwrap().iter().map(|step| &step["created_by"]));
    assert_eq!(steps[..4], ["ADD new", "RUN", "ENV app", "COPY"]);
    let passwd = "root:x:0:0::/root:/bin/false\nweb:x:33:33:Web,,,:/srv:/bin/false\napp:x:7:7::/:/x\n";
    assert_eq!([&rebased.get("/etc/passwd").1, &rebased.get("/srv").0], [passwd, "0751 1000"]);

    let back = Stacked::of(&folder, &["rebase", "rebased", "--onto", "old", "--old-base", "new"], "back");
    assert_eq!(
        [&back.get("/etc/passwd").1, &back.get("/srv").0],
        [&USERADD["- 0644 etc/passwd ".len()..], "2775 1000"]
    );
}

#[test]
fn what_cannot_be_made_again_for_the_new_base_is_refused() {
    let (own, theirs) = (format!("- 0644 {BUNDLE} a"), format!("- 0644 {BUNDLE} b"));
    for (layer, new, expected) in [
        ("- 0644 var/lib/dpkg/status a", "- 0644 var/lib/dpkg/status b", "lists the old base's packages"),
        (&own, &theirs, "CA roots"),
        ("d 0755 bin", "l 0777 bin usr/bin", "its folder /bin would hide a symlink"),
        (USERADD, "- 0644 etc/passwd mail:x:7:7::/:/x\n", "the number of \"app\""),
    ] {
        refuse_rebase(&images(&[layer], &[new]), &["--onto", "new", "--old-base", "old"], &[expected]);
    }
}
