#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod assertion;
mod declaration;
mod discovery;
mod event;
mod health;
mod history;
mod lifecycle;
mod link;
mod link_type;
mod membership;
pub mod proofs;
mod records;
mod resumption;
mod signal;
mod version;
mod violation;

pub use assertion::{End, Facts, NewLink};
pub use astp_core::{self, Timestamp, Uuid};
pub use declaration::{Capability, Declaration, DeclarationHash};
pub use discovery::{Candidate, Decision, Proposal, RejectionReason, Route, Thresholds};
pub use event::{Act, EventType};
pub use health::{Health, Resolution, Trigger};
pub use lifecycle::{EscalationReason, Tracked, quarantine_queue};
pub use link::{Form, Link, LinkHash};
pub use link_type::LinkType;
pub use membership::{Group, Membership, MembershipHash, NewMembership, Role};
pub use records::{Findings, Records};
pub use resumption::{Loaded, resume};
pub use signal::{Signal, SignalHash, SignalType};
pub use version::{Bump, Change, Version};
pub use violation::Violation;
