use std::{io, path::PathBuf};

use astp_context::{Uuid, Violation};
use tlog::rfc6962::ProofError;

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
    #[error("episode {0} is sealed and takes no more writes (G-1); record into a new episode")]
    Sealed(Uuid),
    /// A proof of this open episode.
    #[error("episode {0} is not sealed yet, so it has no root to prove (G-40); seal it first")]
    NotSealed(Uuid),
    /// An episode with this id exists already.
    #[error("the episode id {0} is already used; choose another, or leave it out for a random one")]
    EpisodeExists(Uuid),
    /// A name that cannot be used.
    #[error("{0}")]
    BadName(&'static str),
    /// This entry or message has no content to give: the reason follows.
    #[error("{0} has no content in the store: it {1}")]
    NoContent(Uuid, &'static str),
    /// Content too long to keep.
    #[error(
        "content is longer than the limit of 512 MiB for what the store keeps; commit it without retaining it"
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
    #[error(
        "ctxseal.db is not a ctxseal store, and was left untouched; check the path of the store"
    )]
    NotAStore,
    /// The store has this schema version, from a later release.
    #[error("the store has schema version {0}, which needs a newer ctxseal; it was left untouched")]
    NewerSchema(u32),
    /// An erasure is committed, but its bytes may remain in the files of the store.
    #[error(
        "the erasure is recorded but not finished: the store's files may still hold the bytes, \
         because {0}. Run it again; the next open of the store also finishes it"
    )]
    ErasureUnfinished(String),
    /// A batch went on after one of its writes failed.
    #[error("an earlier write of this batch failed, so none of it was stored")]
    BatchFailed,
    /// What is stored contradicts itself.
    #[error("the store is damaged: {0}; restore it from a backup")]
    Damaged(String),
    /// Reading or writing a file failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The database failed.
    #[error("the store's database: {0}")]
    Database(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// There is a store in this folder already.
    #[error("there is a store at {} already; `config` shows and changes its settings", .0.display())]
    StoreExists(PathBuf),
    /// A setting, label, age or time that cannot be read.
    #[error("{0}")]
    BadValue(&'static str),
    /// A write to a store that can only be read.
    #[error(
        "the store is read-only; to change it, make its folder and files writable, or connect to the \
         primary as a role that may write"
    )]
    ReadOnly,
    /// Other connections kept the store for too long.
    #[error("another process kept the store busy for too long; try again once it has finished")]
    Busy,
    /// A proof of this ephemeral segment or signal.
    #[error("{0} is ephemeral or a signal, so it cannot be proven alone; export its whole episode")]
    NotInSpine(Uuid),
    /// This episode is in `SEALING`.
    #[error(
        "episode {0} has fewer witnesses than min_counter_signatures, so it is not sealed yet (G-11); \
         `export` it, have each witness run `witness` on the file, and `witness --import` it"
    )]
    TooFewWitnesses(Uuid),
    /// No link says that the second episode follows from the first.
    #[error(
        "no usable link says that episode {1} follows from episode {0} (§16.5.3); name the earliest \
         first, or add a link"
    )]
    NotLinked(Uuid, Uuid),
    /// A node key's record is refused.
    #[error("{0}; sign with the latest root key, or a new one")]
    Key(#[from] astp_core::protocol::keys::KeyError),
    /// The log's private key should be in this file, and cannot be had from it.
    #[error(
        "the log cannot sign without its key, {}: {}; put the key there, or name its place with \
         `ctxseal config log_key FILE`", .0.display(), .1
    )]
    NoLogKey(PathBuf, io::Error),
    /// It would contradict what the log holds, or what was published of it.
    #[error("{0}")]
    LogConflict(String),
    /// The `log_policy` setting is missing or cannot be used.
    #[error("the log_policy setting: {0}")]
    BadLogPolicy(String),
    /// The time-stamping authority gave no sound stamp: its address and the reason follow.
    #[error("the log was not stamped by {0}")]
    NotStamped(String),
    /// A witness has signed this other root of this episode.
    #[error(
        "this witness has signed another root of episode {0}, {1}, so it signed nothing; \
         the episode has two histories"
    )]
    SecondRoot(Uuid, encoding::Digest),
    /// An erasure in this episode, or a change of its labels, against these holds.
    #[error(
        "episode {episode} is under the hold {names}, so nothing was changed; release that first",
        episode = .0,
        names = .1.join(" and the hold ")
    )]
    Held(Uuid, Vec<String>),
    /// A hold of this name is in force.
    #[error("there is a hold named {0} already; choose another name")]
    HoldExists(String),
    /// No hold of this name is in force.
    #[error("there is no hold named {0}; `hold list` shows them")]
    NoHold(String),
    /// An erasure whose label, episode or agent matches nothing.
    #[error(
        "nothing matches, so nothing was erased; `list` shows what the store has, and `erasures` what it had"
    )]
    NoMatch,
    /// An erasure by age while `retention` is `paused`.
    #[error(
        "erasure by age is off, as it is after a restore, which loses the holds placed since the backup; \
         place those again, then turn it on with `config retention AGE`, or with `config retention ''`"
    )]
    RetentionPaused,
    /// A receipt with nothing to put in it.
    #[error("no entry or message was erased under that request; `erasures` lists what was")]
    NothingErased,
    /// A backup or a restore into this folder, which holds a store or another log's key.
    #[error("{} holds a store or its key already, and was left as it is; choose an empty one", .0.display())]
    FolderInUse(PathBuf),
    /// The database server gives no answer, for this reason.
    #[error("there is no connection to the database: {0}")]
    Unreachable(String),
    /// The connection was lost during a commit, which the server may have carried out.
    #[error(
        "the connection to the database was lost while committing, so the write is stored whole or \
         not at all; look before you repeat it"
    )]
    CommitUnknown,
    /// This key folder cannot serve the store: the reason follows.
    #[error("the key folder {} {}", .0.display(), .1)]
    KeyFolder(PathBuf, String),
    /// A proof of a seal or an erasure whose leaf is still queued.
    #[error(
        "a seal or an erasure has no place in the log yet; try again, as a role that may write"
    )]
    NotNumbered,
    /// A seal as `all_external` of this episode, whose log held an unknown item.
    #[error(
        "all_external is refused for episode {0}, since a model may have been given what ctxseal \
         could not read; seal as declared_only instead"
    )]
    UnreadInput(Uuid),
    /// This turn has no context: the reason follows.
    #[error("{0} {1}")]
    NoContext(Uuid, &'static str),
    /// This file, which was to be recorded, cannot be read.
    #[error("cannot read {}: {}", .0.display(), .1)]
    File(PathBuf, io::Error),
    /// The report with this index was refused, and with it the whole batch.
    #[error("{1}")]
    Report(usize, Box<Error>),
}

impl Error {
    /// A stable name for its kind.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Violation(violation) => violation.code(),
            Self::LinkViolation(violation) => violation.code(),
            Self::Sealed(_) => "sealed",
            Self::NotSealed(_) => "not_sealed",
            Self::EpisodeExists(_) => "episode_exists",
            Self::BadName(_) => "bad_name",
            Self::NoContent(..) => "no_content",
            Self::TooLongToRetain => "too_long_to_retain",
            Self::NotFound(..) => "not_found",
            Self::Ambiguous(..) => "ambiguous_id",
            Self::NoStore(_) => "no_store",
            Self::NotAStore => "not_a_store",
            Self::NewerSchema(_) => "newer_schema",
            Self::ErasureUnfinished(_) => "erasure_unfinished",
            Self::BatchFailed => "batch_failed",
            Self::Damaged(_) => "damaged",
            Self::Io(_) => "io",
            Self::Database(_) => "database",
            Self::StoreExists(_) => "store_exists",
            Self::BadValue(_) => "bad_value",
            Self::ReadOnly => "read_only",
            Self::Busy => "busy",
            Self::Held(..) => "held",
            Self::HoldExists(_) => "hold_exists",
            Self::NoHold(_) => "no_hold",
            Self::NoMatch => "no_match",
            Self::RetentionPaused => "retention_paused",
            Self::NothingErased => "nothing_erased",
            Self::FolderInUse(_) => "folder_in_use",
            Self::Unreachable(_) => "unreachable",
            Self::CommitUnknown => "commit_unknown",
            Self::KeyFolder(..) => "key_folder",
            Self::NotNumbered => "not_numbered",
            Self::UnreadInput(_) => "unknown_items",
            Self::NoContext(..) => "no_context",
            Self::File(..) => "io",
            Self::Report(_, error) => error.code(),
            Self::NotInSpine(_) => "not_in_spine",
            Self::TooFewWitnesses(_) => "too_few_witnesses",
            Self::NotLinked(..) => "not_linked",
            Self::Key(_) => "bad_node_key",
            Self::NoLogKey(..) => "no_log_key",
            Self::LogConflict(_) => "log_conflict",
            Self::BadLogPolicy(_) => "bad_log_policy",
            Self::NotStamped(_) => "not_stamped",
            Self::SecondRoot(..) => "second_root",
        }
    }

    /// Whether the store could not be reached or written to just now, so that the same may succeed later.
    pub fn is_unavailable(&self) -> bool {
        matches!(
            self,
            Self::Busy
                | Self::Unreachable(_)
                | Self::CommitUnknown
                | Self::ReadOnly
                | Self::KeyFolder(..)
        )
    }

    /// Whether what was to be written is at fault, so that the same would fail again.
    pub fn is_input(&self) -> bool {
        match self {
            Self::Damaged(_) => false,
            Self::BadName(_) | Self::TooLongToRetain | Self::File(..) | Self::Report(..) => true,
            _ => self.is_refusal(),
        }
    }

    /// Whether a rule said no, as opposed to the operation being unable to run.
    pub fn is_refusal(&self) -> bool {
        match self {
            Self::Violation(violation) => {
                !matches!(violation, Violation::ContentTooLong | Violation::ContentLength)
            }
            Self::Report(_, error) => error.is_refusal(),
            Self::LinkViolation(_)
            | Self::Sealed(_)
            | Self::NotSealed(_)
            | Self::EpisodeExists(_)
            | Self::Held(..)
            | Self::HoldExists(_)
            | Self::NoMatch
            | Self::RetentionPaused
            | Self::NoContent(..)
            | Self::NoContext(..)
            | Self::UnreadInput(_)
            | Self::NotInSpine(_)
            | Self::TooFewWitnesses(_)
            | Self::NotLinked(..)
            | Self::Key(_)
            | Self::LogConflict(_)
            | Self::SecondRoot(..)
            | Self::Damaged(_) => true,
            _ => false,
        }
    }
}

#[doc(hidden)]
impl From<ProofError> for Error {
    fn from(error: ProofError) -> Self {
        Self::Damaged(format!("the log gives no sound proof: {error}"))
    }
}

encoding::vocabulary! {
    /// The kinds of thing that have an id in the store.
    Kind {
        Episode = "episode",
        Entry = "entry",
        Link = "link",
        Proposal = "proposal",
        Membership = "membership record",
        /// Or a plain segment or signal.
        Message = "message",
        Turn = "entry or message",
    }
}

impl Kind {
    /// The error for an id that nothing of this kind has.
    pub fn not_found(self, id: impl ToString) -> Error {
        Error::NotFound(self, id.to_string())
    }
}
