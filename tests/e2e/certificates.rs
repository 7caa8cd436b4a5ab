//! `extra-ca` with the files that OpenSSL really writes.

use scratchkit_tests::{Project, Sandbox, Succeed, builder, required};
use std::process::Command;

const FORMS: &str = "
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=Corp -keyout key.pem -out plain.pem
    openssl x509 -in plain.pem -outform der -out good.der
    openssl x509 -in plain.pem -text -out good.txt
    openssl x509 -in plain.pem -trustout -addtrust serverAuth -out good.trusted
    openssl crl2pkcs7 -nocrl -certfile plain.pem -out good.p7b
    openssl crl2pkcs7 -nocrl -certfile plain.pem -outform der -out good.p7c
    sed 's/$/\\r/' plain.pem | iconv -t UTF-16 > good.utf16
    base64 plain.pem > good.base64
    cat plain.pem key.pem > both.pem
    openssl pkey -in key.pem -outform der -out key.der
    openssl pkcs12 -export -in plain.pem -inkey key.pem -passout pass: -out store.pfx
    openssl req -new -key key.pem -subj /CN=Corp -out request.csr";

#[test]
fn every_form_gives_one_image_and_keys_are_refused() {
    let project = Project::new("system.extra-ca = ['{{file}}']");
    required("sh", "dash").args(["-ec", FORMS]).current_dir(project.path()).succeed();
    let build = |file: &str| project.build_with(Command::new(builder()), &["--var", &format!("file={file}")]);

    let plain = build("plain.pem");
    let sandbox = Sandbox::start();
    let bundle = sandbox.untar(&plain.layers()).join("etc/ssl/certs/ca-certificates.crt");
    required("openssl", "openssl")
        .args(["verify", "-CAfile"])
        .arg(bundle)
        .arg(project.path().join("plain.pem"))
        .succeed();
    for form in ["der", "txt", "trusted", "p7b", "p7c", "utf16", "base64"] {
        assert_eq!(build(&format!("good.{form}")).digest, plain.digest, "{form}");
    }
    for (file, cause) in [
        ("key.pem", "private key"),
        ("both.pem", "private key"),
        ("key.der", "private key"),
        ("store.pfx", "PKCS#12"),
        ("request.csr", "signing request"),
    ] {
        let mut build = Command::new(builder());
        let output = build
            .args(["build", "--out=out", "--no-cache", "--var", &format!("file={file}")])
            .current_dir(project.path())
            .output();
        let said = String::from_utf8(output.unwrap().stderr).unwrap();
        assert!(said.contains(file) && said.contains(cause), "{said}");
    }
}
