use encoding::{canonical, json, nfc};

use super::Record;

/// The `delta_type` of a record which admits that the writer's clock had been ahead, and was set back.
pub const CLOCK_RESET: &str = "CLOCK_RESET";

/// Why a record does not continue its chain.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Break {
    /// Its key is another chain's.
    #[error("it belongs to another chain")]
    ForeignKey,
    /// Its sequence number is not its position.
    #[error("its sequence number is out of place, so a record is missing or moved")]
    Sequence,
    /// It does not bind the record before it.
    #[error("its prior hash is not the hash of the record before it")]
    PriorHash,
    /// A delta is not its own canonical form.
    #[error("a delta is not canonical JSON")]
    NotCanonical,
    /// Its hash does not recompute.
    #[error("its hash does not recompute from its fields")]
    RecordHash,
    /// Its logical clock does not rise (G-4).
    #[error("its logical clock is not above that of the record before it, so it may be backdated")]
    LogicalClock,
    /// Its time is before that of the record before it (§9.1).
    #[error("it is dated before the record before it, so it may be backdated")]
    WallClock,
}

/// The first record at which a chain fails.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("audit record {position} breaks its chain: {cause} (§8.2)")]
#[non_exhaustive]
pub struct ChainError {
    /// Its position, from 1.
    pub position: u64,
    /// Why.
    pub cause: Break,
}

/// Verifies the chain `chain_key` from its first record (§8.2). An empty chain verifies.
pub fn verify_chain<'a>(
    chain_key: &str,
    records: impl IntoIterator<Item = &'a Record>,
) -> Result<(), ChainError> {
    let mut prior = None;
    for (record, position) in records.into_iter().zip(1..) {
        let require =
            |holds: bool, cause| holds.then_some(()).ok_or(ChainError { position, cause });
        require(nfc(&record.chain_key) == nfc(chain_key), Break::ForeignKey)?;
        require(record.delta_sequence == position, Break::Sequence)?;
        require(record.prior_audit_hash == prior, Break::PriorHash)?;
        require(
            is_canonical(&record.forward_delta) && is_canonical(&record.reverse_delta),
            Break::NotCanonical,
        )?;
        require(record.hash() == record.record_hash, Break::RecordHash)?;
        prior = Some(record.record_hash);
    }
    Ok(())
}

/// Checks that the logical clock rises (G-4), and that time steps back only at a [`CLOCK_RESET`] (§9.1).
///
/// §8.2 asks for neither, and ASTP's own example chain repeats a clock, so [`verify_chain`] does not.
pub fn verify_clocks<'a>(records: impl IntoIterator<Item = &'a Record>) -> Result<(), ChainError> {
    let mut prior: Option<&Record> = None;
    for (record, position) in records.into_iter().zip(1..) {
        let Some(prior) = prior.replace(record) else { continue };
        if record.episode_time <= prior.episode_time {
            return Err(ChainError { position, cause: Break::LogicalClock });
        }
        if record.wall_clock_time < prior.wall_clock_time && record.delta_type != CLOCK_RESET {
            return Err(ChainError { position, cause: Break::WallClock });
        }
    }
    Ok(())
}

fn is_canonical(delta: &str) -> bool {
    json::parse(delta).and_then(|value| canonical::astp(&value)).is_ok_and(|text| text == delta)
}
