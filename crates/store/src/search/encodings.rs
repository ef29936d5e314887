//! What kind of text stored bytes are, if any. Content is kept as it came, so nothing says.

use std::borrow::Cow;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
    /// An image, a PDF, an archive.
    Binary,
}

impl Encoding {
    pub(super) const TEXT: [Self; 3] = [Self::Utf8, Self::Utf16Le, Self::Utf16Be];

    /// Judges by the first bytes. UTF-16 with no byte-order mark has zeros on one side of its units.
    pub(super) fn of(start: &[u8]) -> Self {
        let start = &start[..start.len().min(512)];
        let zeros = |side: usize| start.as_chunks::<2>().0.iter().filter(|u| u[side] == 0).count();
        let is_mostly = |side, other| zeros(side) > start.len() / 32 + 8 * zeros(other);
        match start {
            [0xff, 0xfe, ..] => Self::Utf16Le,
            [0xfe, 0xff, ..] => Self::Utf16Be,
            [b'%', b'P', b'D', b'F', b'-', ..] => Self::Binary,
            _ if memchr::memchr(0, start).is_none() => Self::Utf8,
            _ if is_mostly(1, 0) => Self::Utf16Le,
            _ if is_mostly(0, 1) => Self::Utf16Be,
            _ if str::from_utf8(start).is_ok() => Self::Utf8,
            _ => Self::Binary,
        }
    }

    /// The text of `bytes`, with U+FFFD for what is none.
    pub(super) fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        let utf16 = |unit: fn([u8; 2]) -> u16| {
            let units = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(unit));
            String::from_utf16_lossy(&units).into()
        };
        match self {
            Self::Utf16Le => utf16(u16::from_le_bytes),
            Self::Utf16Be => utf16(u16::from_be_bytes),
            Self::Utf8 | Self::Binary => {
                str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from)
            }
        }
    }

    pub(super) fn encode(self, text: &str) -> Vec<u8> {
        let utf16 = |unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
        match self {
            Self::Utf16Le => utf16(u16::to_le_bytes),
            Self::Utf16Be => utf16(u16::to_be_bytes),
            Self::Utf8 | Self::Binary => text.into(),
        }
    }
}
