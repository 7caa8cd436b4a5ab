//! The licence texts of packages, in the image and in its SBOM.

use super::*;
use serde_json::Value;

const COPYRIGHT: &str = "Format: 1.0\n\nFiles: *\nLicense: GPL-2+ or ours\n\nLicense: ours\n Be kind.\n\n\
                         License: GPL-2+\n See /usr/share/common-licenses/GPL-2 and `/usr/share/common-licenses/LGPL'.";

fn with_keys(keys: &str) -> Folder {
    let app = ["- 0644 usr/lib/app x", "l 0777 usr/share/doc/app common"];
    let packages = [
        deb_with("app", "Maintainer: Debian App Team <app@example.org>", &app),
        deb("common", &[&format!("- 0644 usr/share/doc/common/copyright {COPYRIGHT}")]),
    ];
    locked(&format!("add = [{{ deb = ['app'], {keys} }}]"), &[("app", &packages)])
}

#[test]
fn the_texts_that_a_copyright_file_refers_to_stay_unless_a_pattern_names_them() {
    let paths = ["doc/common/copyright", "common-licenses/GPL-2", "common-licenses/LGPL", "common-licenses/LGPL-3"];
    for (keys, expected) in [
        ("", [true; 4]),
        ("include = ['/usr/lib/app']", [true; 4]),
        ("exclude = ['/usr/share']", [true; 4]),
        ("exclude = ['/usr/share/common-licenses']", [true, false, false, false]),
        ("exclude = ['copyright']", [false; 4]),
    ] {
        let built = build(&with_keys(keys));
        assert_eq!(paths.map(|path| built.has(&format!("/usr/share/{path}"))), expected, "{keys}");
        assert!(!built.has("/usr/share/common-licenses/Artistic"));
    }
    assert!(build(&with_keys("to = '/opt'")).has("/usr/share/common-licenses/GPL-2"));
}

#[test]
fn a_package_has_its_maintainer_and_the_licences_behind_its_link() {
    let folder = with_keys("include = ['/usr/lib/app']");
    folder.run(&["build", "--out", "direct", "--sbom", "direct.json"]);
    // This one reads the layers.
    build(&folder);
    folder.run(&["merge", "out", "--out", "merged", "--sbom", "later.json"]);
    let [direct, later] = ["direct.json", "later.json"].map(|name| std::fs::read(folder.path(name)).unwrap());
    assert!(direct == later);

    let sbom: Value = serde_json::from_slice(&direct).unwrap();
    let app = sbom["packages"].as_array().unwrap().iter().find(|it| it["name"] == "app").unwrap();
    let own = &sbom["hasExtractedLicensingInfos"][0];
    assert_eq!(app["supplier"], "Organization: Debian App Team (app@example.org)");
    assert_eq!(app["licenseDeclared"], format!("GPL-2.0-or-later OR {}", own["licenseId"].as_str().unwrap()));
    assert_eq!(own["extractedText"], "Be kind.");
}
