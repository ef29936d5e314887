//! Verifier keys (c2sp.org/signed-note).

use std::{fmt, str::FromStr};

use ed25519_dalek::VerifyingKey;
use ml_dsa::{EncodedVerifyingKey, MlDsa44};
use sha2::{Digest as _, Sha256};

use crate::{
    FormatError,
    text::{base64, from_base64, require},
};

/// The signature types that are read here, by their identifier bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Ed25519, for a log.
    Note = 0x01,
    /// Ed25519, for a witness.
    Cosignature = 0x04,
    /// ML-DSA-44, for either.
    MlDsa = 0x06,
}

/// The named public key of a log or a witness, written `name+hex(id)+base64(type ‖ public key)`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Key {
    name: String,
    pub(crate) id: u32,
    pub(crate) kind: Kind,
    public: Vec<u8>,
}

impl Key {
    /// The key of the log whose origin is `origin`.
    pub fn of_log(origin: &str, public: VerifyingKey) -> Result<Self, FormatError> {
        Self::new(origin, Kind::Note, public.as_bytes())
    }

    /// `id = SHA-256(name ‖ 0x0A ‖ type ‖ public key)[:4]`
    pub(crate) fn new(name: &str, kind: Kind, public: &[u8]) -> Result<Self, FormatError> {
        Self::check_name(name)?;
        let hash = Sha256::digest([name.as_bytes(), &[b'\n', kind as u8], public].concat());
        let id = u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]);
        Ok(Self { name: name.into(), id, kind, public: public.into() })
    }

    /// Whether `name` may name a key, and so be a log's origin.
    pub fn check_name(name: &str) -> Result<(), FormatError> {
        let is_forbidden = |c: char| c.is_whitespace() || c.is_ascii_control() || c == '+';
        require(
            !name.is_empty() && !name.contains(is_forbidden),
            "a key's name must not be empty, nor hold a space, a control character or a plus sign",
        )
    }

    /// Its name. A log's is its origin.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The bytes of the public key: 32 for Ed25519, and 1,312 for ML-DSA-44.
    pub fn public(&self) -> &[u8] {
        &self.public
    }

    /// Whether this key signed `message`.
    pub(crate) fn signed(&self, message: &[u8], signature: &[u8]) -> bool {
        let verified = match self.kind {
            Kind::Note | Kind::Cosignature => verify_ed25519(&self.public, message, signature),
            Kind::MlDsa => verify_ml_dsa(&self.public, message, signature),
        };
        verified == Some(true)
    }
}

/// Strict Ed25519, which rules out keys of small order.
fn verify_ed25519(public: &[u8], message: &[u8], signature: &[u8]) -> Option<bool> {
    let signature = ed25519_dalek::Signature::from_slice(signature).ok()?;
    Some(VerifyingKey::try_from(public).ok()?.verify_strict(message, &signature).is_ok())
}

/// ML-DSA-44 with an empty context (FIPS 204, algorithm 3).
fn verify_ml_dsa(public: &[u8], message: &[u8], signature: &[u8]) -> Option<bool> {
    let key = ml_dsa::VerifyingKey::<MlDsa44>::decode(public.try_into().ok()?);
    Some(key.verify_with_context(message, b"", &signature.try_into().ok()?))
}

impl FromStr for Key {
    type Err = FormatError;

    fn from_str(text: &str) -> Result<Self, FormatError> {
        const MALFORMED: FormatError = FormatError("not a verifier key, which is NAME+ID+BASE64");
        let (name, rest) = text.split_once('+').ok_or(MALFORMED)?;
        let (id, material) = rest.split_once('+').ok_or(MALFORMED)?;
        let material = from_base64(material).ok_or(MALFORMED)?;
        let (kind, public) = match material.split_first().ok_or(MALFORMED)? {
            (0x01, public) => (Kind::Note, public),
            (0x04, public) => (Kind::Cosignature, public),
            (0x06, public) => (Kind::MlDsa, public),
            _ => return Err(FormatError("the key is neither Ed25519 nor ML-DSA-44")),
        };
        let is_a_key = match kind {
            Kind::Note | Kind::Cosignature => VerifyingKey::try_from(public).is_ok(),
            Kind::MlDsa => public.len() == size_of::<EncodedVerifyingKey<MlDsa44>>(),
        };
        require(is_a_key, MALFORMED.0)?;
        let key = Self::new(name, kind, public)?;
        require(
            id.eq_ignore_ascii_case(&format!("{:08x}", key.id)),
            "the key's id does not match its name and bytes; copy the key again, whole",
        )?;
        Ok(key)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let material = [&[self.kind as u8][..], &self.public].concat();
        write!(f, "{}+{:08x}+{}", self.name, self.id, base64(material))
    }
}

merkle::encoding::serde_as_text!(Key);
