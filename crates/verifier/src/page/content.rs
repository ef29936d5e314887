//! The bytes of one turn, made fit to show.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{
    hidden, json,
    reply::{self, Part},
    text::Marked,
};

/// The most of a text that is shown, in bytes. All of it can be saved.
pub(super) const SHOWN: usize = 32 << 10;
/// A text is worth folding if it takes more rows than these, of `ROW` characters each.
const LONG: usize = 21;
const ROW: usize = 80;
const PDF: &[u8] = b"%PDF-";

pub(super) struct Content<'a> {
    pub bytes: &'a [u8],
    /// Empty unless the bytes are text.
    pub blocks: Vec<Block>,
    /// The text as it was sealed, where the blocks lay it out differently and it is short.
    pub exact: Option<&'a str>,
    /// The media type of a raster image, told by its bytes and never by what it is said to be.
    pub image: Option<&'static str>,
}

pub(super) struct Block {
    pub caption: Option<String>,
    pub html: String,
    /// Its class in the style sheet.
    pub class: &'static str,
    pub is_long: bool,
    pub is_cut: bool,
}

impl Block {
    fn of(Part { caption, text }: Part) -> Self {
        let is_json = json::is_structure(&text);
        let html = if is_json {
            json::html(&text, SHOWN)
        } else {
            Marked(&text[..text.floor_char_boundary(SHOWN)]).to_string()
        };
        let rows = html.lines().count() + text.chars().count() / ROW;
        let class = if is_json { "json" } else { "text" };
        Self { caption, html, class, is_long: rows > LONG, is_cut: text.len() > SHOWN }
    }
}

/// `bytes` as text, if that is what they are.
pub(super) fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|_| !bytes.starts_with(PDF))
}

/// Whether something hides anywhere in the text, shown or not, and also behind JSON's escapes.
pub(super) fn has_hidden_text(bytes: &[u8]) -> bool {
    as_text(bytes).is_some_and(|text| json::strings(text).iter().any(|text| hidden::is_in(text)))
}

impl<'a> Content<'a> {
    /// If it `is_a_reply`, its words and its calls of tools stand apart.
    pub(super) fn new(bytes: &'a [u8], is_a_reply: bool) -> Self {
        let Some(text) = as_text(bytes) else {
            return Self { bytes, blocks: Vec::new(), exact: None, image: raster_type(bytes) };
        };
        let parts = if is_a_reply { reply::parts(text) } else { None };
        let parts = parts.unwrap_or_else(|| vec![Part { caption: None, text: text.into() }]);
        let exact = (text.len() <= SHOWN && json::is_structure(text)).then_some(text);
        Self { bytes, blocks: parts.into_iter().map(Block::of).collect(), exact, image: None }
    }

    pub(super) fn base64(&self) -> String {
        BASE64_STANDARD.encode(self.bytes)
    }

    /// For the saved file. None is one that a browser or a shell would run.
    pub(super) fn extension(&self) -> &'static str {
        match self.image {
            Some(media_type) => &media_type["image/".len()..],
            None if self.bytes.starts_with(PDF) => "pdf",
            None if self.blocks.is_empty() => "bin",
            None => "txt",
        }
    }
}

fn raster_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}
