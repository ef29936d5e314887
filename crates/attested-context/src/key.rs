//! Ed25519 keys as PEM and JWK.

use std::str::FromStr;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use ed25519_dalek::{
    Signature, SigningKey, VerifyingKey,
    pkcs8::{
        DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, KeypairBytes,
        spki::der::pem::LineEnding,
    },
};
use encoding::{
    json::{self, Value},
    object,
};
use zeroize::Zeroizing;

use crate::{Error, sha256, wire};

/// The test key's 32 secret bytes are SHA-256 of this string, so anyone can sign with it.
pub const TEST_KEY_SEED: &str = "ctxseal attested-context L0 test key";

pub(crate) fn test_key() -> SigningKey {
    SigningKey::from_bytes(&sha256(TEST_KEY_SEED).0)
}

/// Reads a private key from unencrypted PKCS#8 PEM.
pub fn private_from_pem(pem: &str) -> Result<SigningKey, Error> {
    SigningKey::from_pkcs8_pem(pem.trim())
        .or(Err(Error::Key("an Ed25519 private key as unencrypted PKCS#8 PEM")))
}

/// Writes a private key as PKCS#8 PEM, in version 1, since OpenSSL 3.0 reads no other.
pub fn private_to_pem(key: &SigningKey) -> Zeroizing<String> {
    KeypairBytes { secret_key: key.to_bytes(), public_key: None }
        .to_pkcs8_pem(LineEnding::LF)
        .expect("32 bytes always encode")
}

/// A public key, and the issuer that it is published for, if it names one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PublicKey {
    key: VerifyingKey,
    issuer: Option<String>,
}

impl From<VerifyingKey> for PublicKey {
    fn from(key: VerifyingKey) -> Self {
        Self { key, issuer: None }
    }
}

impl PublicKey {
    /// The same key, good only for `issuer`.
    #[must_use]
    pub fn for_issuer(self, issuer: &str) -> Self {
        Self { issuer: Some(issuer.into()), ..self }
    }

    /// The key itself.
    pub fn verifying_key(&self) -> VerifyingKey {
        self.key
    }

    /// Its issuer.
    pub fn issuer(&self) -> Option<&str> {
        self.issuer.as_deref()
    }

    /// Whether it is the conformance suite's test key.
    pub fn is_test_key(&self) -> bool {
        self.key == test_key().verifying_key()
    }

    /// Strict Ed25519, which refuses a malleated signature and a key of small order.
    pub(crate) fn verifies(&self, message: &[u8], signature: &Signature) -> bool {
        self.key.verify_strict(message, signature).is_ok()
    }

    /// As SubjectPublicKeyInfo PEM, which has no place for the issuer.
    pub fn to_pem(&self) -> String {
        self.key.to_public_key_pem(LineEnding::LF).expect("32 bytes always encode")
    }

    /// As an OKP JWK (RFC 8037), with the issuer beside its members.
    pub fn to_jwk(&self) -> Value {
        let mut jwk = object! { "kty" => "OKP", "crv" => "Ed25519", "x" => BASE64_URL_SAFE_NO_PAD.encode(self.key) };
        if let (Value::Object(members), Some(issuer)) = (&mut jwk, &self.issuer) {
            members.insert(wire::KEY_ISSUER, issuer);
        }
        jwk
    }

    /// Reads an OKP JWK.
    pub fn from_jwk(jwk: &Value) -> Result<Self, Error> {
        let is_public = jwk["kty"].as_str() == Some("OKP")
            && jwk["crv"].as_str() == Some("Ed25519")
            && jwk.get("d").is_none();
        let issuer = &jwk[wire::KEY_ISSUER];
        let bytes = jwk["x"]
            .as_str()
            .filter(|_| is_public && (issuer.is_null() || issuer.as_str().is_some()))
            .and_then(|x| BASE64_URL_SAFE_NO_PAD.decode(x).ok());
        let key = bytes
            .and_then(|bytes| bytes[..].try_into().ok())
            .ok_or(Error::Key("a public JWK with kty OKP, crv Ed25519 and a 32-byte x"))?;
        Ok(Self { key, issuer: issuer.as_str().map(Into::into) })
    }

    /// Reads the key that a server publishes in its `capabilities.extensions`.
    pub fn from_extensions(extensions: &Value, extension_id: &str) -> Result<Self, Error> {
        Self::from_jwk(&extensions[extension_id][wire::ISSUER_KEY])
    }
}

/// Reads PEM or a JWK.
impl FromStr for PublicKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match json::parse(text) {
            Ok(jwk) => Self::from_jwk(&jwk),
            Err(_) if text.contains("PRIVATE KEY") => {
                Err(Error::Key("a public key, but this is a private one"))
            }
            Err(_) => VerifyingKey::from_public_key_pem(text.trim())
                .map(Self::from)
                .or(Err(Error::Key("an Ed25519 public key as PEM or JWK"))),
        }
    }
}
