//! Reading episodes and their turns back.

pub(crate) mod conversation;
pub(crate) mod entry;
pub(crate) mod episode;
pub(crate) mod ids;
pub(crate) mod summaries;
