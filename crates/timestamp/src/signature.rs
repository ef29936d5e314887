//! The hashes and signatures that are accepted, in the form that `webpki` takes.

use std::sync::LazyLock;

use der::asn1::ObjectIdentifier as Oid;
use p256::ecdsa::signature::hazmat::PrehashVerifier;
use rsa::BoxedUint;
use rustls_pki_types::{
    AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id,
};
use sha2::{
    Digest, Sha256, Sha384, Sha512,
    digest::{FixedOutputReset, const_oid::AssociatedOid},
};

use crate::{
    asn1::{Elements, INTEGER},
    error::Error,
};

const RSA_BITS: std::ops::RangeInclusive<u32> = 2048..=8192;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hash {
    Sha256,
    Sha384,
    Sha512,
}

impl Hash {
    pub(crate) fn named(oid: &[u8]) -> Result<Self, Error> {
        let known =
            [(Sha256::OID, Self::Sha256), (Sha384::OID, Self::Sha384), (Sha512::OID, Self::Sha512)];
        let found = known.iter().find(|(id, _)| id.as_bytes() == oid);
        found.map(|(_, hash)| *hash).ok_or(Error::Unsupported)
    }

    pub(crate) fn of(self, bytes: &[u8]) -> Vec<u8> {
        match self {
            Self::Sha256 => Sha256::digest(bytes).to_vec(),
            Self::Sha384 => Sha384::digest(bytes).to_vec(),
            Self::Sha512 => Sha512::digest(bytes).to_vec(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scheme {
    Pkcs1,
    /// With MGF1 over the same hash, and a salt as long as that.
    Pss,
    Ecdsa,
}

impl Scheme {
    /// The scheme that a signer names. The hash is the one that it names apart (RFC 5754 §3).
    pub(crate) fn named(oid: &[u8]) -> Result<Self, Error> {
        match &*Oid::from_bytes(oid).or(Err(Error::Unsupported))?.to_string() {
            "1.2.840.113549.1.1.1"
            | "1.2.840.113549.1.1.11"
            | "1.2.840.113549.1.1.12"
            | "1.2.840.113549.1.1.13" => Ok(Self::Pkcs1),
            "1.2.840.113549.1.1.10" => Ok(Self::Pss),
            "1.2.840.10045.2.1"
            | "1.2.840.10045.4.3.2"
            | "1.2.840.10045.4.3.3"
            | "1.2.840.10045.4.3.4" => Ok(Self::Ecdsa),
            _ => Err(Error::Unsupported),
        }
    }
}

/// One kind of key, with one spelling of one kind of signature.
#[derive(Debug)]
pub(crate) struct Algorithm {
    pub scheme: Scheme,
    pub hash: Hash,
    key_id: AlgorithmIdentifier,
    signature_id: AlgorithmIdentifier,
}

/// `id-RSASSA-PSS` with no parameters: an RSA key that is only for PSS (RFC 4055 §1.2).
const PSS_KEY: AlgorithmIdentifier =
    AlgorithmIdentifier::from_slice(b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01\x0a");

/// PSS whose hashes lack their NULL parameter, as RFC 4055 §2.1 allows and D-Trust writes.
static PSS_WITHOUT_NULLS: [[u8; 61]; 3] = [bare_pss(1, 32), bare_pss(2, 48), bare_pss(3, 64)];

/// `hash` is the last arc of the hash's OID.
const fn bare_pss(hash: u8, salt_length: u8) -> [u8; 61] {
    let mut id = *b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01\x0a\x30\x30\
        \xa0\x0d\x30\x0b\x06\x09\x60\x86\x48\x01\x65\x03\x04\x02?\
        \xa1\x1a\x30\x18\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01\x08\
        \x30\x0b\x06\x09\x60\x86\x48\x01\x65\x03\x04\x02?\
        \xa2\x03\x02\x01?";
    id[27] = hash;
    id[55] = hash;
    id[60] = salt_length;
    id
}

pub(crate) static ALGORITHMS: LazyLock<Vec<Algorithm>> = LazyLock::new(|| {
    let by_hash = [
        (Hash::Sha256, alg_id::RSA_PKCS1_SHA256, alg_id::RSA_PSS_SHA256, alg_id::ECDSA_SHA256),
        (Hash::Sha384, alg_id::RSA_PKCS1_SHA384, alg_id::RSA_PSS_SHA384, alg_id::ECDSA_SHA384),
        (Hash::Sha512, alg_id::RSA_PKCS1_SHA512, alg_id::RSA_PSS_SHA512, alg_id::ECDSA_SHA512),
    ];
    let mut all = Vec::new();
    for ((hash, pkcs1, pss, ecdsa), bare_pss) in by_hash.into_iter().zip(&PSS_WITHOUT_NULLS) {
        let bare_pss = AlgorithmIdentifier::from_slice(bare_pss);
        for (scheme, key_id, signature_id) in [
            (Scheme::Pkcs1, alg_id::RSA_ENCRYPTION, pkcs1),
            (Scheme::Pss, alg_id::RSA_ENCRYPTION, pss),
            (Scheme::Pss, alg_id::RSA_ENCRYPTION, bare_pss),
            (Scheme::Pss, PSS_KEY, pss),
            (Scheme::Pss, PSS_KEY, bare_pss),
            (Scheme::Ecdsa, alg_id::ECDSA_P256, ecdsa),
            (Scheme::Ecdsa, alg_id::ECDSA_P384, ecdsa),
        ] {
            all.push(Algorithm { scheme, hash, key_id, signature_id });
        }
    }
    all
});

impl Algorithm {
    fn verify<D>(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Option<()>
    where
        D: Digest + AssociatedOid + FixedOutputReset,
    {
        match self.scheme {
            Scheme::Pkcs1 => rsa_key(key)?.pkcs1v15_verify::<D>(message, signature).ok(),
            Scheme::Pss => rsa_key(key)?.pss_verify::<D>(message, signature).ok(),
            Scheme::Ecdsa if self.key_id == alg_id::ECDSA_P256 => {
                let key = p256::ecdsa::VerifyingKey::from_sec1_bytes(key).ok()?;
                let signature = p256::ecdsa::Signature::from_der(signature).ok()?;
                key.verify_prehash(&D::digest(message), &signature).ok()
            }
            Scheme::Ecdsa => {
                let key = p384::ecdsa::VerifyingKey::from_sec1_bytes(key).ok()?;
                let signature = p384::ecdsa::Signature::from_der(signature).ok()?;
                key.verify_prehash(&D::digest(message), &signature).ok()
            }
        }
    }
}

/// `RSAPublicKey ::= SEQUENCE { modulus INTEGER, publicExponent INTEGER }` (RFC 8017 §A.1.1)
fn rsa_key(der: &[u8]) -> Option<rsa::PublicKey> {
    let mut members = Elements::of_sequence(der).ok()?;
    let mut number = || {
        let bytes = members.take(INTEGER).ok()?;
        Some(BoxedUint::from_be_slice_vartime(bytes.strip_prefix(&[0]).unwrap_or(bytes)))
    };
    let modulus = number().filter(|modulus| RSA_BITS.contains(&modulus.bit_width()))?;
    rsa::PublicKey::new(modulus, number()?).ok()
}

impl SignatureVerificationAlgorithm for Algorithm {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let verified = match self.hash {
            Hash::Sha256 => self.verify::<Sha256>(key, message, signature),
            Hash::Sha384 => self.verify::<Sha384>(key, message, signature),
            Hash::Sha512 => self.verify::<Sha512>(key, message, signature),
        };
        verified.ok_or(InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.key_id
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.signature_id
    }
}
