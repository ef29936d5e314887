//! Writing turns to open episodes.

pub(crate) mod message;
pub(crate) mod prepared;
pub(crate) mod recorder;
pub(crate) mod stream;
pub(crate) mod strict;
pub(crate) mod values;
pub(crate) mod writing;
