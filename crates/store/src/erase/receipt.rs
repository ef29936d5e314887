//! The receipt of a request. It is written as it is read, and only the leaf of each tombstone is held.

use std::io::{self, Write};

use astp_context::{
    ErasedConversation, ErasureReceipt, HashedTombstone, LeafChain, MessageTombstone, Statement,
    Tombstone, Uuid,
};
use astp_core::anchor::{DatedCheckpoint, Leaf, LoggedErasure};
use ctxseal_db::{Db, EntryRow, EpisodeRow, ErasureRow, Track};
use serde::Serialize;

use super::{
    erasures::{each_erased, each_turn, episodes_of_request, is_of_request},
    plan::is_erasable,
};
use crate::{
    Error, Result, Store, audit,
    json_writer::{JsonWriter, List},
    log::{self, Prover},
    read::{entry::Binder, ids::Located},
};

const ONE_PAGE: usize = 20_000;
const TOO_MANY: &str =
    "that is more than the 20,000 erasures that one page takes; write the receipt as .json";

/// How many erasures a receipt lists.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ReceiptTotals {
    /// All of them.
    pub erased: usize,
    /// Those that are not final yet.
    pub pending: usize,
    /// The episodes that they are in.
    pub episodes: usize,
}

/// What must be known before a receipt can be signed.
struct Outline {
    /// Its conversations, and what is pending.
    receipt: ErasureReceipt,
    /// The leaf of each entry's tombstone, and where the log has it.
    entries: Vec<(Leaf, u64)>,
    messages: Vec<(Leaf, u64)>,
}

/// The members of an [`ErasureReceipt`].
#[derive(Serialize)]
struct Document<'a> {
    format: &'static str,
    erasure_request_id: Option<&'a str>,
    conversations: &'a [ErasedConversation],
    entries: List<'a, HashedTombstone>,
    messages: List<'a, MessageTombstone>,
    pending: &'a [Uuid],
    log: LogMember<'a>,
    statement: Statement,
}

#[derive(Serialize)]
struct LogMember<'a> {
    erasures: List<'a, LoggedErasure>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    stamps: Vec<DatedCheckpoint>,
}

impl Store {
    /// Writes the receipt of one request, or of all, as the JSON of an [`ErasureReceipt`]: each
    /// tombstone with the proof that the log holds it, under the signature of the log's key.
    pub fn write_receipt(
        &self,
        request_id: Option<&str>,
        out: impl Write,
    ) -> Result<ReceiptTotals> {
        self.read_log(|db| write(db, request_id, usize::MAX, out))
    }

    /// The same JSON, to be drawn as a page. It is refused if a browser would not open that with ease.
    pub fn receipt_to_draw(&self, request_id: Option<&str>) -> Result<(String, ReceiptTotals)> {
        let mut json = Vec::new();
        let totals = self.read_log(|db| write(db, request_id, ONE_PAGE, &mut json))?;
        Ok((String::from_utf8(json).map_err(io::Error::other)?, totals))
    }
}

fn write(
    db: &Db,
    request_id: Option<&str>,
    limit: usize,
    out: impl Write,
) -> Result<ReceiptTotals> {
    let Outline { receipt, entries, messages } = outline(db, request_id)?;
    let erased = entries.len() + messages.len();
    if erased == 0 {
        return Err(Error::NothingErased);
    } else if erased > limit {
        return Err(Error::BadValue(TOO_MANY));
    }
    let leaves = || entries.iter().chain(&messages).copied();
    let mut chain = LeafChain::default();
    chain.extend(leaves().map(|(leaf, _)| leaf));
    let signer = log::key::signer(db)?;
    let note = signer.sign(receipt.statement_text(chain)).to_string();
    let prover = Prover::of(db, leaves().map(|(_, position)| position))?;

    let json = JsonWriter::default();
    let entries = json.list(|push| {
        each_erased(db, request_id, &[Track::Entries], |binder, turn, erasure| {
            let Located::Entry(entry) = turn else { return Ok(()) };
            push(entry_tombstone(binder, &entry, &erasure)?.into())
        })
    });
    let messages = json.list(|push| {
        each_erased(db, request_id, &[Track::Segments, Track::Signals], |binder, turn, erasure| {
            let Located::Node(message) = turn else { return Ok(()) };
            push(erasure.of_message(binder.episode.episode_id, &message))
        })
    });
    let erasures = json.list(|push| {
        for (leaf, position) in leaves() {
            push(prover.erasure(leaf, position)?)?;
        }
        Ok(())
    });
    let last = leaves().map(|(_, position)| position).max().unwrap_or_default();
    let document = Document {
        format: ErasureReceipt::FORMAT,
        erasure_request_id: request_id,
        conversations: &receipt.conversations,
        entries,
        messages,
        pending: &receipt.pending,
        log: LogMember { erasures, stamps: prover.stamps(last)? },
        statement: Statement { key: signer.key().to_string(), note },
    };
    json.write(out, &document)?;
    Ok(ReceiptTotals {
        erased,
        pending: receipt.pending.len(),
        episodes: receipt.conversations.len(),
    })
}

fn outline(db: &Db, request_id: Option<&str>) -> Result<Outline> {
    let is_pending = db.pending_erasures()?;
    let mut receipt = ErasureReceipt::new(request_id);
    let mut entries = Vec::new();
    let mut messages = Vec::new();
    for episode in episodes_of_request(db, request_id)? {
        let episode = episode?;
        let episode_id = episode.episode_id;
        let positions = db.tombstone_positions(episode_id)?;
        let mut binder = Binder::new(db, &episode);
        let mut whole = db.labels(episode.key)?.is_empty();
        each_turn(db, &episode, request_id, Track::ALL, |turn, erasure| {
            whole &= !is_erasable(&turn);
            let Some(erasure) = erasure else { return Ok(()) };
            let position = *positions.get(&turn.id()).ok_or_else(|| log::not_logged(episode_id))?;
            match &turn {
                Located::Entry(row) => {
                    entries.push((entry_tombstone(&mut binder, row, &erasure)?.leaf(), position))
                }
                Located::Node(row) => {
                    messages.push((erasure.of_message(episode_id, row).leaf(), position))
                }
            }
            if is_pending(&erasure) {
                receipt.pending.push(turn.id());
            }
            Ok(())
        })?;
        receipt.conversations.push(conversation(db, &episode, request_id, whole)?);
    }
    Ok(Outline { receipt, entries, messages })
}

fn entry_tombstone(
    binder: &mut Binder,
    entry: &EntryRow,
    erasure: &ErasureRow,
) -> Result<Tombstone> {
    let episode_id = binder.episode.episode_id;
    let hash = match binder.episode.seal {
        Some(_) => binder.hash(entry)?,
        // Under schema 1, only the seal gave an erased entry its tombstone.
        None => erasure.entry_hash.ok_or(Error::NotSealed(episode_id))?.into(),
    };
    Ok(erasure.of_entry(episode_id, entry.entry_id, hash))
}

/// Adds up the labels and sources that the request took from an episode.
fn conversation(
    db: &Db,
    episode: &EpisodeRow,
    request_id: Option<&str>,
    whole: bool,
) -> Result<ErasedConversation> {
    let episode_id = episode.episode_id;
    let mut records = db.chain_of_type(&episode_id.to_string(), audit::SOURCE_FORGOTTEN)?;
    records.retain(|record| {
        is_of_request(
            request_id,
            record.forward()["erasure_request_id"].as_str().unwrap_or_default(),
        )
    });
    let total = |name| records.iter().map(|record| audit::number(record, name)).sum();
    Ok(ErasedConversation { episode_id, whole, labels: total("labels"), sources: total("sources") })
}
