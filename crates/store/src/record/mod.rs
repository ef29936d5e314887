//! Writing turns to open episodes.

pub(crate) mod ages;
pub(crate) mod edge;
pub(crate) mod message;
pub(crate) mod prepared;
pub(crate) mod recorder;
mod settle;
pub(crate) mod stream;
pub(crate) mod values;
pub(crate) mod waiting;
pub(crate) mod writing;
