//! Verifier keys (c2sp.org/signed-note).

use std::{fmt, str::FromStr};

use ed25519_dalek::VerifyingKey;
use sha2::{Digest as _, Sha256};

use crate::{
    FormatError,
    text::{base64, from_base64, require},
};

/// The signature types that are read here, by their identifier bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Note = 0x01,
    Cosignature = 0x04,
}

/// The named public key of a log or a witness, written `name+hex(id)+base64(type ‖ public key)`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Key {
    name: String,
    pub(crate) id: u32,
    pub(crate) kind: Kind,
    public: VerifyingKey,
}

impl Key {
    /// The key of the log whose origin is `origin`.
    pub fn of_log(origin: &str, public: VerifyingKey) -> Result<Self, FormatError> {
        Self::new(origin, Kind::Note, public)
    }

    /// `id = SHA-256(name ‖ 0x0A ‖ type ‖ public key)[:4]`
    pub(crate) fn new(name: &str, kind: Kind, public: VerifyingKey) -> Result<Self, FormatError> {
        Self::check_name(name)?;
        let hash =
            Sha256::digest([name.as_bytes(), &[b'\n', kind as u8], public.as_bytes()].concat());
        let id = u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]);
        Ok(Self { name: name.into(), id, kind, public })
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

    /// The Ed25519 key.
    pub fn public(&self) -> &VerifyingKey {
        &self.public
    }

    /// Strict Ed25519, which rules out keys of small order.
    pub(crate) fn signed(&self, message: &str, signature: &[u8]) -> bool {
        ed25519_dalek::Signature::from_slice(signature).is_ok_and(|signature| {
            self.public.verify_strict(message.as_bytes(), &signature).is_ok()
        })
    }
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
            _ => return Err(FormatError("the key is not Ed25519, the one type that is supported")),
        };
        let key = Self::new(name, kind, public.try_into().or(Err(MALFORMED))?)?;
        require(
            id.eq_ignore_ascii_case(&format!("{:08x}", key.id)),
            "the key's id does not match its name and bytes; copy the key again, whole",
        )?;
        Ok(key)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let material = [&[self.kind as u8][..], self.public.as_bytes()].concat();
        write!(f, "{}+{:08x}+{}", self.name, self.id, base64(material))
    }
}

merkle::encoding::serde_as_text!(Key);
