//! Reading a `TimeStampToken`: CMS `SignedData` (RFC 5652 §5) around a `TSTInfo` (RFC 3161 §2.4.2).

use der::asn1::ObjectIdentifier as Oid;
use encoding::Timestamp;
use sha1::{Digest, Sha1};

use crate::{
    asn1::{BOOLEAN, Elements, INTEGER, OCTET_STRING, OID, SEQUENCE, SET, tagged},
    error::Error,
    signature::{Hash, Scheme},
};

/// The longest token or answer that is read, in bytes. Real ones have 1 to 12 kB.
pub const MAX_TOKEN_LENGTH: usize = 64 << 10;

const SIGNED_DATA: Oid = Oid::new_unwrap("1.2.840.113549.1.7.2");
const TST_INFO: Oid = Oid::new_unwrap("1.2.840.113549.1.9.16.1.4");
const CONTENT_TYPE: Oid = Oid::new_unwrap("1.2.840.113549.1.9.3");
const MESSAGE_DIGEST: Oid = Oid::new_unwrap("1.2.840.113549.1.9.4");
const SIGNING_CERTIFICATE: Oid = Oid::new_unwrap("1.2.840.113549.1.9.16.2.12");
const SIGNING_CERTIFICATE_V2: Oid = Oid::new_unwrap("1.2.840.113549.1.9.16.2.47");

/// A token that was read, and not yet checked.
#[derive(Debug, Clone)]
pub struct Token<'a> {
    der: &'a [u8],
    pub(crate) info: Info<'a>,
    pub(crate) certificates: Vec<&'a [u8]>,
    pub(crate) signer: Signer<'a>,
}

/// What the authority states.
#[derive(Debug, Clone)]
pub(crate) struct Info<'a> {
    pub der: &'a [u8],
    pub imprint: &'a [u8],
    pub time: Timestamp,
    pub nonce: Option<&'a [u8]>,
}

/// The one `SignerInfo`.
#[derive(Debug, Clone)]
pub(crate) struct Signer<'a> {
    pub hash: Hash,
    pub scheme: Scheme,
    /// What is signed: the attributes, under the tag of a set (RFC 5652 §5.4).
    pub message: Vec<u8>,
    pub signature: &'a [u8],
    /// The signed hash of the [`Info`].
    pub info_digest: &'a [u8],
    /// The signed hash of its certificate: by SHA-1 if no other is named (RFC 2634 §5.4, RFC 5816).
    certificate_id: (Option<Hash>, &'a [u8]),
}

impl<'a> Token<'a> {
    /// Reads a token, or an authority's whole answer, as a `.tsr` file holds it.
    pub fn read(der: &'a [u8]) -> Result<Self, Error> {
        if der.len() > MAX_TOKEN_LENGTH {
            return Err(Error::TooLong);
        }
        let der = token_in(der)?;
        let mut content = Elements::of_sequence(der)?;
        expect(content.take(OID)?, SIGNED_DATA)?;
        let mut signed = Elements::of_sequence(content.take(tagged(0))?)?;
        let _version = signed.take(INTEGER)?;
        let _digest_algorithms = signed.take(SET)?;
        let mut enclosed = signed.enter(SEQUENCE)?;
        expect(enclosed.take(OID)?, TST_INFO)?;
        let info = Info::read(enclosed.enter(tagged(0))?.take(OCTET_STRING)?)?;

        let mut certificates = Vec::new();
        let mut listed = Elements(signed.optional(tagged(0))?.unwrap_or_default());
        while !listed.is_empty() {
            certificates.push(listed.any()?.der);
        }
        let _revocations = signed.optional(tagged(1))?;
        let signer = Signer::read(Elements::of_sequence(signed.take(SET)?)?)?;
        Ok(Self { der, info, certificates, signer })
    }

    /// The token's bytes, without the answer that was around them.
    pub fn der(&self) -> &'a [u8] {
        self.der
    }
}

/// `TimeStampResp ::= SEQUENCE { status PKIStatusInfo, timeStampToken OPTIONAL }`, or the token alone.
fn token_in(der: &[u8]) -> Result<&[u8], Error> {
    let mut members = Elements::of_sequence(der)?;
    let Some(status) = members.optional(SEQUENCE)? else { return Ok(der) };
    match Elements(status).take(INTEGER)? {
        // Granted, as asked or with changes.
        [0 | 1] => Ok(members.0),
        [status] => Err(Error::Refused(*status)),
        _ => Err(Error::Malformed),
    }
}

fn expect(found: &[u8], oid: Oid) -> Result<(), Error> {
    if found == oid.as_bytes() { Ok(()) } else { Err(Error::Malformed) }
}

impl<'a> Info<'a> {
    fn read(der: &'a [u8]) -> Result<Self, Error> {
        let mut members = Elements::of_sequence(der)?;
        if members.take(INTEGER)? != [1] {
            return Err(Error::Malformed);
        }
        let _policy = members.take(OID)?;
        let mut message_imprint = members.enter(SEQUENCE)?;
        let hash = Hash::named(message_imprint.algorithm()?)?;
        let imprint = message_imprint.take(OCTET_STRING)?;
        // So the length of an imprint says which hash made it.
        if imprint.len() != hash.of(b"").len() {
            return Err(Error::Malformed);
        }
        let _serial = members.take(INTEGER)?;
        let time = members.time()?;
        let _accuracy = members.optional(SEQUENCE)?;
        let _ordering = members.optional(BOOLEAN)?;
        let nonce = members.optional(INTEGER)?;
        let _authority = members.optional(tagged(0))?;
        let mut extensions = Elements(members.optional(tagged(1))?.unwrap_or_default());
        while !extensions.is_empty() {
            if extensions.extension()?.is_critical {
                return Err(Error::CriticalExtension);
            }
        }
        members.finish()?;
        Ok(Self { der, imprint, time, nonce })
    }
}

impl<'a> Signer<'a> {
    fn read(mut members: Elements<'a>) -> Result<Self, Error> {
        let _version = members.take(INTEGER)?;
        // No signature covers this name of the certificate, so the signed one is used.
        let _signer_id = members.any()?;
        let hash = Hash::named(members.algorithm()?)?;
        let signed = members.any()?;
        if signed.tag != tagged(0) {
            return Err(Error::Malformed);
        }
        let attributes = Elements(signed.value);
        let required = |oid| attribute(attributes, oid)?.ok_or(Error::Malformed);
        expect(required(CONTENT_TYPE)?.take(OID)?, TST_INFO)?;
        let certificate_id = match attribute(attributes, SIGNING_CERTIFICATE_V2)? {
            Some(value) => {
                let mut id = first_certificate_id(value)?;
                let hash = match id.optional(SEQUENCE)? {
                    Some(algorithm) => Hash::named(Elements(algorithm).take(OID)?)?,
                    None => Hash::Sha256,
                };
                (Some(hash), id.take(OCTET_STRING)?)
            }
            None => {
                (None, first_certificate_id(required(SIGNING_CERTIFICATE)?)?.take(OCTET_STRING)?)
            }
        };
        Ok(Self {
            hash,
            scheme: Scheme::named(members.algorithm()?)?,
            message: [&[SET], &signed.der[1..]].concat(),
            signature: members.take(OCTET_STRING)?,
            info_digest: required(MESSAGE_DIGEST)?.take(OCTET_STRING)?,
            certificate_id,
        })
    }

    /// Whether it names `certificate` as the one that it signs under.
    pub(crate) fn names(&self, certificate: &[u8]) -> bool {
        match self.certificate_id {
            (Some(hash), digest) => hash.of(certificate) == digest,
            (None, digest) => Sha1::digest(certificate).as_slice() == digest,
        }
    }
}

/// The values of the attribute with this OID.
fn attribute(mut attributes: Elements<'_>, oid: Oid) -> Result<Option<Elements<'_>>, Error> {
    while !attributes.is_empty() {
        let mut attribute = attributes.enter(SEQUENCE)?;
        if attribute.take(OID)? == oid.as_bytes() {
            return attribute.enter(SET).map(Some);
        }
    }
    Ok(None)
}

/// `SigningCertificate ::= SEQUENCE { certs SEQUENCE OF ESSCertID, … }`, whose first is the signer's.
fn first_certificate_id(mut value: Elements<'_>) -> Result<Elements<'_>, Error> {
    value.enter(SEQUENCE)?.enter(SEQUENCE)?.enter(SEQUENCE)
}
