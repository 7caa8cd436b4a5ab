//! Keys, certificates and protocol versions, against OpenSSL and Go.

use super::{Lab, P256};
use scratchkit_tests::{Succeed, wait_until};
use serde_json::json;

const FOR_LOCALHOST: &str = "subjectAltName=DNS:localhost,IP:127.0.0.1";

#[test]
fn every_kind_of_key_works_for_ca_server_and_client_in_both_versions() {
    let lab = Lab::start();
    let keys =
        ["rsa:2048", P256, "ec -pkeyopt ec_paramgen_curve:P-384", "ec -pkeyopt ec_paramgen_curve:P-521", "ed25519"];
    let mut ports = 4000..;
    for key in keys {
        // The same subject with another key: only the signature tells them apart.
        lab.self_signed("ca", key);
        lab.write("former.crt", lab.read("ca.crt"));
        lab.self_signed("ca", key);
        lab.issue("server", key, "ca", FOR_LOCALHOST);
        lab.issue("client", key, "ca", "");
        lab.self_signed("own", &format!("{key} -addext {FOR_LOCALHOST}"));
        for (version, port) in ["-tls1_2", "-tls1_3"].into_iter().zip(&mut ports) {
            let (issued, own) = (format!("127.0.0.1:{port}"), format!("127.0.0.1:{}", port + 1000));
            lab.serve(&issued, "server", &format!("{version} -CAfile ca.crt -Verify 1 -verify_return_error"));
            lab.passes(&format!("--ca ca.crt --cert client.crt --key client.key https://{issued}"));
            lab.fails(&format!("--ca ca.crt https://{issued}"), "wants a client certificate");
            lab.fails(&format!("--ca former.crt https://{issued}"), "is not trusted");

            lab.serve(&own, "own", version);
            lab.passes(&format!("--ca own.crt https://{own}"));
            lab.fails(&format!("--ca ca.crt https://{own}"), "is not trusted");
        }
    }
}

#[test]
fn every_cipher_group_and_signature_scheme_works() {
    let lab = Lab::start();
    lab.self_signed("rsa", &format!("rsa:3072 -addext {FOR_LOCALHOST}"));
    lab.self_signed("ec", &format!("{P256} -addext {FOR_LOCALHOST}"));
    let servers = [
        ("rsa", "-ciphersuites TLS_AES_128_GCM_SHA256 -groups P-256 -sigalgs RSA-PSS+SHA384"),
        ("rsa", "-ciphersuites TLS_AES_256_GCM_SHA384 -groups P-384 -sigalgs RSA-PSS+SHA512"),
        ("rsa", "-tls1_2 -cipher ECDHE-RSA-AES128-GCM-SHA256 -groups P-521 -sigalgs RSA+SHA256"),
        ("rsa", "-tls1_2 -cipher ECDHE-RSA-AES256-GCM-SHA384 -sigalgs RSA+SHA384"),
        ("rsa", "-tls1_2 -sigalgs RSA+SHA512 -client_sigalgs RSA+SHA256 -Verify 1"),
        ("ec", "-tls1_2 -cipher ECDHE-ECDSA-AES128-GCM-SHA256 -sigalgs ECDSA+SHA384"),
        ("ec", "-tls1_2 -cipher ECDHE-ECDSA-AES256-GCM-SHA384 -sigalgs ECDSA+SHA512"),
    ];
    for ((name, flags), port) in servers.into_iter().zip(4000..) {
        lab.serve(&format!("127.0.0.1:{port}"), name, flags);
        lab.passes(&format!("--ca rsa.crt --ca ec.crt --cert rsa.crt --key rsa.key https://localhost:{port}"));
    }
}

#[test]
fn names_dates_and_chains_are_checked_unless_insecure() {
    let lab = Lab::start();
    lab.self_signed("ca", P256);
    lab.issue("middle", P256, "ca", "basicConstraints=CA:TRUE");
    lab.issue("app", P256, "middle", "subjectAltName=DNS:app.example");
    lab.issue("old", P256, "ca", "");
    lab.serve("127.0.0.1:1", "app", "-cert_chain middle.crt");
    lab.fails("--ca ca.crt https://localhost:1", "is not for 'localhost'");
    lab.passes("--ca ca.crt --server-name app.example https://localhost:1");
    lab.passes("--ca app.crt --server-name app.example https://localhost:1");
    lab.fails("--ca app.crt --server-name app https://localhost:1", "is not for 'app'");
    lab.passes("--insecure https://localhost:1");

    // Only a common name, in the certificate that the server picks by the name that is asked for.
    lab.serve("127.0.0.1:2", "old", "-servername ca -cert2 ca.crt -key2 ca.key");
    lab.passes("--ca ca.crt --server-name ca https://localhost:2");
    lab.passes("--insecure https://localhost:2");
    lab.serve("127.0.0.1:3", "ca", "");
    lab.fails("--ca ca.crt https://localhost:3", "is not for 'localhost'");

    lab.self_signed("localhost", P256);
    lab.openssl("x509 -in localhost.crt -signkey localhost.key -days 0 -out localhost.crt");
    lab.serve("127.0.0.1:4", "localhost", "");
    wait_until("its one second is over", || !lab.probe("--ca localhost.crt https://localhost:4").works());
    lab.fails("--ca localhost.crt https://localhost:4", "has expired");
}

#[test]
fn files_are_read_as_people_save_them() {
    let lab = Lab::start();
    lab.self_signed("localhost", P256);
    lab.serve("127.0.0.1:443", "localhost", "-Verify 1");
    for key in ["rsa:2048", P256] {
        lab.self_signed("client", key);
        lab.openssl("pkey -in client.key -traditional -out old.key");
        lab.openssl("pkey -in client.key -outform DER -out der.key");
        lab.write("both", format!("\u{feff}{}{}", lab.read("old.key"), lab.read("client.crt")).replace('\n', "\r\n"));
        for identity in ["client.crt --key old.key", "client.crt --key der.key", "both"] {
            lab.passes(&format!("--ca localhost.crt --cert {identity} https://localhost"));
        }
    }
    lab.openssl("pkey -in client.key -aes128 -passout pass:word -out locked.key");
    for (flags, cause) in [
        ("-k --cert client.crt --key locked.key", "'locked.key' is encrypted"),
        ("-k --cert client.crt", "'client.crt' holds no usable private key"),
        ("-k --cert client.crt --key localhost.key", "--key belongs to --cert"),
        ("--ca client.key", "'client.key' holds a private key"),
        ("--ca missing", "cannot read 'missing': No such file"),
        ("--ca /dev/zero", "File too large"),
    ] {
        lab.fails(&format!("{flags} https://localhost"), cause);
    }

    let mut probe = lab.probe("--cert both https://localhost");
    assert!(!probe.works());
    probe.env("SSL_CERT_FILE", "localhost.crt").succeed();
    lab.probe("--cert both --ca localhost.crt https://localhost").env("SSL_CERT_FILE", "missing").succeed();
}

/// Harbor's registry and registryctl have one health check each, whether or not TLS is turned on.
#[test]
fn harbor_s_checks_pass_against_the_registry_with_and_without_tls() {
    let registry = "-k http://localhost:5000/ https://localhost:5443/";
    let control = "--ca ca.crt --server-name registryctl --cert tls.crt --key tls.key \
        http://localhost:8080/api/health https://localhost:8443/api/health";
    for with_tls in [false, true] {
        let lab = Lab::start();
        lab.fails(registry, "http://localhost:5000: Connection refused; https://localhost:5443: Connection refused");
        let mut listeners = [json!({ "addr": ":5000" }), json!({ "addr": ":8080", "prefix": "/api/health/" })];
        if with_tls {
            lab.self_signed("ca", "rsa:4096");
            lab.issue("tls", "rsa:4096", "ca", "subjectAltName=DNS:registryctl");
            for (listener, address) in listeners.iter_mut().zip([":5443", ":8443"]) {
                listener["addr"] = address.into();
                listener["tls"] = json!({ "certificate": "tls.crt", "key": "tls.key" });
            }
            listeners[1]["tls"]["clientcas"] = json!(["ca.crt"]);
        }
        for (listener, file) in listeners.iter().zip(["registry.yml", "control.yml"]) {
            lab.write(file, json!({ "version": "0.1", "storage": { "inmemory": {} }, "http": listener }).to_string());
            lab.sandbox.spawn("registry", lab.command("docker-registry", "docker-registry", "serve").arg(file));
        }
        lab.passes(&format!("--wait {registry}"));
        // The registry stands in for registryctl, and answers only below its prefix.
        lab.passes(&format!("--wait {}", control.replace("/api/health", "/api/health/v2/")));
        if with_tls {
            lab.fails("-k https://localhost:8443/api/health", "wants a client certificate");
            lab.fails("-k https://localhost:5443/missing", "status 404");
        } else {
            lab.fails("-k https://localhost:5000", "is not TLS");
        }
    }
}
