//! Walking DER. Real tokens have unsorted sets and unusual members, so only what is needed is decoded.

use der::{Decode, Reader, SliceReader, asn1::AnyRef};
use encoding::Timestamp;

use crate::error::Error;

pub(crate) const BOOLEAN: u8 = 0x01;
pub(crate) const INTEGER: u8 = 0x02;
pub(crate) const BIT_STRING: u8 = 0x03;
pub(crate) const OCTET_STRING: u8 = 0x04;
pub(crate) const OID: u8 = 0x06;
pub(crate) const UTC_TIME: u8 = 0x17;
pub(crate) const GENERALIZED_TIME: u8 = 0x18;
pub(crate) const BMP_STRING: u8 = 0x1e;
pub(crate) const SEQUENCE: u8 = 0x30;
pub(crate) const SET: u8 = 0x31;

/// The tag of a constructed `[number]`.
pub(crate) const fn tagged(number: u8) -> u8 {
    0xa0 | number
}

/// One tag, length and value.
#[derive(Clone, Copy)]
pub(crate) struct Element<'a> {
    pub tag: u8,
    pub value: &'a [u8],
    /// All three, as they are hashed or signed.
    pub der: &'a [u8],
}

/// The elements of a sequence or set that are still to be read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Elements<'a>(pub &'a [u8]);

impl<'a> Elements<'a> {
    /// The members of the one sequence that `der` holds.
    pub(crate) fn of_sequence(der: &'a [u8]) -> Result<Self, Error> {
        let mut outer = Self(der);
        let members = outer.enter(SEQUENCE)?;
        outer.finish()?;
        Ok(members)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn finish(self) -> Result<(), Error> {
        if self.is_empty() { Ok(()) } else { Err(Error::Malformed) }
    }

    /// The next element, whatever its tag.
    pub(crate) fn any(&mut self) -> Result<Element<'a>, Error> {
        let der = SliceReader::new(self.0)?.tlv_bytes()?;
        self.0 = &self.0[der.len()..];
        Ok(Element { tag: der[0], value: AnyRef::from_der(der)?.value(), der })
    }

    /// The value of the next element, if that has this tag.
    pub(crate) fn optional(&mut self, tag: u8) -> Result<Option<&'a [u8]>, Error> {
        if self.0.first() != Some(&tag) {
            return Ok(None);
        }
        Ok(Some(self.any()?.value))
    }

    /// The value of the next element, which must have this tag.
    pub(crate) fn take(&mut self, tag: u8) -> Result<&'a [u8], Error> {
        self.optional(tag)?.ok_or(Error::Malformed)
    }

    /// The members of the next element, which must have this tag.
    pub(crate) fn enter(&mut self, tag: u8) -> Result<Self, Error> {
        self.take(tag).map(Self)
    }

    /// The OID of the next `AlgorithmIdentifier`.
    pub(crate) fn algorithm(&mut self) -> Result<&'a [u8], Error> {
        self.enter(SEQUENCE)?.take(OID)
    }

    /// The next time: `YYYYMMDDhhmmss[.s…]Z`, or `YYMMDDhhmmssZ` for the years 1950 to 2049.
    pub(crate) fn time(&mut self) -> Result<Timestamp, Error> {
        let element = self.any()?;
        let text = str::from_utf8(element.value).or(Err(Error::Malformed))?;
        let text = match element.tag {
            GENERALIZED_TIME => text.to_owned(),
            UTC_TIME if text < "50" => format!("20{text}"),
            UTC_TIME => format!("19{text}"),
            _ => return Err(Error::Malformed),
        };
        if !text.is_ascii() || text.len() < 15 || !text.ends_with('Z') {
            return Err(Error::Malformed);
        }
        let date = format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..8]);
        let time = format!("{}:{}:{}", &text[8..10], &text[10..12], &text[12..]);
        format!("{date}T{time}").parse().or(Err(Error::Malformed))
    }

    /// The next `Extension`.
    pub(crate) fn extension(&mut self) -> Result<Extension<'a>, Error> {
        let mut members = self.enter(SEQUENCE)?;
        Ok(Extension {
            id: members.take(OID)?,
            is_critical: members.optional(BOOLEAN)?.is_some_and(|value| value != [0]),
            value: members.take(OCTET_STRING)?,
        })
    }
}

/// An extension of a certificate or a token (RFC 5280 §4.1).
pub(crate) struct Extension<'a> {
    pub id: &'a [u8],
    pub is_critical: bool,
    pub value: &'a [u8],
}
