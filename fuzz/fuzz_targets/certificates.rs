//! PEM, DER and PKCS#7. Each certificate survives being saved as PEM, and its expiry is a time that sorts.
#![no_main]

use libfuzzer_sys::fuzz_target;

fuzz_target!(|input: &[u8]| {
    let Ok(certificates) = scratchkit_certs::read(input) else { return };
    assert!(!certificates.is_empty());
    for certificate in &certificates {
        assert!(scratchkit_fuzz::contains(certificate.der(), certificate.subject()));
        let shape = certificate
            .expires()
            .iter()
            .map(|c| if c.is_ascii_digit() { '0' } else { char::from(*c) })
            .collect::<String>();
        assert_eq!(shape, "0000-00-00T00:00:00Z");
    }
    let bundle: Vec<u8> = certificates.iter().flat_map(|certificate| certificate.pem()).collect();
    assert_eq!(scratchkit_certs::read(&bundle), Ok(certificates));
});
