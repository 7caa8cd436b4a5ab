use super::*;
use alloc::string::String;
use alloc::{format, vec};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

fn roots() -> Vec<Certificate> {
    webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().map(|der| read(der).unwrap().remove(0)).collect()
}

fn pem_text(certificate: &Certificate) -> String {
    String::from_utf8(certificate.pem()).unwrap()
}

#[test]
fn every_public_root_is_understood() {
    let roots = roots();
    assert!(roots.len() > 100 && roots.iter().all(|root| !root.subject().is_empty() && root.expires().len() == 20));
    let isrg = roots.iter().find(|root| root.subject() == b"ISRG Root X1").unwrap();
    assert_eq!(isrg.expires(), b"2035-06-04T11:04:38Z");
}

#[test]
fn saved_forms_give_the_same_certificates() {
    let two = &roots()[..2];
    let (first, second) = (pem_text(&two[0]), pem_text(&two[1]));
    let clean = format!("{first}{second}");
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(to_bytes).collect();
    let forms: Vec<Vec<u8>> = vec![
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.replace('\n', " ").into(),
        clean.replace('\n', "\\n").into(),
        clean.replace('\n', "\n    ").into(),
        format!("\u{feff}{first}\u{feff}{second}").into(),
        format!("{}{}", first.trim_end(), second.trim_end()).into(),
        format!("0 s:CN = Zürich\n{first}Bag Attributes\n{second}-- \n").into(),
        STANDARD.encode(&clean).into(),
        [two[0].der(), two[1].der()].concat(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for (number, form) in forms.iter().enumerate() {
        assert_eq!(read(form).as_deref(), Ok(two), "form {number}");
    }
    assert_eq!(read(STANDARD.encode(two[0].der()).as_bytes()).as_deref(), Ok(&two[..1]));
}

#[test]
fn each_wrong_file_gets_its_own_refusal() {
    let root = &roots()[0];
    let good = pem_text(root);
    let block = |label: &str| format!("-----BEGIN {label}-----\nAAAA\n-----END {label}-----\n");
    let cases: [(Vec<u8>, Refusal); 9] = [
        (Vec::new(), Refusal::NoCertificate),
        (b"<html>Please log in</html>".into(), Refusal::NoCertificate),
        (format!("{good}{}", block("EC PRIVATE KEY")).into(), Refusal::PrivateKey),
        (STANDARD.encode(block("PRIVATE KEY")).into(), Refusal::PrivateKey),
        (block("CERTIFICATE REQUEST").into(), Refusal::Request),
        (block("CERTIFICATE").into(), Refusal::Damaged),
        (format!("{good}{}", &good[..200]).into(), Refusal::Damaged),
        (format!("{good}{}", &good[200..]).into(), Refusal::Damaged),
        (root.der()[..300].into(), Refusal::Damaged),
    ];
    for (number, (file, refusal)) in cases.iter().enumerate() {
        assert_eq!(read(file), Err(*refusal), "case {number}");
    }
}

#[test]
fn an_expiry_that_is_no_time_is_damage() {
    let root = roots().into_iter().find(|root| root.subject() == b"ISRG Root X1").unwrap();
    let at = root.der().windows(13).position(|bytes| bytes == b"350604110438Z").unwrap();
    for time in [b"35060411043Z8", b"3506\n4110438Z"] {
        let der = [&root.der()[..at], time, &root.der()[at + 13..]].concat();
        assert_eq!(read(&der), Err(Refusal::Damaged));
    }
}
