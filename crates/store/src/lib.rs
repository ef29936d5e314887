#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod audit;
mod batch;
mod browse;
mod check;
mod columns;
mod discovery;
mod episode;
mod erase;
mod error;
mod groups;
mod ids;
mod links;
mod open;
mod prove;
mod recorder;
mod records;
mod seal;
mod secrets;
mod stream;
mod witnesses;

pub use astp_context::{
    self, Classification, EntryType, Posture, Provision, Seal, Uuid, proof_of_record::Profile,
};
pub use astp_links;
pub use batch::Batch;
pub use browse::{EpisodeSummary, Found, SegmentSummary};
pub use check::{CheckReport, Problem};
pub use discovery::Routed;
pub use erase::{Erased, Erasure};
pub use error::Error;
pub use groups::NewVersion;
pub use ids::Kind;
pub use links::Swept;
pub use open::Store;
pub use prove::Disclosure;
pub use recorder::{MAX_RETAINED_LENGTH, Prepared, Recorder};
pub use seal::{CLOSING_SEGMENT, RECORDER};

type Result<T, E = Error> = std::result::Result<T, E>;
