//! Why something is erased, and how.

use std::time::Duration;

use encoding::{json::Value, object};

use crate::{Age, open::READER_TIMEOUT};

/// Why turns are erased, and by whom. These words go on the tombstone, and can never be erased.
#[derive(Debug, Clone)]
#[must_use]
pub struct Erasure {
    pub(super) authority: String,
    pub(super) request: String,
    pub(super) by: String,
    pub(super) older_than: Option<Age>,
    pub(super) skip_held: bool,
    pub(super) give_space_back: bool,
    pub(super) dry_run: bool,
    pub(super) timeout: Duration,
}

impl Erasure {
    /// Names the obligation invoked, such as `GDPR-Art17`. [`Self::request`] and [`Self::by`] must follow.
    pub fn under(authority: &str) -> Self {
        Self {
            authority: authority.into(),
            request: String::new(),
            by: String::new(),
            older_than: None,
            skip_held: false,
            give_space_back: false,
            dry_run: false,
            timeout: READER_TIMEOUT,
        }
    }

    /// Names the request.
    pub fn request(self, request_id: &str) -> Self {
        Self { request: request_id.into(), ..self }
    }

    /// Names who erases.
    pub fn by(self, who: &str) -> Self {
        Self { by: who.into(), ..self }
    }

    /// Of the episodes chosen, takes only the turns of this age or more, and the labels once that is
    /// every turn. Held episodes are passed over.
    pub fn older_than(self, age: Age) -> Self {
        Self { older_than: Some(age), skip_held: true, ..self }
    }

    /// Whether to pass over held episodes, and not to refuse the whole erasure.
    pub fn skip_held(self, skip_held: bool) -> Self {
        Self { skip_held, ..self }
    }

    /// Whether to [compact](crate::Store::compact) the store afterwards, if there is space to gain.
    pub fn give_space_back(self, give_space_back: bool) -> Self {
        Self { give_space_back, ..self }
    }

    /// Whether only to say what would go. That needs no authority, request or name.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// How long to wait for readers that hold the old bytes in view. Five seconds by default.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }
}

/// What an audit record says of why something was erased.
pub(crate) fn reason(authority: &str, request_id: &str) -> Value {
    object! { "erasure_authority" => authority, "erasure_request_id" => request_id }
}
