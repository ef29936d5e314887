//! One file for each page and the forms that it sends.

pub(crate) mod context;
pub(crate) mod conversation;
pub(crate) mod erase;
pub(crate) mod hand_over;
pub(crate) mod health;
pub(crate) mod holds;
pub(crate) mod list;
pub(crate) mod receipts;
pub(crate) mod search;
pub(crate) mod sign_in;
mod turns;
mod words;

/// Each entry's path and name, and the sections that belong to it.
pub(crate) const MENU: [(&str, &str, &[&str]); 5] = [
    ("/", "Conversations", &["", "filter", "conversations", "replies", "hand-over"]),
    ("/search", "Search", &["search"]),
    ("/requests", "Requests", &["requests", "erase", "receipts"]),
    ("/holds", "Holds", &["holds"]),
    ("/health", "Health", &["health"]),
];
