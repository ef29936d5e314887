#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod audit;
mod backup;
mod batch;
mod browse;
mod chain;
mod check;
mod clock;
mod conversation;
mod discovery;
mod entry;
mod episode;
mod erase;
mod error;
mod export;
mod groups;
mod holds;
mod hosts;
mod ids;
mod kept;
mod keys;
mod labels;
mod ledger;
mod links;
mod location;
mod log;
mod message;
mod notice;
mod open;
#[cfg_attr(not(feature = "postgres"), path = "no_postgres.rs")]
mod postgres;
mod prepared;
mod private;
mod prove;
mod receipts;
mod recorder;
mod records;
mod restore;
mod retention;
mod rotation;
mod rows;
mod seal;
mod search;
mod select;
mod settings;
mod sqlite;
mod stream;
mod strict;
mod times;
mod tombstones;
mod transcripts;
mod transfer;
mod trees;
mod witness_state;
mod witnesses;
mod writing;

pub use astp_context::{
    self, Classification, EntryType, MessageKind, Posture, Provision, Seal, Uuid,
    proof_of_record::Profile,
};
pub use astp_core::{
    episode::Status,
    protocol::{Adapter, History, TransparencyLog},
};
pub use astp_links;
pub use backup::Backup;
pub use batch::Batch;
pub use browse::{EpisodeSummary, SegmentSummary};
pub use check::{CheckReport, Problem};
pub use conversation::{ErasureNote, Turn, TurnKind};
pub use discovery::Routed;
pub use erase::{Erased, Erasure};
pub use error::Error;
pub use groups::NewVersion;
pub use holds::Hold;
pub use hosts::{Overdue, Ticket};
pub use ids::Kind;
pub use keys::Signed;
pub use labels::{Label, Labels};
pub use links::Swept;
pub use location::Location;
pub use log::{Cosigning, LogExport, NotCosigned, WitnessAnswer, read_log_file};
pub use message::NewMessage;
pub use notice::Notice;
pub use open::Store;
pub use prepared::{MAX_RETAINED_LENGTH, Prepared};
pub use prove::Disclosure;
pub use receipts::ErasureSummary;
pub use recorder::Recorder;
pub use restore::{Restored, RestoredLog};
pub use retention::Retention;
pub use rotation::{KeysDestroyed, Rotation};
pub use seal::{CLOSING_SEGMENT, RECORDER};
pub use search::{Found, FoundLabel, FoundMessage, Match, Matches, Query, Unsearched};
pub use select::Selector;
pub use settings::{Setting, Settings};
pub use times::{Age, Period};
pub use tlog;
pub use transcripts::Reveal;
pub use witness_state::WitnessState;

type Result<T, E = Error> = std::result::Result<T, E>;
