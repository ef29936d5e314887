use encoding::json;

use crate::Format;

/// Why a log cannot be recorded. The message names the place, and never repeats content.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is not JSON, or not of the format's shape.
    #[error(transparent)]
    Malformed(#[from] json::Error),
    /// It is JSON of no format that we read.
    #[error("not a log that ctxseal recognizes; it reads {}", Format::list())]
    Unrecognized,
    /// It holds nothing.
    #[error("the log holds no conversation")]
    Empty,
}

impl Error {
    pub(crate) fn shape(message: impl std::fmt::Display) -> Self {
        json::Error::shape(message).into()
    }

    /// The same error, seen from the array or object that holds the value at `key`.
    pub(crate) fn within(self, key: impl std::fmt::Display) -> Self {
        self.map_place(|place| place.within(key))
    }

    pub(crate) fn on_line(self, line: usize) -> Self {
        self.map_place(|place| place.from_line(line))
    }

    fn map_place(self, change: impl FnOnce(json::Error) -> json::Error) -> Self {
        match self {
            Self::Malformed(error) => Self::Malformed(change(error)),
            other => other,
        }
    }
}
