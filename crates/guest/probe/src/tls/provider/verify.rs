//! Checking the signatures of certificates and handshakes.

use alloc::vec::Vec;
use p256::ecdsa::signature::hazmat::PrehashVerifier;
use rsa::pkcs1::DecodeRsaPublicKey;
use rsa::traits::{PublicKeyParts, SignatureScheme as Padding};
use rsa::{Pkcs1v15Sign, Pss};
use rustls::SignatureScheme as Scheme;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id};
use sha2::{Digest, Sha256, Sha384, Sha512};

const MIN_RSA_BITS: u32 = 2048;

type Verify = fn(key: &[u8], message: &[u8], signature: &[u8]) -> Option<()>;

#[derive(Debug)]
struct Algorithm {
    key: AlgorithmIdentifier,
    signature: AlgorithmIdentifier,
    verify: Verify,
}

impl SignatureVerificationAlgorithm for Algorithm {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        (self.verify)(key, message, signature).ok_or(InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.key
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.signature
    }
}

macro_rules! ecdsa {
    ($curve:ident, $key:ident, $hash:ident, $signature:ident) => {
        &Algorithm {
            key: alg_id::$key,
            signature: alg_id::$signature,
            verify: |key, message, signature| {
                let signature = $curve::ecdsa::Signature::from_der(signature).ok()?;
                let key = $curve::ecdsa::VerifyingKey::from_sec1_bytes(key).ok()?;
                key.verify_prehash(&digest::<$hash>(message), &signature).ok()
            },
        }
    };
}

macro_rules! rsa {
    ($padding:expr, $hash:ident, $signature:ident) => {
        &Algorithm {
            key: alg_id::RSA_ENCRYPTION,
            signature: alg_id::$signature,
            verify: |key, message, signature| verify_rsa($padding, key, &digest::<$hash>(message), signature),
        }
    };
}

fn digest<D: Digest>(message: &[u8]) -> Vec<u8> {
    D::digest(message).to_vec()
}

fn verify_rsa(padding: impl Padding, key: &[u8], digest: &[u8], signature: &[u8]) -> Option<()> {
    let key = rsa::PublicKey::from_pkcs1_der(key).ok().filter(|key| key.n().bit_width() >= MIN_RSA_BITS)?;
    key.verify(padding, digest, signature).ok()
}

type Entry = &'static dyn SignatureVerificationAlgorithm;

static P256_SHA256: Entry = ecdsa!(p256, ECDSA_P256, Sha256, ECDSA_SHA256);
static P256_SHA384: Entry = ecdsa!(p256, ECDSA_P256, Sha384, ECDSA_SHA384);
static P256_SHA512: Entry = ecdsa!(p256, ECDSA_P256, Sha512, ECDSA_SHA512);
static P384_SHA256: Entry = ecdsa!(p384, ECDSA_P384, Sha256, ECDSA_SHA256);
static P384_SHA384: Entry = ecdsa!(p384, ECDSA_P384, Sha384, ECDSA_SHA384);
static P384_SHA512: Entry = ecdsa!(p384, ECDSA_P384, Sha512, ECDSA_SHA512);
static P521_SHA256: Entry = ecdsa!(p521, ECDSA_P521, Sha256, ECDSA_SHA256);
static P521_SHA384: Entry = ecdsa!(p521, ECDSA_P521, Sha384, ECDSA_SHA384);
static P521_SHA512: Entry = ecdsa!(p521, ECDSA_P521, Sha512, ECDSA_SHA512);
static PSS_SHA256: Entry = rsa!(Pss::<Sha256>::new(), Sha256, RSA_PSS_SHA256);
static PSS_SHA384: Entry = rsa!(Pss::<Sha384>::new(), Sha384, RSA_PSS_SHA384);
static PSS_SHA512: Entry = rsa!(Pss::<Sha512>::new(), Sha512, RSA_PSS_SHA512);
static PKCS1_SHA256: Entry = rsa!(Pkcs1v15Sign::new::<Sha256>(), Sha256, RSA_PKCS1_SHA256);
static PKCS1_SHA384: Entry = rsa!(Pkcs1v15Sign::new::<Sha384>(), Sha384, RSA_PKCS1_SHA384);
static PKCS1_SHA512: Entry = rsa!(Pkcs1v15Sign::new::<Sha512>(), Sha512, RSA_PKCS1_SHA512);
static ED25519: Entry = &Algorithm {
    key: alg_id::ED25519,
    signature: alg_id::ED25519,
    verify: |key, message, signature| {
        let key = ed25519_dalek::VerifyingKey::try_from(key).ok()?;
        key.verify_strict(message, &signature.try_into().ok()?).ok()
    },
};

pub static ALGORITHMS: WebPkiSupportedAlgorithms = WebPkiSupportedAlgorithms {
    all: &[
        P256_SHA256,
        P256_SHA384,
        P256_SHA512,
        P384_SHA256,
        P384_SHA384,
        P384_SHA512,
        P521_SHA256,
        P521_SHA384,
        P521_SHA512,
        PSS_SHA256,
        PSS_SHA384,
        PSS_SHA512,
        PKCS1_SHA256,
        PKCS1_SHA384,
        PKCS1_SHA512,
        ED25519,
    ],
    // TLS 1.3 uses only the first of each list. In TLS 1.2, a scheme does not fix the curve.
    mapping: &[
        (Scheme::ECDSA_NISTP256_SHA256, &[P256_SHA256, P384_SHA256, P521_SHA256]),
        (Scheme::ECDSA_NISTP384_SHA384, &[P384_SHA384, P256_SHA384, P521_SHA384]),
        (Scheme::ECDSA_NISTP521_SHA512, &[P521_SHA512, P256_SHA512, P384_SHA512]),
        (Scheme::ED25519, &[ED25519]),
        (Scheme::RSA_PSS_SHA256, &[PSS_SHA256]),
        (Scheme::RSA_PSS_SHA384, &[PSS_SHA384]),
        (Scheme::RSA_PSS_SHA512, &[PSS_SHA512]),
        (Scheme::RSA_PKCS1_SHA256, &[PKCS1_SHA256]),
        (Scheme::RSA_PKCS1_SHA384, &[PKCS1_SHA384]),
        (Scheme::RSA_PKCS1_SHA512, &[PKCS1_SHA512]),
    ],
};
