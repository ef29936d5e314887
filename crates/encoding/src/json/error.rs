use std::fmt;

use serde::de::{self, Expected, Unexpected};

/// Why JSON was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Not JSON; says what was expected.
    #[error("invalid JSON: expected {0}")]
    Syntax(&'static str),
    /// The text stops inside a value.
    #[error("invalid JSON: the text ends early")]
    Truncated,
    /// The bytes are not UTF-8.
    #[error("the text is not UTF-8; save it as UTF-8")]
    NotUtf8,
    /// An object names one key twice.
    #[error("duplicate key")]
    DuplicateKey,
    /// A `\u` escape is half of a surrogate pair.
    #[error("a string holds a lone surrogate, which is no Unicode character")]
    LoneSurrogate,
    /// Nesting past [`MAX_DEPTH`](super::MAX_DEPTH).
    #[error("nesting is deeper than the limit of {}", super::MAX_DEPTH)]
    TooDeep,
    /// One value is longer than the caller's limit, given in bytes.
    #[error("one line or value is longer than the limit of {} MiB", .0 >> 20)]
    TooLong(usize),
    /// A number too large for a double.
    #[error("a number is too large for a double")]
    NumberOutOfRange,
    /// A number that Attested Context L0 cannot sign.
    #[error("outside the L0 subset: a number must be an integer within ±(2^53−1)")]
    NumberOutsideL0,
    /// A key that Attested Context L0 cannot sign.
    #[error("outside the L0 subset: a key must be ASCII")]
    KeyOutsideL0,
    /// Sound JSON that is not the expected type.
    #[error("{0}")]
    Shape(String),
    /// The underlying reader failed.
    #[error("{0}")]
    Io(String),
    /// More than a million values, and more than one for each 16 bytes of the text.
    #[error(
        "too many values: the limit is {}, or one for each {} bytes if that is more",
        super::MAX_VALUES,
        super::BYTES_PER_VALUE
    )]
    TooManyValues,
}

/// An [`ErrorKind`] and its place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(Box<Placed>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Placed {
    kind: ErrorKind,
    pointer: String,
    line: Option<usize>,
}

impl Error {
    /// A complaint about the shape of sound JSON. It should not quote the value.
    pub fn shape(message: impl fmt::Display) -> Self {
        ErrorKind::Shape(message.to_string()).into()
    }

    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The RFC 6901 pointer of the offending value.
    pub fn pointer(&self) -> &str {
        &self.0.pointer
    }

    /// The line, counted from 1, where it is known.
    pub fn line(&self) -> Option<usize> {
        self.0.line
    }

    /// The same error, seen from the array or object that holds the value at `key`.
    #[cold]
    pub fn within(mut self, key: impl fmt::Display) -> Self {
        // A key is the user's text, and may be of any length.
        let key: String = key.to_string().chars().take(128).collect();
        self.0.pointer.insert_str(0, &format!("/{}", jsonptr::Token::new(key).encoded()));
        self
    }

    /// The same error, in a text that began on `line` of a longer one.
    #[cold]
    pub fn from_line(mut self, line: usize) -> Self {
        self.0.line = Some(line + self.0.line.map_or(0, |inner_line| inner_line - 1));
        self
    }

    /// The same error, had the array under these keys begun with `count` more items.
    pub(super) fn after_items(mut self, keys: &[String], count: usize) -> Self {
        let array = jsonptr::PointerBuf::from_tokens(keys);
        if let Some(below) = self.0.pointer.strip_prefix(&format!("{array}/")) {
            let (index, deeper) = below.split_at(below.find('/').unwrap_or(below.len()));
            if let Ok(index) = index.parse::<usize>() {
                self.0.pointer = format!("{array}/{}{deeper}", index + count);
            }
        }
        self
    }

    /// The same error, with its pointer stopping at the first of these keys.
    pub fn no_deeper_than(mut self, keys: &[&str]) -> Self {
        let tokens: Vec<_> = self.0.pointer.split('/').collect();
        if let Some(last) = tokens.iter().position(|token| keys.contains(token)) {
            self.0.pointer = tokens[..=last].join("/");
        }
        self
    }
}

impl From<ErrorKind> for Error {
    #[cold]
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Placed { kind, pointer: String::new(), line: None }))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.line(), self.pointer()) {
            (None, "") => {}
            (None, pointer) => write!(f, "at {pointer}: ")?,
            (Some(line), "") => write!(f, "line {line}: ")?,
            (Some(line), pointer) => write!(f, "line {line}, at {pointer}: ")?,
        }
        self.kind().fmt(f)
    }
}

impl std::error::Error for Error {}

/// serde's own messages quote the offending value; these do not.
impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::shape(message)
    }

    fn invalid_type(_: Unexpected, expected: &dyn Expected) -> Self {
        Self::shape(format_args!("expected {expected}"))
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
        Self::shape(crate::ParseError::Term(expected))
    }

    fn missing_field(name: &'static str) -> Self {
        Self::shape(format_args!("the member `{name}` is missing"))
    }

    fn duplicate_field(name: &'static str) -> Self {
        Self::from(ErrorKind::DuplicateKey).within(name)
    }
}
