//! The bytes of one turn, made fit to show.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{
    indent::indented,
    reply,
    text::{Lines, has_invisible},
};

/// The most of a text that is shown, in bytes. All of it can be saved.
pub(super) const SHOWN: usize = 32 << 10;
/// How much of a long text stays open, in rows of `ROW` bytes.
const OPEN_ROWS: usize = 10;
const ROW: usize = 80;
const PDF: &[u8] = b"%PDF-";

pub(super) struct Content<'a> {
    bytes: &'a [u8],
    /// Empty unless the bytes are text.
    pub blocks: Vec<Block>,
    /// The text as it was sealed, where the blocks lay it out differently and it is short.
    pub exact: Option<&'a str>,
    /// The media type of a raster image, told by its bytes and never by what it is said to be.
    pub image: Option<&'static str>,
    /// Anywhere in the text, shown or not, and also behind JSON's escapes.
    pub has_invisible: bool,
}

pub(super) struct Block {
    pub caption: Option<String>,
    pub text: String,
    pub is_json: bool,
    pub is_cut: bool,
}

impl Block {
    pub(super) fn of(caption: Option<String>, text: &str) -> Self {
        Self::cut(caption, text, indented(text))
    }

    fn cut(caption: Option<String>, text: &str, laid_out: Option<String>) -> Self {
        let whole = laid_out.as_deref().unwrap_or(text);
        Self {
            caption,
            text: whole[..whole.floor_char_boundary(SHOWN)].into(),
            is_json: laid_out.is_some(),
            is_cut: whole.len() > SHOWN,
        }
    }

    pub(super) fn class(&self) -> &'static str {
        if self.is_json { "json" } else { "text" }
    }

    /// `text`, which is all of it or a part, as HTML.
    pub(super) fn html<'a>(&self, text: &'a str) -> Lines<'a> {
        Lines { text, is_json: self.is_json }
    }

    /// Its first lines and the rest, if the rest is long enough to be worth folding away.
    pub(super) fn folded(&self) -> Option<(&str, &str)> {
        let rows = |line: &str| line.len() / ROW + 1;
        let (mut open_rows, mut length) = (0, 0);
        for line in self.text.split_inclusive('\n') {
            if open_rows >= OPEN_ROWS {
                break;
            }
            open_rows += rows(line);
            length += line.len();
        }
        let (first, rest) = self.text.split_at(length);
        (rest.lines().map(rows).sum::<usize>() > OPEN_ROWS).then_some((first, rest))
    }
}

impl<'a> Content<'a> {
    /// What an agent was given.
    pub(super) fn given(bytes: &'a [u8]) -> Self {
        Self::new(bytes, |_| None)
    }

    /// What an agent wrote.
    pub(super) fn written(bytes: &'a [u8]) -> Self {
        Self::new(bytes, reply::blocks)
    }

    fn new(bytes: &'a [u8], parts: fn(&str) -> Option<Vec<Block>>) -> Self {
        let mut content =
            Self { bytes, blocks: Vec::new(), exact: None, image: None, has_invisible: false };
        match str::from_utf8(bytes) {
            Ok(text) if !bytes.starts_with(PDF) => {
                let laid_out = indented(text);
                content.has_invisible = has_invisible(laid_out.as_deref().unwrap_or(text));
                content.blocks =
                    parts(text).unwrap_or_else(|| vec![Block::cut(None, text, laid_out)]);
                let is_as_sealed = matches!(&*content.blocks, [only] if only.text == text);
                content.exact = (!is_as_sealed && text.len() <= SHOWN).then_some(text);
            }
            _ => content.image = raster_type(bytes),
        }
        content
    }

    /// Whether the page cannot show all the bytes as they are.
    pub(super) fn needs_saving(&self) -> bool {
        self.blocks.is_empty()
            || self.bytes.len() > SHOWN
            || self.has_invisible
            || self.blocks.iter().any(|block| block.is_cut)
    }

    pub(super) fn length(&self) -> usize {
        self.bytes.len()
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
