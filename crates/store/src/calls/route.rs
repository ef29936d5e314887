//! Which conversation a report belongs to. A wrong split costs space, and a wrong join shows one person
//! another's text. So when in doubt, it splits.

use astp_context::{Call, Outcome, Timestamp, Uuid};
use ctxseal_db::EpisodeKey;

use super::{
    conversation::{Conversation, Conversations},
    directory::{Directory, Lead},
    fingerprint::Hasher,
    intake::Whose,
    keys::{self, ContextKeys, Identity},
    repeats::{self, Relation},
    request::Request,
};

/// How many of the conversations under one key are looked at.
pub(super) const CANDIDATES: usize = 8;

/// The keys under which a session's conversation may be found.
#[derive(Debug, Default)]
pub(super) struct SessionKeys {
    pub exact: Option<Uuid>,
    /// For one that had an erasure, and which had a subject if this has none, or the reverse.
    pub erased: Option<Uuid>,
}

impl SessionKeys {
    pub(super) fn of(hasher: &Hasher, whose: &Whose) -> Self {
        let erased = keys::erased_session(hasher, &whose.names, whose.names.subject.is_none());
        Self { exact: keys::session(hasher, &whose.names), erased }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Uuid> {
        self.exact.into_iter().chain(self.erased)
    }
}

/// A call, and all the keys by which it may find a conversation.
pub(super) struct Routed<'a> {
    pub request: Request<'a>,
    pub whose: Whose,
    pub session: SessionKeys,
    pub identity: Identity,
    pub context: ContextKeys,
}

impl<'a> Routed<'a> {
    pub(super) fn new(hasher: &Hasher, request: Request<'a>, whose: Whose) -> Self {
        Self {
            session: SessionKeys::of(hasher, &whose),
            identity: Identity::of(hasher, request.call),
            context: ContextKeys::of(hasher, &request),
            request,
            whose,
        }
    }

    /// The keys of its history, which lead to the call before it.
    pub(super) fn history_keys(&self) -> Vec<Uuid> {
        let requests = self.context.requests.iter().map(|&(_, key)| key);
        self.context
            .previous
            .into_iter()
            .chain(requests)
            .chain(self.request.held.map(|held| held.key))
            .collect()
    }
}

/// The mark of a key of an id.
pub(super) fn mark(started_at: Option<Timestamp>) -> u64 {
    started_at.map_or(0, Timestamp::millis)
}

/// Where another report of a call may be, and under which key. An id may be used again and again, so
/// those nearest in time are taken.
pub(super) fn reported_in(
    directory: &Directory,
    call: &Call,
    identity: &Identity,
) -> Vec<(Uuid, Lead)> {
    let mut found = Vec::new();
    for key in identity.sought() {
        let mut leads = directory.leads(key).to_vec();
        leads.reverse();
        leads.sort_by_key(|lead| lead.mark.abs_diff(mark(call.started_at)));
        found.extend(leads.into_iter().take(CANDIDATES).map(|lead| (key, lead)));
    }
    found
}

/// What a batch has loaded.
#[derive(Clone, Copy)]
pub(super) struct Router<'a> {
    pub directory: &'a Directory,
    pub conversations: &'a Conversations,
}

impl<'a> Router<'a> {
    /// The latest conversation under `key` that `fits`.
    fn find(
        self,
        key: Option<Uuid>,
        fits: impl Fn(&Conversation, Lead) -> bool,
    ) -> Option<EpisodeKey> {
        let fits = |lead: &&Lead| {
            self.conversations.get(&lead.conversation).is_some_and(|known| fits(known, **lead))
        };
        Some(self.directory.leads(key?).iter().rfind(fits)?.conversation)
    }

    /// The earlier report of the same call.
    pub(super) fn same_call(self, call: &Routed) -> Option<(EpisodeKey, Relation)> {
        for (_, lead) in reported_in(self.directory, call.request.call, &call.identity) {
            let Some(conversation) = self.conversations.get(&lead.conversation) else { continue };
            let differs = |key| {
                let both = conversation.latest().labels.get(key).zip(call.whose.labels.get(key));
                both.is_some_and(|(known, named)| known != named)
            };
            if !differs("session")
                && !differs("subject")
                && let Some(relation) =
                    repeats::by_identity(&conversation.history, &call.request, &call.identity)
            {
                return Some((lead.conversation, relation));
            }
        }
        None
    }

    /// The conversation of the same service, session and subject.
    pub(super) fn by_session(self, keys: &SessionKeys, whose: &Whose) -> Option<EpisodeKey> {
        let lost_labels =
            |known: &Conversation| known.episodes.iter().any(|episode| episode.lost_labels());
        // It may have got a subject since, or another. After an erasure a stranger may have gone on in it.
        let has_same_subject = |known: &Conversation, _| {
            let latest = known.latest();
            let subject = latest.labels.get("subject");
            subject == whose.labels.get("subject")
                || subject.is_none() && (latest.lost_labels() || !lost_labels(known))
        };
        self.find(keys.exact, has_same_subject).or_else(|| {
            self.find(keys.erased, |known, lead| {
                lost_labels(known) && has_same_subject(known, lead)
            })
        })
    }

    /// A conversation of the session that had an erasure. That holds for a report even if it is split off.
    pub(super) fn erased_in(
        self,
        keys: &SessionKeys,
        except: Option<EpisodeKey>,
    ) -> Option<EpisodeKey> {
        let had_erasure = |known: &Conversation, lead: Lead| {
            known.history.erasure.is_some() && Some(lead.conversation) != except
        };
        keys.all().find_map(|key| self.find(Some(key), had_erasure))
    }

    /// Strangers may open alike. So one with another session or subject, or none, must be the only one.
    fn find_own(
        self,
        key: Option<Uuid>,
        whose: &Whose,
        fits: impl Fn(&Conversation, Lead) -> bool,
    ) -> Option<EpisodeKey> {
        let is_named_alike = |known: &Conversation| {
            let labels = &known.latest().labels;
            ["session", "subject"].into_iter().all(|key| labels.get(key) == whose.labels.get(key))
        };
        self.find(key, |known, lead| fits(known, lead) && is_named_alike(known)).or_else(|| {
            let first = self.find(key, &fits)?;
            let other =
                self.find(key, |known, lead| lead.conversation != first && fits(known, lead));
            other.is_none().then_some(first)
        })
    }

    /// The conversation whose latest call this one goes on from or tries again, or whose reply it names.
    pub(super) fn by_history(self, call: &Routed) -> Option<EpisodeKey> {
        let agrees = |known: &Conversation, _| call.whose.agrees_with(&known.latest().labels);
        let is_latest = |known: &Conversation, lead: Lead| {
            lead.mark + 1 == known.length() && agrees(known, lead)
        };
        let may_be_retried = |known: &Conversation, lead| {
            let has_failed = known
                .history
                .calls
                .last()
                .is_some_and(|last| last.sealed.outcome != Outcome::Complete);
            is_latest(known, lead) && (has_failed || known.history.erasure.is_some())
        };
        let mut requests = call.context.requests.iter().rev();
        let whose = &call.whose;
        self.find_own(call.request.held.map(|held| held.key), whose, agrees)
            .or_else(|| {
                requests.find_map(|&(_, key)| self.find_own(Some(key), whose, may_be_retried))
            })
            .or_else(|| self.find_own(call.context.previous, whose, is_latest))
    }

    /// How many of a call's parts are known to repeat an earlier request of this conversation.
    pub(super) fn sent_before(self, call: &Routed, first: EpisodeKey) -> usize {
        let is_known =
            |key| self.directory.leads(key).iter().any(|lead| lead.conversation == first);
        call.context
            .requests
            .iter()
            .rfind(|&&(_, key)| is_known(key))
            .map_or(0, |&(length, _)| length)
    }
}
