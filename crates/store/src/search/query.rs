use super::fold::Case;

/// A text to search for. It is found in any Unicode normal form, in UTF-16, and behind the escapes
/// of JSON, HTML and URLs.
#[derive(Debug, Clone)]
#[must_use]
pub struct Query {
    pub(super) text: String,
    pub(super) case: Case,
    pub(super) whole_word: bool,
    pub(super) lines: bool,
}

impl Query {
    /// A search for `text`, case and all, anywhere in a word.
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), case: Case::Matters, whole_word: false, lines: false }
    }

    /// Whether upper and lower case are the same, and a letter the same with and without its accents.
    pub fn ignore_case(self, ignore_case: bool) -> Self {
        Self { case: if ignore_case { Case::Ignored } else { Case::Matters }, ..self }
    }

    /// Whether to pass over a match that is part of a longer word or address.
    pub fn whole_word(self, whole_word: bool) -> Self {
        Self { whole_word, ..self }
    }

    /// Whether to give the line of each match.
    pub fn lines(self, lines: bool) -> Self {
        Self { lines, ..self }
    }
}
