//! Trust through a transparency log.

mod audit;
mod exported;
mod member;
pub(crate) mod receipt;
mod receipt_outline;
mod shown;

use astp_core::anchor::Leaf;
use tlog::{Checkpoint, Untrusted, Vouched, rfc6962::Frontier, tiles};

pub use audit::{ErasedLeaf, LogVerdict, SealedLeaf, verify_log};
pub use exported::ExportedLog;
pub(crate) use shown::{Shown, check};

use crate::{Voucher, VoucherKind};

/// Why some files are not an exported log.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LogError {
    /// The file `checkpoint` could not be read.
    #[error("its file `checkpoint`: {0}; give the folder that `ctxseal log export` wrote")]
    NoCheckpoint(std::io::Error),
    /// That file is not a checkpoint.
    #[error("its file `checkpoint`: {0}")]
    Checkpoint(#[from] tlog::FormatError),
    /// The tiles are not those of the checkpoint, or could not be read.
    #[error(transparent)]
    Tiles(#[from] tiles::ReadError),
    /// The leaf at this index is of no kind that this version knows.
    #[error("leaf {0} is of no kind that this version of ctxseal knows")]
    UnknownLeaf(u64),
}

impl LogError {
    /// Whether the files were read and are wrong, as opposed to being unreadable.
    pub fn is_refusal(&self) -> bool {
        !matches!(self, Self::NoCheckpoint(_) | Self::Tiles(tiles::ReadError::Io(..)))
    }
}

/// Gives the bytes of the file at a path within an exported log, such as `tile/0/000`.
pub trait Fetch: FnMut(&str) -> std::io::Result<Vec<u8>> {}

impl<F: FnMut(&str) -> std::io::Result<Vec<u8>>> Fetch for F {}

fn read_checkpoint(fetch: &mut impl Fetch) -> Result<Checkpoint, LogError> {
    let bytes = fetch(tiles::CHECKPOINT).map_err(LogError::NoCheckpoint)?;
    Ok(Checkpoint::from_saved(&String::from_utf8_lossy(&bytes))?)
}

/// Has `visit` see each leaf, with the tree that ends in it, and checks that they make `checkpoint`.
fn read_leaves(
    checkpoint: &Checkpoint,
    fetch: impl Fetch,
    mut visit: impl FnMut(Leaf, &Frontier),
) -> Result<(), LogError> {
    let mut unknown = None;
    tiles::read(checkpoint.head(), fetch, |entry, tree| match Leaf::from_bytes(entry) {
        Some(leaf) => visit(leaf, tree),
        None => unknown = unknown.or(Some(tree.size() - 1)),
    })?;
    unknown.map_or(Ok(()), |index| Err(LogError::UnknownLeaf(index)))
}

fn code(untrusted: &Untrusted) -> &'static str {
    match untrusted {
        Untrusted::UnknownLog => "unknown_log",
        Untrusted::NoQuorum { .. } => "too_few_cosignatures",
        _ => "bad_log_signature",
    }
}

/// The log's own key, which is the recorder's word, and each witness.
fn vouchers(vouched: &Vouched) -> impl Iterator<Item = Voucher> {
    let voucher = |kind, key: &tlog::Key, since| Voucher {
        name: Some(key.name().into()),
        key: Some(key.to_string()),
        since,
        ..Voucher::new(kind)
    };
    let witnesses = vouched.cosignatures.iter();
    let witnesses =
        witnesses.map(move |own| voucher(VoucherKind::Witness, &own.key, Some(own.time)));
    witnesses.chain([voucher(VoucherKind::Recorder, &vouched.log, None)])
}

/// Who vouches that `what` is in the log, and since when.
fn who_vouches(what: &str, vouched: &Vouched) -> String {
    let origin = vouched.log.name();
    let names = Vec::from_iter(vouched.cosignatures.iter().map(|own| own.key.name())).join(", ");
    match vouched.time {
        Some(time) => {
            format!("{what} existed before {time} in the log {origin}, cosigned by {names}")
        }
        None => format!(
            "only the recorder vouches for {what}: no witness of the policy cosigned its log, {origin}"
        ),
    }
}
