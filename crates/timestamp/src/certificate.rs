//! What `webpki` does not tell of a certificate: its name, its dates, and whether it may stamp.

use std::ops::RangeInclusive;

use der::asn1::ObjectIdentifier as Oid;
use encoding::Timestamp;

use crate::{
    asn1::{BIT_STRING, BMP_STRING, Elements, INTEGER, OID, SEQUENCE, SET, tagged},
    error::Error,
};

const COMMON_NAME: Oid = Oid::new_unwrap("2.5.4.3");
const ORGANIZATION: Oid = Oid::new_unwrap("2.5.4.10");
const KEY_USAGE: Oid = Oid::new_unwrap("2.5.29.15");
const EXTENDED_KEY_USAGE: Oid = Oid::new_unwrap("2.5.29.37");
pub(crate) static TIME_STAMPING: Oid = Oid::new_unwrap("1.3.6.1.5.5.7.3.8");

/// `digitalSignature` and `nonRepudiation`, in the first byte of a key usage.
const SIGNING: u8 = 0b1100_0000;
/// RFC 5280's bound on a common name.
const MAX_NAME_LENGTH: usize = 64;

/// Parts of a `TBSCertificate` (RFC 5280 §4.1).
pub(crate) struct Certificate<'a> {
    pub validity: RangeInclusive<Timestamp>,
    subject: Elements<'a>,
    extensions: Elements<'a>,
}

impl<'a> Certificate<'a> {
    pub(crate) fn read(der: &'a [u8]) -> Result<Self, Error> {
        let mut members = Elements::of_sequence(der)?.enter(SEQUENCE)?;
        let _version = members.optional(tagged(0))?;
        let _serial = members.take(INTEGER)?;
        let _algorithm = members.algorithm()?;
        let _issuer = members.take(SEQUENCE)?;
        let mut times = members.enter(SEQUENCE)?;
        let validity = times.time()?..=times.time()?;
        let subject = members.enter(SEQUENCE)?;
        let _key = members.take(SEQUENCE)?;
        let extensions = members.optional(tagged(3))?.map(Elements::of_sequence).transpose()?;
        Ok(Self { validity, subject, extensions: extensions.unwrap_or_default() })
    }

    /// Whether its only extended use is `timeStamping`, marked critical (RFC 3161 §2.3), and its key may sign.
    pub(crate) fn may_stamp(&self) -> Result<bool, Error> {
        let mut is_for_stamps = false;
        let mut may_sign = true;
        let mut extensions = self.extensions;
        while !extensions.is_empty() {
            let extension = extensions.extension()?;
            if extension.id == EXTENDED_KEY_USAGE.as_bytes() {
                let mut uses = Elements::of_sequence(extension.value)?;
                let first = uses.take(OID)?;
                is_for_stamps =
                    extension.is_critical && first == TIME_STAMPING.as_bytes() && uses.is_empty();
            } else if extension.id == KEY_USAGE.as_bytes() {
                let bits = Elements(extension.value).take(BIT_STRING)?;
                may_sign = bits.get(1).is_some_and(|first| first & SIGNING != 0);
            }
        }
        Ok(is_for_stamps && may_sign)
    }

    /// Its subject's common name, or else its organization.
    pub(crate) fn name(&self) -> Result<String, Error> {
        for wanted in [COMMON_NAME, ORGANIZATION] {
            let mut parts = self.subject;
            while !parts.is_empty() {
                let mut attribute = parts.enter(SET)?.enter(SEQUENCE)?;
                if attribute.take(OID)? == wanted.as_bytes() {
                    let value = attribute.any()?;
                    let name = text(value.tag, value.value);
                    return Ok(name.chars().take(MAX_NAME_LENGTH).collect());
                }
            }
        }
        Ok("an unnamed authority".into())
    }
}

fn text(tag: u8, bytes: &[u8]) -> String {
    if tag != BMP_STRING {
        return String::from_utf8_lossy(bytes).into_owned();
    }
    let units = bytes.as_chunks().0.iter().map(|pair| u16::from_be_bytes(*pair));
    String::from_utf16_lossy(&Vec::from_iter(units))
}
