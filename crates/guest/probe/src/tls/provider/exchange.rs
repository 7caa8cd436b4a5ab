//! Ephemeral Diffie-Hellman.

use crate::system::Random;
use alloc::boxed::Box;
use alloc::vec::Vec;
use p256::elliptic_curve::Generate;
use p256::elliptic_curve::sec1::ToSec1Point;
use rustls::crypto::{ActiveKeyExchange, SharedSecret, SupportedKxGroup};
use rustls::{Error, NamedGroup, PeerMisbehaved};

/// Takes the peer's share.
type Agree = Box<dyn FnOnce(&[u8]) -> Option<SharedSecret> + Send + Sync>;

macro_rules! nist {
    ($curve:ident) => {
        || {
            let secret = $curve::ecdh::EphemeralSecret::generate_from_rng(&mut Random);
            let share = secret.public_key().to_sec1_point(false).as_bytes().to_vec();
            let agree = move |peer: &[u8]| {
                // TLS allows only uncompressed points, which start with 4.
                let peer = $curve::PublicKey::from_sec1_bytes(peer).ok().filter(|_| peer[0] == 4)?;
                Some(secret.diffie_hellman(&peer).raw_secret_bytes().as_slice().into())
            };
            (share, Box::new(agree))
        }
    };
}

pub static GROUPS: &[&dyn SupportedKxGroup] = &[
    &Group(NamedGroup::X25519, x25519),
    &Group(NamedGroup::secp256r1, nist!(p256)),
    &Group(NamedGroup::secp384r1, nist!(p384)),
    &Group(NamedGroup::secp521r1, nist!(p521)),
];

fn x25519() -> (Vec<u8>, Agree) {
    let secret = x25519_dalek::EphemeralSecret::random_from_rng(&mut Random);
    let share = x25519_dalek::PublicKey::from(&secret).as_bytes().to_vec();
    let agree = move |peer: &[u8]| {
        let shared = secret.diffie_hellman(&<[u8; 32]>::try_from(peer).ok()?.into());
        shared.was_contributory().then(|| shared.as_bytes().as_slice().into())
    };
    (share, Box::new(agree))
}

#[derive(Debug)]
struct Group(NamedGroup, fn() -> (Vec<u8>, Agree));

impl SupportedKxGroup for Group {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        let (share, agree) = self.1();
        Ok(Box::new(Exchange { group: self.0, share, agree }))
    }

    fn name(&self) -> NamedGroup {
        self.0
    }
}

struct Exchange {
    group: NamedGroup,
    share: Vec<u8>,
    agree: Agree,
}

impl ActiveKeyExchange for Exchange {
    fn complete(self: Box<Self>, peer: &[u8]) -> Result<SharedSecret, Error> {
        (self.agree)(peer).ok_or(PeerMisbehaved::InvalidKeyShare.into())
    }

    fn pub_key(&self) -> &[u8] {
        &self.share
    }

    fn group(&self) -> NamedGroup {
        self.group
    }
}
