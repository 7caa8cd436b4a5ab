//! Connects RustCrypto's algorithms to rustls. The providers that rustls ships need a C compiler and a C library.

mod exchange;
mod hashes;
mod records;
mod sign;
mod verify;

pub use sign::signing_key;
pub use verify::ALGORITHMS;

use crate::system::Random;
use aes_gcm::{Aes128Gcm, Aes256Gcm};
use alloc::sync::Arc;
use hashes::{SHA256, SHA384};
use records::Gcm;
use rustls::CipherSuite::*;
use rustls::SignatureScheme::{self, *};
use rustls::crypto::tls12::PrfUsingHmac;
use rustls::crypto::tls13::HkdfUsingHmac;
use rustls::crypto::{
    CipherSuiteCommon, CryptoProvider, GetRandomFailed, KeyExchangeAlgorithm, KeyProvider, SecureRandom,
};
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::SigningKey;
use rustls::{Error, SupportedCipherSuite, Tls12CipherSuite, Tls13CipherSuite};

pub fn provider() -> CryptoProvider {
    CryptoProvider {
        cipher_suites: SUITES.into(),
        kx_groups: exchange::GROUPS.into(),
        signature_verification_algorithms: ALGORITHMS,
        secure_random: &Services,
        key_provider: &Services,
    }
}

const ELLIPTIC: &[SignatureScheme] = &[ED25519, ECDSA_NISTP256_SHA256, ECDSA_NISTP384_SHA384, ECDSA_NISTP521_SHA512];
const RSA: &[SignatureScheme] =
    &[RSA_PSS_SHA256, RSA_PSS_SHA384, RSA_PSS_SHA512, RSA_PKCS1_SHA256, RSA_PKCS1_SHA384, RSA_PKCS1_SHA512];

/// Records per AES-GCM key, as in rustls's own providers.
const RECORD_LIMIT: u64 = 1 << 24;

macro_rules! suite {
    ($name:ident, $cipher:ty, $hash:ident) => {
        SupportedCipherSuite::Tls13(&Tls13CipherSuite {
            common: CipherSuiteCommon { suite: $name, hash_provider: &$hash, confidentiality_limit: RECORD_LIMIT },
            hkdf_provider: &HkdfUsingHmac(&$hash),
            aead_alg: &Gcm::<$cipher>::ALGORITHM,
            quic: None,
        })
    };
    ($name:ident, $cipher:ty, $hash:ident, $signatures:ident) => {
        SupportedCipherSuite::Tls12(&Tls12CipherSuite {
            common: CipherSuiteCommon { suite: $name, hash_provider: &$hash, confidentiality_limit: RECORD_LIMIT },
            prf_provider: &PrfUsingHmac(&$hash),
            kx: KeyExchangeAlgorithm::ECDHE,
            sign: $signatures,
            aead_alg: &Gcm::<$cipher>::ALGORITHM,
        })
    };
}

static SUITES: &[SupportedCipherSuite] = &[
    suite!(TLS13_AES_128_GCM_SHA256, Aes128Gcm, SHA256),
    suite!(TLS13_AES_256_GCM_SHA384, Aes256Gcm, SHA384),
    suite!(TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, Aes128Gcm, SHA256, ELLIPTIC),
    suite!(TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, Aes256Gcm, SHA384, ELLIPTIC),
    suite!(TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, Aes128Gcm, SHA256, RSA),
    suite!(TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, Aes256Gcm, SHA384, RSA),
];

#[derive(Debug)]
struct Services;

impl SecureRandom for Services {
    fn fill(&self, bytes: &mut [u8]) -> Result<(), GetRandomFailed> {
        Random::fill(bytes);
        Ok(())
    }
}

impl KeyProvider for Services {
    fn load_private_key(&self, key: PrivateKeyDer<'static>) -> Result<Arc<dyn SigningKey>, Error> {
        signing_key(key.secret_der()).ok_or_else(|| Error::General("unusable private key".into()))
    }
}
