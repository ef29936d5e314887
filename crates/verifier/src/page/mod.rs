//! Conversations and verdicts as HTML, with no script and nothing to load.
//!
//! [`Turn`] draws one turn from plain data, for any page that uses [`STYLE`].
//!
//! ```
//! use ctxseal_verifier::page::{Body, Turn, TurnKind};
//!
//! let turn = Turn::new(1, TurnKind::Reply, "support", Body::Shown(b"<b>Refunded</b>"));
//! assert!(turn.html("turn-1").contains("&#60;b&#62;Refunded"));
//! ```

mod article;
mod content;
mod context;
mod conversation;
mod difference;
mod episode;
mod failure;
mod hidden;
mod json;
mod placed;
mod reader;
mod receipt;
mod reply;
mod sentences;
mod standing;
mod text;
mod turn;
mod turn_order;
mod whole;

pub(crate) use difference::Difference;
pub(crate) use reader::Supplied;

pub use text::{Marked, Name};
pub use turn::{Body, Erasure, Turn, TurnKind};
pub(crate) use whole::{Maker, Page};

/// The style sheet of every page.
pub const STYLE: &str = include_str!("../../templates/report.css");
