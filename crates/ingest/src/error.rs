use std::{fmt::Display, io};

use crate::{logs, store};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something was not recorded. No message repeats content.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The error happened in this file, or on this line of it.
    #[error("{0}")]
    At(String, #[source] Box<Error>),
    /// A log cannot be read.
    #[error(transparent)]
    Log(#[from] logs::Error),
    /// The store refused, or failed.
    #[error(transparent)]
    Store(#[from] store::Error),
    /// A file cannot be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A pipe gave more than can be held.
    #[error("content from a pipe is longer than the limit of 512 MiB; name a file instead")]
    PipeTooLong,
    /// A folder holds no log.
    #[error(
        "no file in this folder is named .json, .jsonl, .ndjson or .log; name the logs themselves"
    )]
    NoLogs,
    /// One episode was named, and the logs hold more than one conversation.
    #[error("a second conversation starts here, but --episode takes only one")]
    SecondConversation,
    /// The logs were to be sealed as `all_external`, and gave these warnings of unknown items.
    #[error(
        "all_external is refused, since a model may have been given what ctxseal cannot read; \
         seal as declared_only instead"
    )]
    UnknownItems(Vec<String>),
    /// A delivered event names a file.
    #[error("an event that is sent cannot use `path`; send the content as `text` or `base64`")]
    NamesFile,
    /// An idempotency key came again with other events.
    #[error("this idempotency key was used for other events; send these under a new one")]
    KeyReused,
    /// A session was to be sealed, and has no episode.
    #[error("this session has no episode to seal")]
    NothingToSeal,
    /// A writer could not store this in time, and has warned why. It may yet be stored.
    #[error("the store cannot be written just now; send it again")]
    Unavailable,
    /// A writer's thread has panicked.
    #[error("the writer stopped unexpectedly; all that was acknowledged is stored, so start again")]
    WriterStopped,
}

impl Error {
    /// A name for the cause, which later releases keep.
    pub fn code(&self) -> &str {
        match self {
            Self::At(_, error) => error.code(),
            Self::Log(error) => error.code(),
            Self::Store(error) => error.code(),
            Self::Io(_) => "unreadable_file",
            Self::PipeTooLong => "pipe_too_long",
            Self::NoLogs => "no_logs",
            Self::SecondConversation => "second_conversation",
            Self::UnknownItems(_) => "unknown_items",
            Self::NamesFile => "names_file",
            Self::KeyReused => "key_reused",
            Self::NothingToSeal => "nothing_to_seal",
            Self::Unavailable => "unavailable",
            Self::WriterStopped => "writer_stopped",
        }
    }

    /// Whether a rule said no, as opposed to the operation being unable to run.
    pub fn is_refusal(&self) -> bool {
        match self {
            Self::At(_, error) => error.is_refusal(),
            Self::Log(error) => error.is_refusal(),
            Self::Store(error) => error.is_refusal(),
            Self::UnknownItems(_) | Self::KeyReused => true,
            _ => false,
        }
    }

    /// Whether the input is at fault, so that sending it again cannot help.
    pub fn is_input(&self) -> bool {
        match self {
            Self::At(_, error) => error.is_input(),
            Self::Store(error) => error.is_input(),
            Self::Io(_) | Self::Unavailable | Self::WriterStopped => false,
            _ => true,
        }
    }

    pub(crate) fn at(self, place: impl Display) -> Self {
        Self::At(place.to_string(), self.into())
    }
}

/// An error and its causes, on one line.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    Vec::from_iter(causes.map(ToString::to_string)).join(": ")
}
