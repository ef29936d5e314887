//! Calls to a model. The three APIs differ in their members, which never clash, so one reader serves.

pub(crate) mod batch;
pub(crate) mod exchange;
pub(crate) mod pairing;
pub(crate) mod request;
pub(crate) mod response;
pub(crate) mod stream;
