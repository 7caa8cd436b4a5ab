//! Whether to believe the server. webpki decides; this adds self-signed certificates, and reasons in plain words.

use super::provider::ALGORITHMS;
use crate::target::spelled;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, Error, SignatureScheme};
use scratchkit_certs::Certificate;
use webpki::{EndEntityCert, KeyUsage};

#[derive(Debug)]
pub enum Verifier {
    Trusting(Vec<Certificate>),
    /// Does not even parse the certificate, so that it works with those that webpki cannot read.
    Insecure,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Self::Trusting(roots) = self {
            verify(roots, leaf, intermediates, name, now)
                .map_err(|error| Error::General(format!("the server's certificate {}", explain(error, name))))?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match self {
            Self::Trusting(_) => verify_tls12_signature(message, leaf, signature, &ALGORITHMS),
            Self::Insecure => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match self {
            Self::Trusting(_) => verify_tls13_signature(message, leaf, signature, &ALGORITHMS),
            Self::Insecure => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        ALGORITHMS.supported_schemes()
    }
}

fn verify(
    roots: &[Certificate],
    leaf: &CertificateDer<'_>,
    intermediates: &[CertificateDer<'_>],
    name: &ServerName<'_>,
    now: UnixTime,
) -> Result<(), webpki::Error> {
    let parsed = EndEntityCert::try_from(leaf)?;
    let encoded: Vec<CertificateDer<'_>> = roots.iter().map(|root| root.der().into()).collect();
    // One odd root in a bundle must not spoil the others.
    let anchors: Vec<_> = encoded.iter().filter_map(|root| webpki::anchor_from_trusted_cert(root).ok()).collect();
    let pinned = roots.iter().find(|root| root.der() == leaf.as_ref());

    match parsed.verify_for_usage(ALGORITHMS.all, &anchors, intermediates, now, KeyUsage::server_auth(), None, None) {
        // The user trusts this very certificate. webpki has checked its dates before it gives either error.
        Err(webpki::Error::CaUsedAsEndEntity | webpki::Error::UnknownIssuer) if pinned.is_some() => {}
        outcome => drop(outcome?),
    }
    match parsed.verify_is_valid_for_subject_name(name) {
        // `openssl req -x509` writes only a common name unless told otherwise.
        Err(webpki::Error::CertNotValidForName(names))
            if names.presented.is_empty()
                && pinned.is_some_and(|root| root.subject().eq_ignore_ascii_case(spelled(name).as_bytes())) =>
        {
            Ok(())
        }
        outcome => outcome,
    }
}

fn explain(error: webpki::Error, name: &ServerName<'_>) -> String {
    use webpki::Error::*;
    match error {
        UnknownIssuer | CaUsedAsEndEntity | InvalidSignatureForPublicKey => {
            "is not trusted; name its CA with --ca".into()
        }
        CertExpired { .. } => "has expired".into(),
        CertNotValidYet { .. } => "is not valid yet; check the clock".into(),
        CertNotValidForName(_) => {
            format!("is not for '{}'; give one of its subjectAltNames as --server-name", spelled(name))
        }
        UnsupportedCertVersion => "is not X.509 version 3; issue it with a subjectAltName".into(),
        RequiredEkuNotFoundContext(_) => "is not meant for servers; issue it with the usage serverAuth".into(),
        other => format!("is refused: {other}"),
    }
}
