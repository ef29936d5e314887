//! The encryption of erasable values.
//!
//! ```text
//! derive(key, purpose, data) = HMAC-SHA-256(key, purpose ‖ 0x00 ‖ data)
//! seal(key, place, value)    = nonce ‖ ChaCha20-Poly1305(derive(key, "seal", ""), nonce, value, aad: place)
//! ```
//!
//! Keys are 32 random bytes, and nonces 12. The place keeps a value from being moved to another row.

use encoding::Digest;
use ring::{
    aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey},
    hmac,
};
use zeroize::Zeroizing;

use crate::{Error, Result, random};

/// A master key, or an episode's.
#[derive(Clone)]
pub(super) struct Key {
    secret: Zeroizing<[u8; 32]>,
    for_sealing: Zeroizing<[u8; 32]>,
}

fn derive(secret: &[u8; 32], purpose: &str, data: &[u8]) -> [u8; 32] {
    let mut context = hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA256, secret));
    for part in [purpose.as_bytes(), &[0], data] {
        context.update(part);
    }
    let tag = context.sign();
    std::array::from_fn(|index| tag.as_ref()[index])
}

impl Key {
    pub(super) fn new(secret: [u8; 32]) -> Self {
        Self { for_sealing: derive(&secret, "seal", b"").into(), secret: secret.into() }
    }

    pub(super) fn random() -> Result<Self> {
        random::bytes().map(Self::new)
    }

    pub(super) fn expose(&self) -> &[u8; 32] {
        &self.secret
    }

    pub(super) fn derive(&self, purpose: &str, data: &[u8]) -> Digest {
        Digest(derive(&self.secret, purpose, data))
    }

    fn cipher(&self) -> Option<LessSafeKey> {
        UnboundKey::new(&CHACHA20_POLY1305, &*self.for_sealing).ok().map(LessSafeKey::new)
    }

    pub(super) fn seal(&self, place: &[u8], value: &[u8]) -> Result<Vec<u8>> {
        let nonce: [u8; NONCE_LEN] = random::bytes()?;
        let mut sealed = Vec::with_capacity(NONCE_LEN + value.len() + CHACHA20_POLY1305.tag_len());
        sealed.extend_from_slice(&nonce);
        sealed.extend_from_slice(value);
        let nonce = Nonce::assume_unique_for_key(nonce);
        let body = &mut sealed[NONCE_LEN..];
        let encrypt = |cipher: LessSafeKey| {
            cipher.seal_in_place_separate_tag(nonce, Aad::from(place), body).ok()
        };
        let tag = self.cipher().and_then(encrypt).ok_or(Error::TooLongToRetain)?;
        sealed.extend_from_slice(tag.as_ref());
        Ok(sealed)
    }

    pub(super) fn open(&self, place: &[u8], sealed: &[u8]) -> Result<Vec<u8>> {
        let decrypt = || {
            let (nonce, body) = sealed.split_first_chunk()?;
            let nonce = Nonce::assume_unique_for_key(*nonce);
            let mut value = body.to_vec();
            let length =
                self.cipher()?.open_in_place(nonce, Aad::from(place), &mut value).ok()?.len();
            value.truncate(length);
            Some(value)
        };
        decrypt().ok_or_else(|| Error::Damaged("an encrypted value was changed or moved".into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_opens_only_unchanged_under_its_key_in_its_place() {
        let key = Key::new([1; 32]);
        let other = Key::new([2; 32]);
        let sealed = key.seal(b"here", b"value").unwrap();
        assert_eq!(key.open(b"here", &sealed).unwrap(), b"value");
        assert_ne!(key.seal(b"here", b"value").unwrap(), sealed);
        assert!(other.open(b"here", &sealed).is_err() && key.open(b"there", &sealed).is_err());
        for index in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[index] ^= 1;
            assert!(key.open(b"here", &changed).is_err());
            assert!(key.open(b"here", &sealed[..index]).is_err());
        }
    }

    /// Sealed by Python's `cryptography`, from the formulas above.
    #[test]
    fn a_value_sealed_by_another_implementation_opens() {
        let sealed = "000102030405060708090a0b3530f0dc587fe8edf5fa483b87970f176d32e825";
        let sealed: Digest = sealed.parse().unwrap();
        assert_eq!(Key::new([1; 32]).open(b"here", &sealed.0).unwrap(), b"four");
    }
}
