//! Where AES-GCM's nonce and tag sit in a record: RFC 8446, 5.2 for TLS 1.3, and RFC 5288 for TLS 1.2.

use aes_gcm::aead::consts::{U12, U16};
use aes_gcm::{AeadInOut, KeyInit};
use alloc::boxed::Box;
use core::marker::PhantomData;
use rustls::crypto::cipher::{
    AeadKey, InboundOpaqueMessage, InboundPlainMessage, Iv, KeyBlockShape, MessageDecrypter, MessageEncrypter, Nonce,
    OutboundOpaqueMessage, OutboundPlainMessage, PrefixedPayload, Tls12AeadAlgorithm, Tls13AeadAlgorithm,
    UnsupportedOperationError, make_tls12_aad, make_tls13_aad,
};
use rustls::{ConnectionTrafficSecrets, ContentType, Error, ProtocolVersion};

const TAG: usize = 16;
/// A TLS 1.2 nonce is a salt from the handshake, and a part that each record carries.
const SALT: usize = 4;
const EXPLICIT: usize = 8;
const MAX_PLAINTEXT: usize = 16 << 10;

pub trait Cipher: AeadInOut<NonceSize = U12, TagSize = U16> + KeyInit + Send + Sync + 'static {}
impl Cipher for aes_gcm::Aes128Gcm {}
impl Cipher for aes_gcm::Aes256Gcm {}

pub struct Gcm<C>(PhantomData<C>);

impl<C> Gcm<C> {
    pub const ALGORITHM: Self = Self(PhantomData);
}

impl<C: Cipher> Tls13AeadAlgorithm for Gcm<C> {
    fn encrypter(&self, key: AeadKey, iv: Iv) -> Box<dyn MessageEncrypter> {
        Box::new(Tls13(Keys::<C>::new(&key, iv)))
    }

    fn decrypter(&self, key: AeadKey, iv: Iv) -> Box<dyn MessageDecrypter> {
        Box::new(Tls13(Keys::<C>::new(&key, iv)))
    }

    fn key_len(&self) -> usize {
        C::key_size()
    }

    fn extract_keys(&self, _: AeadKey, _: Iv) -> Result<ConnectionTrafficSecrets, UnsupportedOperationError> {
        Err(UnsupportedOperationError)
    }
}

impl<C: Cipher> Tls12AeadAlgorithm for Gcm<C> {
    fn encrypter(&self, key: AeadKey, salt: &[u8], explicit: &[u8]) -> Box<dyn MessageEncrypter> {
        Box::new(Tls12(Keys::<C>::new(&key, Iv::copy(&[salt, explicit].concat()))))
    }

    fn decrypter(&self, key: AeadKey, salt: &[u8]) -> Box<dyn MessageDecrypter> {
        Box::new(Tls12(Keys::<C>::new(&key, Iv::copy(&[salt, &[0; EXPLICIT]].concat()))))
    }

    fn key_block_shape(&self) -> KeyBlockShape {
        KeyBlockShape { enc_key_len: C::key_size(), fixed_iv_len: SALT, explicit_nonce_len: EXPLICIT }
    }

    fn extract_keys(
        &self,
        _: AeadKey,
        _: &[u8],
        _: &[u8],
    ) -> Result<ConnectionTrafficSecrets, UnsupportedOperationError> {
        Err(UnsupportedOperationError)
    }
}

struct Keys<C> {
    cipher: C,
    iv: Iv,
}

impl<C: Cipher> Keys<C> {
    fn new(key: &AeadKey, iv: Iv) -> Self {
        Self { cipher: C::new_from_slice(key.as_ref()).expect("rustls derives the length that we gave it"), iv }
    }

    /// Encrypts `payload` from `start` on, and appends the tag.
    fn seal(&self, sequence: u64, aad: &[u8], payload: &mut PrefixedPayload, start: usize) -> Result<(), Error> {
        let (nonce, text) = (Nonce::new(&self.iv, sequence).0, &mut payload.as_mut()[start..]);
        let tag = self.cipher.encrypt_inout_detached(&nonce.into(), aad, text.into()).or(Err(Error::EncryptError))?;
        payload.extend_from_slice(&tag);
        Ok(())
    }

    /// Decrypts in place, and returns the length without the tag.
    fn open(&self, sequence: u64, aad: &[u8], sealed: &mut [u8]) -> Result<usize, Error> {
        let (text, tag) = sealed.split_last_chunk_mut::<TAG>().ok_or(Error::DecryptError)?;
        let (nonce, length) = (Nonce::new(&self.iv, sequence).0, text.len());
        let opened = self.cipher.decrypt_inout_detached(&nonce.into(), aad, text.into(), &(*tag).into());
        opened.map(|()| length).or(Err(Error::DecryptError))
    }
}

struct Tls13<C>(Keys<C>);

impl<C: Cipher> MessageEncrypter for Tls13<C> {
    fn encrypt(&mut self, message: OutboundPlainMessage<'_>, sequence: u64) -> Result<OutboundOpaqueMessage, Error> {
        let length = self.encrypted_payload_len(message.payload.len());
        let mut payload = PrefixedPayload::with_capacity(length);
        payload.extend_from_chunks(&message.payload);
        payload.extend_from_slice(&[message.typ.into()]);
        self.0.seal(sequence, &make_tls13_aad(length), &mut payload, 0)?;
        Ok(OutboundOpaqueMessage::new(ContentType::ApplicationData, ProtocolVersion::TLSv1_2, payload))
    }

    fn encrypted_payload_len(&self, length: usize) -> usize {
        length + 1 + TAG
    }
}

impl<C: Cipher> MessageDecrypter for Tls13<C> {
    fn decrypt<'a>(
        &mut self,
        mut record: InboundOpaqueMessage<'a>,
        sequence: u64,
    ) -> Result<InboundPlainMessage<'a>, Error> {
        let length = self.0.open(sequence, &make_tls13_aad(record.payload.len()), &mut record.payload)?;
        record.payload.truncate(length);
        record.into_tls13_unpadded_message()
    }
}

struct Tls12<C>(Keys<C>);

impl<C: Cipher> MessageEncrypter for Tls12<C> {
    fn encrypt(&mut self, message: OutboundPlainMessage<'_>, sequence: u64) -> Result<OutboundOpaqueMessage, Error> {
        let length = message.payload.len();
        let mut payload = PrefixedPayload::with_capacity(self.encrypted_payload_len(length));
        payload.extend_from_slice(&Nonce::new(&self.0.iv, sequence).0[SALT..]);
        payload.extend_from_chunks(&message.payload);
        self.0.seal(
            sequence,
            &make_tls12_aad(sequence, message.typ, message.version, length),
            &mut payload,
            EXPLICIT,
        )?;
        Ok(OutboundOpaqueMessage::new(message.typ, message.version, payload))
    }

    fn encrypted_payload_len(&self, length: usize) -> usize {
        EXPLICIT + length + TAG
    }
}

impl<C: Cipher> MessageDecrypter for Tls12<C> {
    fn decrypt<'a>(
        &mut self,
        mut record: InboundOpaqueMessage<'a>,
        sequence: u64,
    ) -> Result<InboundPlainMessage<'a>, Error> {
        let (explicit, sealed) = record.payload.split_first_chunk_mut::<EXPLICIT>().ok_or(Error::DecryptError)?;
        let aad = make_tls12_aad(sequence, record.typ, record.version, sealed.len().saturating_sub(TAG));
        // Our IV is the salt and zeros, so the sender's part takes the place of the sequence number in the nonce.
        let length = self.0.open(u64::from_be_bytes(*explicit), &aad, sealed)?;
        if length > MAX_PLAINTEXT {
            return Err(Error::PeerSentOversizedRecord);
        }
        record.payload.copy_within(EXPLICIT..EXPLICIT + length, 0);
        record.payload.truncate(length);
        Ok(record.into_plain_message())
    }
}
