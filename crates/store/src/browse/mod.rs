//! What a person needs to look through a large store: everything here reads a bounded part of it.

pub(crate) mod access;
pub(crate) mod health;
pub(crate) mod latest;
pub(crate) mod piece;
pub(crate) mod progress;
