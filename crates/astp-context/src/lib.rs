#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod call;
mod chain_proof;
mod changes;
mod commitment;
mod context;
mod context_proof;
mod entry;
mod entry_proof;
mod entry_set;
mod erasure;
mod findings;
mod manifest;
mod message;
mod message_proof;
mod message_tombstone;
mod outline;
mod places;
mod position;
pub mod proof_of_record;
mod provision;
mod receipt;
mod reply;
mod role;
mod seal;
mod stored_entry;
mod stored_message;
mod transcript;
mod violation;

pub use astp_core::{self, Digest, EpisodeRoot, Segment, Text, Timestamp, Uuid};
pub use call::{Call, CallLabels, Content, Excerpt, Given, LoggedTurn, ParentSpan, Part, Report};
pub use chain_proof::{ChainProof, Chained};
pub use changes::{ChangeTracker, Changes};
pub use commitment::{Committer, ContentHash, Salt, commit};
pub use context::{Outcome, Place, PlaceHash, Run, SealedCall, SeenBy};
pub use context_proof::{ProvenRun, ProvenTurn, TurnProof};
pub use entry::{Capture, Entry, EntryHash, EntryType, ErasureState, SideChannel, Verifiability};
pub use entry_proof::EntryProof;
pub use entry_set::{EntrySet, entry_hashes};
pub use erasure::{Codicil, HashedTombstone, Tombstone, TombstoneHash};
pub use findings::{Findings, Member};
pub use manifest::{
    ContextLeaves, ContextTree, ContextTreeRoot, Inclusion, Manifest, ManifestHash, Posture,
};
pub use merkle::PathError;
pub use message::{
    Before, InputsHash, Message, MessageHash, MessageKind, TimeSource, commit_message,
};
pub use message_proof::MessageProof;
pub use message_tombstone::MessageTombstone;
pub use outline::{Outline, Outlines};
pub use places::{ListedPlace, Places};
pub use position::Positions;
pub use proof_of_record::ProofOfRecord;
pub use provision::{Classification, Provision, check_random};
pub use receipt::{ErasedConversation, ErasureReceipt, LeafChain, Statement, reference};
pub use reply::{Reply, ReplyPart, exact_json};
pub use role::Role;
pub use seal::{Episode, Seal, preimage_v3};
pub use transcript::{Opening, Transcript};
pub use violation::Violation;
