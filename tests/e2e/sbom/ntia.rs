//! NTIA's minimum elements, as `ntia-conformance-checker` judges them. It also runs SPDX's own validator.

use super::{list, text};
use scratchkit_tests::{Image, Project, Succeed, builder, scratch};
use serde_json::Value;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

const CHECKER: &str = "/opt/scratchkit-python/bin/ntia-checker";

pub(super) fn assert_file_conforms(sbom: &Path) {
    assert!(Path::new(CHECKER).exists(), "{CHECKER} is missing: run `.ci/install` as root");
    let report = Command::new(CHECKER).arg(sbom).succeed();
    assert!(report.contains("Conformant: True"), "{report}");
}

/// Makes the SBOM from the image's archive, and returns its packages. Each of Debian's must have a licence.
pub fn assert_conforms(image: &Image) -> Vec<Value> {
    let folder = scratch();
    let mut merge = Command::new(builder());
    merge.arg("merge").arg(&image.archive).args(["--out=out", "--sbom=sbom.json"]).current_dir(folder.path()).succeed();
    let file = folder.path().join("sbom.json");
    let mut sbom: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();

    // The validator's time grows with the square of the number of files, and the other tests here give it some.
    let is_file = |id: &Value| id.as_str().unwrap().starts_with("SPDXRef-File-");
    let relations = sbom["relationships"].as_array_mut().unwrap();
    relations.retain(|it| !is_file(&it["spdxElementId"]) && !is_file(&it["relatedSpdxElement"]));
    sbom["files"] = Value::Array(Vec::new());
    fs::write(&file, sbom.to_string()).unwrap();
    assert_file_conforms(&file);

    for package in list(&sbom, "packages").filter(|it| it["externalRefs"].to_string().contains("pkg:deb/")) {
        assert_ne!(text(package, "licenseDeclared"), "NOASSERTION", "{package}");
        assert!(text(package, "supplier").contains('@'), "{package}");
    }
    list(&sbom, "packages").cloned().collect()
}

#[test]
fn a_static_image_with_a_download_conforms() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/terms.txt", server.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in server.incoming().map(Result::unwrap) {
            BufReader::new(&client).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).for_each(drop);
            client.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nConnection: close\r\n\r\na").unwrap();
        }
    });
    let sha256 = "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb";
    let project =
        Project::new(&format!("extends = 'builtin:base'\nadd = [{{ url = '{url}', sha256 = '{sha256}', to = '/a' }}]"));
    let packages = assert_conforms(&project.build());
    let download = packages.iter().find(|it| it["name"] == "url terms.txt to /a").unwrap();
    assert_eq!(text(download, "versionInfo"), format!("sha256:{sha256}"));
}
