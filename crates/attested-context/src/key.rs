//! Ed25519 keys as PEM, as JWK and in OpenSSH's formats.

use std::str::FromStr;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use ed25519_dalek::{
    Signature, SigningKey, VerifyingKey,
    pkcs8::{
        DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, KeypairBytes,
        PrivateKeyInfoRef,
        spki::der::{Decode, asn1::SequenceRef, pem::LineEnding},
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

/// The text of a key file, or an error that names DER if it is that.
pub fn text(file: &[u8]) -> Result<&str, Error> {
    if <&SequenceRef>::from_der(file).is_ok() {
        return Err(Error::Key(
            "a key as text, but this is DER; convert it with `openssl pkey -inform DER`, \
             adding `-pubin` for a public key",
        ));
    }
    str::from_utf8(file).or(Err(Error::Key("a key as text, but this file is binary")))
}

/// Whether a file is a private key's: PEM or a JWK of any algorithm, PKCS#8 DER, or a C2SP signer.
pub fn is_private(file: &[u8]) -> bool {
    let Ok(text) = text(file) else { return PrivateKeyInfoRef::from_der(file).is_ok() };
    let opens_a_key = |line: &str| {
        line.starts_with("-----BEGIN ") && line.contains("PRIVATE KEY")
            || line.starts_with("PRIVATE+KEY+")
    };
    match json::parse(text) {
        Ok(jwk) => jwk.get("kty").and(jwk.get("d")).is_some(),
        Err(_) => !text.starts_with('<') && text.lines().map(str::trim).any(opens_a_key),
    }
}

/// The one PEM block in `text`, less any indentation and the description that `openssl -text` adds.
fn pem_block(text: &str) -> Result<Zeroizing<String>, Error> {
    if text.matches("-----BEGIN ").count() > 1 {
        return Err(Error::Key("one key, but this file holds several PEM blocks"));
    }
    let mut block = Zeroizing::new(String::with_capacity(text.len() + 1));
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    for line in lines.skip_while(|line| !line.starts_with("-----BEGIN ")) {
        block.extend([line, "\n"]);
        if line.starts_with("-----END ") {
            break;
        }
    }
    Ok(block)
}

/// Reads a private key from unencrypted PEM, as PKCS#8 or in OpenSSH's format.
pub fn private_from_pem(pem: &str) -> Result<SigningKey, Error> {
    let pem = pem_block(pem)?;
    let openssh = ssh_key::PrivateKey::from_openssh(&*pem).ok();
    if openssh.as_ref().is_some_and(|key| key.is_encrypted()) || pem.contains("ENCRYPTED PRIVATE") {
        return Err(Error::Key("an unencrypted private key, but this one has a passphrase"));
    }
    let key = match &openssh {
        Some(key) => key.key_data().ed25519().map(|pair| pair.private.as_ref().into()),
        None => SigningKey::from_pkcs8_pem(&pem).ok(),
    };
    key.ok_or(Error::Key("an Ed25519 private key as unencrypted PKCS#8 PEM, or OpenSSH's"))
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
        let mut jwk = object! {
            "kty" => "OKP",
            "crv" => "Ed25519",
            "x" => BASE64_URL_SAFE_NO_PAD.encode(self.key),
        };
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

/// Reads PEM, a JWK, or OpenSSH's one line.
impl FromStr for PublicKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if is_private(text.as_bytes()) {
            return Err(Error::Key("a public key, but this is a private one"));
        }
        if text.trim_start().starts_with('{') {
            let invalid = Error::Key("a JWK, but this is not valid JSON");
            return Self::from_jwk(&json::parse(text).or(Err(invalid))?);
        }
        let key = match ssh_key::PublicKey::from_openssh(text.trim()) {
            Ok(_) if text.trim().contains('\n') => {
                return Err(Error::Key("one key, but this file holds several lines"));
            }
            Ok(key) => key.key_data().ed25519().and_then(|key| key.0[..].try_into().ok()),
            Err(_) => VerifyingKey::from_public_key_pem(&pem_block(text)?).ok(),
        };
        key.map(Self::from).ok_or(Error::Key("an Ed25519 public key as PEM, JWK or OpenSSH's"))
    }
}
