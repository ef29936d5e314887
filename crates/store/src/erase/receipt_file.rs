//! Signing a receipt, and writing it out one tombstone and one proof at a time.

use std::{
    cell::{Cell, RefCell},
    io::{self, Write},
};

use astp_context::{ErasureReceipt, HashedTombstone, LeafChain, Statement};
use astp_core::anchor::{Leaf, LoggedErasure};
use ctxseal_db::LeafRow;
use serde::{
    Serialize, Serializer,
    ser::{self, SerializeMap, SerializeSeq},
};

use super::receipts::{Draft, ErasedTurn};
use crate::{
    Error, Result, Store,
    log::{self, Prover},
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

impl Store {
    /// Writes the receipt of one request, or of all, as the JSON of an [`ErasureReceipt`]: each
    /// tombstone with the proof that the log holds it, under the signature of the log's key.
    pub fn write_receipt(
        &self,
        request_id: Option<&str>,
        out: impl Write,
    ) -> Result<ReceiptTotals> {
        self.write_receipt_within(usize::MAX, request_id, out)
    }

    /// The same JSON, to be drawn as a page. It is refused if a browser would not open that with ease.
    pub fn receipt_to_draw(&self, request_id: Option<&str>) -> Result<(String, ReceiptTotals)> {
        let mut json = Vec::new();
        let totals = self.write_receipt_within(ONE_PAGE, request_id, &mut json)?;
        Ok((String::from_utf8(json).map_err(io::Error::other)?, totals))
    }

    fn write_receipt_within(
        &self,
        limit: usize,
        request_id: Option<&str>,
        out: impl Write,
    ) -> Result<ReceiptTotals> {
        self.read_log(|db| {
            let draft = Draft::of(db, request_id)?;
            if draft.turns.len() > limit {
                return Err(Error::BadValue(TOO_MANY));
            }
            let mut leaves = LeafChain::default();
            leaves.extend(draft.turns.iter().map(ErasedTurn::leaf));
            let signer = log::signer(db)?;
            let note = signer.sign(draft.receipt.statement_text(leaves)).to_string();
            let document = Document {
                statement: Statement { key: signer.key().to_string(), note },
                prover: Prover::new(db)?.into(),
                failure: None.into(),
                draft: &draft,
            };
            let written = serde_json::to_writer_pretty(out, &document);
            written.map_err(|error| {
                document.failure.take().unwrap_or_else(|| io::Error::from(error).into())
            })?;
            Ok(ReceiptTotals {
                erased: draft.turns.len(),
                pending: draft.receipt.pending.len(),
                episodes: draft.receipt.conversations.len(),
            })
        })
    }
}

struct Document<'a> {
    draft: &'a Draft,
    statement: Statement,
    prover: RefCell<Prover<'a>>,
    /// Why a proof could not be made, which a serializer passes on only as text.
    failure: Cell<Option<Error>>,
}

/// The member `log`.
struct Log<'a, 'db>(&'a Document<'db>);

/// A list whose items are made as they are written.
struct Lazy<F>(F);

impl Serialize for Document<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Draft { receipt, turns, .. } = self.draft;
        let (entries, messages) = turns.split_at(turns.partition_point(|turn| !turn.is_message));
        let entries = || entries.iter().map(|turn| Some(HashedTombstone::from(turn.as_entry())));
        let messages = || messages.iter().map(|turn| Some(turn.as_message()));
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("format", ErasureReceipt::FORMAT)?;
        map.serialize_entry("erasure_request_id", &receipt.erasure_request_id)?;
        map.serialize_entry("conversations", &receipt.conversations)?;
        map.serialize_entry("entries", &Lazy(entries))?;
        map.serialize_entry("messages", &Lazy(messages))?;
        map.serialize_entry("pending", &receipt.pending)?;
        map.serialize_entry("log", &Log(self))?;
        map.serialize_entry("statement", &self.statement)?;
        map.end()
    }
}

impl Serialize for Log<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(document) = self;
        let proofs =
            || document.draft.turns.iter().map(|turn| document.unless_failed(document.prove(turn)));
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("erasures", &Lazy(proofs))?;
        let stamps =
            document.unless_failed(document.prover.borrow().stamps()).ok_or_else(failed)?;
        if !stamps.is_empty() {
            map.serialize_entry("stamps", &stamps)?;
        }
        map.end()
    }
}

impl Document<'_> {
    fn prove(&self, turn: &ErasedTurn) -> Result<LoggedErasure> {
        let leaf @ Leaf::Erasure { episode_id, erased_id, tombstone_hash } = turn.leaf() else {
            unreachable!("a tombstone has the leaf of an erasure");
        };
        let row = LeafRow { position: turn.position, ..LeafRow::queued(leaf, None)? };
        let proof = self.prover.borrow_mut().proof(&row)?;
        Ok(LoggedErasure { episode_id, erased_id, tombstone_hash, proof })
    }

    fn unless_failed<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.failure.set(Some(error))).ok()
    }
}

impl<F: Fn() -> I, I: Iterator<Item = Option<T>>, T: Serialize> Serialize for Lazy<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        for item in self.0() {
            list.serialize_element(&item.ok_or_else(failed)?)?;
        }
        list.end()
    }
}

fn failed<E: ser::Error>() -> E {
    E::custom("a part of the receipt could not be made")
}
