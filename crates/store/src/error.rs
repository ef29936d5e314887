use std::{io, path::PathBuf};

use astp_context::{Uuid, Violation};

use crate::Kind;

/// Why the store did not do something. Unless it says otherwise, nothing was written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A rule of context commitment refused it.
    #[error(transparent)]
    Violation(#[from] Violation),
    /// A rule of linking or grouping refused it.
    #[error(transparent)]
    LinkViolation(#[from] astp_links::Violation),
    /// A write to this sealed episode.
    #[error("episode {0} is sealed and takes no more writes (G-1)")]
    Sealed(Uuid),
    /// A proof of this open episode.
    #[error("episode {0} is not sealed yet, so it has no root to prove (G-40)")]
    NotSealed(Uuid),
    /// An episode with this id exists already.
    #[error("the episode id {0} is already used")]
    EpisodeExists(Uuid),
    /// A name that cannot be used.
    #[error("{0}")]
    BadName(&'static str),
    /// This entry has no content to give: the reason follows.
    #[error("entry {0} has no content in the store: it {1}")]
    NoContent(Uuid, &'static str),
    /// Content too long to keep.
    #[error(
        "content is longer than the limit of 512 MiB for a retained entry; commit it without retaining it"
    )]
    TooLongToRetain,
    /// Nothing has this id or prefix.
    #[error("no {0} has the id {1}")]
    NotFound(Kind, String),
    /// Several things have this prefix.
    #[error("more than one {0} has an id starting with {1}; give more of it")]
    Ambiguous(Kind, String),
    /// There is no store in this folder.
    #[error("there is no store at {}", .0.display())]
    NoStore(PathBuf),
    /// The database is some other program's.
    #[error("the database is not a ctxseal store")]
    NotAStore,
    /// The store has this schema version, from a later release.
    #[error("the store has schema version {0}, which needs a newer ctxseal; it was left untouched")]
    NewerSchema(u32),
    /// An erasure is committed, but its bytes may remain in the write-ahead log.
    #[error(
        "the erasure is recorded but not finished: the write-ahead log may still hold the bytes, \
         because {0}. Run it again; the next open of the store also finishes it"
    )]
    ErasureUnfinished(String),
    /// A batch went on after one of its writes failed.
    #[error("an earlier write of this batch failed, so none of it was stored")]
    BatchFailed,
    /// What is stored contradicts itself.
    #[error("the store is damaged: {0}")]
    Damaged(String),
    /// Reading or writing a file failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// SQLite failed.
    #[error("the store's database: {0}")]
    Database(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Whether a rule said no, as opposed to the operation being unable to run.
    pub fn is_refusal(&self) -> bool {
        match self {
            Self::Violation(violation) => {
                !matches!(violation, Violation::ContentTooLong | Violation::ContentLength)
            }
            Self::LinkViolation(_)
            | Self::Sealed(_)
            | Self::NotSealed(_)
            | Self::EpisodeExists(_)
            | Self::NoContent(..)
            | Self::Damaged(_) => true,
            _ => false,
        }
    }
}

#[doc(hidden)]
impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::Error::{
            FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType,
        };
        match error {
            FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..) => {
                Self::Damaged(error.to_string())
            }
            _ => Self::Database(error.into()),
        }
    }
}
