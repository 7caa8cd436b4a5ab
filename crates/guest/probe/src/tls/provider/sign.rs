//! Signing the handshake with a client's key.

use crate::system::Random;
use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::pkcs8::DecodePrivateKey;
use rsa::signature::Signer as _;
use rsa::{Pkcs1v15Sign, Pss};
use rustls::SignatureScheme::{self, *};
use rustls::sign::{Signer, SigningKey};
use rustls::{Error, SignatureAlgorithm};
use sha2::{Digest, Sha256};

type Sign = dyn Fn(SignatureScheme, &[u8]) -> Option<Vec<u8>> + Send + Sync;

#[derive(Clone)]
struct Key {
    algorithm: SignatureAlgorithm,
    /// The preferred one comes first.
    schemes: &'static [SignatureScheme],
    sign: Arc<Sign>,
}

macro_rules! ecdsa {
    ($curve:ident, $scheme:ident, $der:ident) => {
        $curve::SecretKey::from_der($der).ok().map(|secret| {
            let key = $curve::ecdsa::SigningKey::from(secret);
            let sign = move |_, message: &[u8]| {
                let signature: $curve::ecdsa::Signature = key.try_sign(message).ok()?;
                Some(signature.to_der().as_bytes().to_vec())
            };
            Key { algorithm: SignatureAlgorithm::ECDSA, schemes: &[$scheme], sign: Arc::new(sign) }
        })
    };
}

/// Reads PKCS#8, PKCS#1 or SEC1.
pub fn signing_key(der: &[u8]) -> Option<Arc<dyn SigningKey>> {
    let key = rsa_key(der)
        .or_else(|| ecdsa!(p256, ECDSA_NISTP256_SHA256, der))
        .or_else(|| ecdsa!(p384, ECDSA_NISTP384_SHA384, der))
        .or_else(|| ecdsa!(p521, ECDSA_NISTP521_SHA512, der))
        .or_else(|| ed25519_key(der))?;
    Some(Arc::new(key))
}

fn rsa_key(der: &[u8]) -> Option<Key> {
    let key = rsa::PrivateKey::from_pkcs8_der(der).ok().or_else(|| rsa::PrivateKey::from_pkcs1_der(der).ok())?;
    let sign = move |scheme, message: &[u8]| {
        let digest = Sha256::digest(message);
        match scheme {
            RSA_PSS_SHA256 => key.sign_with_rng(&mut Random, Pss::<Sha256>::new(), &digest).ok(),
            _ => key.sign_with_rng(&mut Random, Pkcs1v15Sign::new::<Sha256>(), &digest).ok(),
        }
    };
    Some(Key { algorithm: SignatureAlgorithm::RSA, schemes: &[RSA_PSS_SHA256, RSA_PKCS1_SHA256], sign: Arc::new(sign) })
}

fn ed25519_key(der: &[u8]) -> Option<Key> {
    let key = ed25519_dalek::SigningKey::from_pkcs8_der(der).ok()?;
    let sign = move |_, message: &[u8]| Some(key.sign(message).to_bytes().to_vec());
    Some(Key { algorithm: SignatureAlgorithm::ED25519, schemes: &[ED25519], sign: Arc::new(sign) })
}

impl SigningKey for Key {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        let chosen = self.schemes.iter().position(|scheme| offered.contains(scheme))?;
        Some(Box::new(Self { schemes: &self.schemes[chosen..], ..self.clone() }))
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        self.algorithm
    }
}

impl Signer for Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        (self.sign)(self.scheme(), message).ok_or_else(|| Error::General("cannot sign with the client's key".into()))
    }

    fn scheme(&self) -> SignatureScheme {
        self.schemes[0]
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Key")
    }
}
