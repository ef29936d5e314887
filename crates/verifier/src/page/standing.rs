//! Who vouches for a document.

use std::collections::HashSet;

use encoding::Timestamp;

use super::{conversation::Conversation, text::listed};
use crate::{Verdict, Voucher, VoucherKind};

/// The strongest thing that can be said of a document that passed.
pub(super) enum Standing<'a> {
    /// Outside witnesses signed it, under keys that were given.
    Witnessed(Signers<'a>),
    Issued(Signers<'a>),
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
        let witnesses = of_kind(VoucherKind::Witness);
        let issuers = of_kind(VoucherKind::Issuer);
        let vouched = vouched_conversations(verdict, conversations);
        let signed = signed_conversations(conversations);
        if !witnesses.is_empty() {
            Self::Witnessed(Signers(witnesses))
        } else if !issuers.is_empty() {
            Self::Issued(Signers(issuers))
        } else if !vouched.is_empty() {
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
        matches!(self, Self::Witnessed(_) | Self::Issued(_))
    }
}

fn vouched_conversations(verdict: &Verdict, conversations: &[Conversation]) -> Vec<usize> {
    let vouched = verdict.episodes().iter().filter(|episode| {
        episode.vouchers.iter().any(|voucher| voucher.kind == VoucherKind::Witness)
    });
    let vouched = HashSet::<_>::from_iter(vouched.map(|episode| &episode.episode_id));
    let conversations = conversations.iter().filter(|conversation| {
        conversation.episodes.iter().all(|episode| vouched.contains(&episode.id))
    });
    conversations.map(|conversation| conversation.links.0).collect()
}

fn signed_conversations(conversations: &[Conversation]) -> Vec<usize> {
    let conversations = conversations.iter().filter(|conversation| {
        conversation.episodes.iter().all(|episode| !episode.witnesses.is_empty())
    });
    conversations.map(|conversation| conversation.links.0).collect()
}

impl Signers<'_> {
    pub(super) fn names(&self) -> String {
        listed(self.0.iter().filter_map(|voucher| voucher.name.as_deref()))
    }

    /// The time by which all of them had signed.
    pub(super) fn since(&self) -> Option<Timestamp> {
        self.0.iter().filter_map(|voucher| voucher.since).max()
    }
}
