//! The store's transparency log. Each audit record of a seal or an erasure has its leaves there.

pub(crate) mod adapter;
mod authority;
pub(crate) mod checkpoints;
mod cosign;
mod export;
mod files;
pub(crate) mod key;
pub(crate) mod leaves;
mod proofs;
pub(crate) mod sequencer;
pub(crate) mod settings;
mod stamping;
pub(crate) mod stamps;
mod tree;

pub use self::{
    authority::Post,
    cosign::{Cosigning, NotCosigned, WitnessAnswer},
    export::LogExport,
    files::read_log_file,
    stamping::Stamped,
};
pub(crate) use self::{
    proofs::{Prover, not_logged},
    tree::Tree,
};
