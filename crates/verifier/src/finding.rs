//! One line of a verdict.

use astp_context::Member;
use encoding::{Digest, Uuid};
use serde::Serialize;

/// One thing that was checked, left unchecked, or found wrong.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// A stable name for its kind.
    pub code: &'static str,
    /// The same in words. It may hold text from the document, so escape it for where it is shown.
    pub message: String,
    /// The entries that it is about, where they are few by nature.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<Uuid>,
    /// The messages or plain segments that it is about.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Uuid>,
    /// For `not_covered`: JSON pointers of what no hash covers, with `*` for any index.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// The episode that it is about, in a document that can hold several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub episode_id: Option<String>,
    /// For `hash_mismatch`: which hash.
    #[serde(skip)]
    pub(crate) member: Option<Member>,
    /// Where a root is wrong: the one that the contents give.
    #[serde(skip)]
    pub(crate) found_root: Option<Digest>,
}

impl Finding {
    pub(crate) fn new(code: &'static str, message: impl ToString) -> Self {
        Self {
            code,
            message: message.to_string(),
            entries: Vec::new(),
            messages: Vec::new(),
            fields: Vec::new(),
            episode_id: None,
            member: None,
            found_root: None,
        }
    }

    /// Whether a short account of a verdict needs this check, or this thing that was not checked.
    pub fn is_essential(&self) -> bool {
        self.code.starts_with("trusted_")
            || matches!(
                self.code,
                "untrusted"
                    | "signature"
                    | "content_matches"
                    | "receipt_statement"
                    | "context"
                    | "no_context"
                    | "absence"
                    | "declared_incomplete"
                    | "erased"
                    | "erasure_witnessed"
                    | "destruction"
                    | "completeness"
                    | "dated"
                    | "delay"
                    | "revocation"
                    | "unknown_time_root"
            )
    }
}
