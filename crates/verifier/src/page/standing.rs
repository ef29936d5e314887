//! Who vouches for a document.

use std::collections::HashSet;

use encoding::{Digest, Timestamp};

use super::{conversation::Conversation, episode::Episode};
use crate::{Dating, Verdict, Voucher, VoucherKind, words::listed};

const MILLIS_A_DAY: u64 = 24 * 60 * 60 * 1000;

/// The strongest thing that can be said of a document that passed.
pub(super) enum Standing<'a> {
    /// Outside witnesses signed it, under keys that were given.
    Witnessed(Signers<'a>),
    Issued(Signers<'a>),
    /// A time-stamping authority, or the witnesses of a log, say by when it existed.
    Dated(Dating),
    /// An outsider vouches for only the conversations with these numbers.
    Partly(Vec<usize>),
    Root,
    /// Someone signed the conversations with these numbers, under a key that was not given.
    Unconfirmed(Vec<usize>),
    Recorder,
    Nobody,
}

pub(super) struct Signers<'a>(pub Vec<&'a Voucher>);

impl<'a> Standing<'a> {
    pub(super) fn of(verdict: &'a Verdict, conversations: &[Conversation]) -> Self {
        let of_kind =
            |kind| Vec::from_iter(verdict.vouchers().iter().filter(|voucher| voucher.kind == kind));
        // A log's witnesses, whose keys are no fingerprints, count only by when they signed.
        let mut witnesses = of_kind(VoucherKind::Witness);
        witnesses.retain(|witness| {
            witness.key.as_ref().is_some_and(|key| key.parse::<Digest>().is_ok())
        });
        let issuers = of_kind(VoucherKind::Issuer);
        let dated_or_witnessed = verdict.episodes().iter().filter(|episode| {
            episode.existed_by.is_some()
                || episode.vouchers.iter().any(|voucher| voucher.kind == VoucherKind::Witness)
        });
        let ids = HashSet::<_>::from_iter(dated_or_witnessed.map(|episode| &episode.episode_id));
        let vouched = numbers_where(conversations, |episode| ids.contains(&episode.id));
        let signed = numbers_where(conversations, |episode| !episode.witnesses.is_empty());
        if !witnesses.is_empty() {
            Self::Witnessed(Signers(witnesses))
        } else if !issuers.is_empty() {
            Self::Issued(Signers(issuers))
        } else if let Some(dating) = verdict.dating() {
            Self::Dated(dating)
        } else if !vouched.is_empty() && vouched.len() < conversations.len() {
            Self::Partly(vouched)
        } else if !of_kind(VoucherKind::Root).is_empty() {
            Self::Root
        } else if !signed.is_empty() {
            Self::Unconfirmed(signed)
        } else if !of_kind(VoucherKind::Recorder).is_empty() {
            Self::Recorder
        } else {
            Self::Nobody
        }
    }

    /// Whether it does not rest on the word of whoever made the record or the page.
    pub(super) fn is_independent(&self) -> bool {
        match self {
            Self::Witnessed(_) | Self::Issued(_) => true,
            Self::Dated(dating) => dating.is_prompt(),
            _ => false,
        }
    }
}

/// The number of each conversation in which every episode `holds`.
fn numbers_where(conversations: &[Conversation], holds: impl Fn(&Episode) -> bool) -> Vec<usize> {
    let chosen =
        conversations.iter().filter(|conversation| conversation.episodes.iter().all(&holds));
    chosen.map(|conversation| conversation.links.0).collect()
}

impl Signers<'_> {
    pub(super) fn names(&self) -> String {
        listed(self.0.iter().filter_map(|voucher| voucher.name.as_deref()))
    }

    /// How many whole days after the last turn they had signed, if that is any.
    pub(super) fn days_late(&self, conversations: &[Conversation]) -> Option<u64> {
        let turns = conversations.iter().flat_map(Conversation::turns);
        let last = turns.filter_map(|placed| placed.turn.time).max()?;
        let days = self.since()?.millis().saturating_sub(last.millis()) / MILLIS_A_DAY;
        (days > 0).then_some(days)
    }

    /// The time by which all of them had signed.
    pub(super) fn since(&self) -> Option<Timestamp> {
        self.0.iter().filter_map(|voucher| voucher.since).max()
    }
}
