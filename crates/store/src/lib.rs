#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod adapter;
mod audit;
mod backup;
mod batch;
mod browse;
mod calls;
mod check;
mod clock;
mod configure;
mod erase;
mod holds;
mod json_writer;
mod labels;
mod ledger;
mod links;
mod log;
mod notice;
mod open;
mod prove;
mod read;
mod record;
mod seal;
mod search;
mod select;
mod settings;

pub use astp_context::{
    self, Classification, EntryType, MessageKind, Posture, Provision, Seal, Uuid,
    proof_of_record::Profile,
};
pub use astp_core::{
    episode::Status,
    protocol::{Adapter, History, TransparencyLog},
};
pub use astp_links;
pub use audit::RECORDER;
pub use backup::Backup;
pub use backup::restore::{Restored, RestoredLog};
pub use batch::Batch;
pub use browse::{
    access::{Access, AccessRecord},
    health::{GapCause, Health},
    latest::Overview,
    piece::{At, Piece},
    progress::SearchProgress,
};
pub use calls::context::{CallWithoutReply, Change, Context, ContextTurn, Notes};
pub use calls::intake::{Intake, IntakeOptions, IntakeWarning, Recorded};
pub use check::{CheckReport, Problem};
pub use ctxseal_db::{
    ErasureRequest, Error, KeysDestroyed, Kind, Label, Location, Progress, Rotation, Waiting,
};
pub use erase::retention::Retention;
pub use erase::{erasures::ErasureSummary, receipt::ReceiptTotals};
pub use erase::{outcome::Erased, request::Erasure};
pub use holds::Hold;
pub use labels::{FoundLabel, Labels};
pub use links::Swept;
pub use links::discovery::Routed;
pub use links::groups::NewVersion;
pub use log::{Cosigning, LogExport, NotCosigned, Post, Stamped, WitnessAnswer, read_log_file};
pub use notice::Notice;
pub use open::Store;
pub use prove::handover::{Handover, Reveal};
pub use prove::turns::Disclosure;
pub use read::conversation::{ErasureNote, Turn, TurnKind};
pub use read::summaries::{EpisodeSummary, SegmentSummary};
pub use record::message::NewMessage;
pub use record::prepared::{MAX_RETAINED_LENGTH, Prepared};
pub use record::recorder::Recorder;
pub use record::waiting::WaitingTotals;
pub use seal::CLOSING_SEGMENT;
pub use seal::keys::Signed;
pub use seal::witness_state::WitnessState;
pub use search::{Found, FoundMessage, FoundWaiting, Match, Matches, Query, Unsearched};
pub use select::Selector;
pub use select::times::{Age, Period};
pub use settings::{Setting, Settings};
pub use tlog;

type Result<T, E = Error> = std::result::Result<T, E>;
