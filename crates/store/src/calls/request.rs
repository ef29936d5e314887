//! A call's context as a flat list of parts with their fingerprints.

use astp_context::{Call, Content, Given, Part, ReplyPart, Role, Uuid};
use encoding::nfc;

use super::{
    fingerprint::{Hasher, PartPrint, TurnPrint},
    history::{History, Slot},
};
use crate::{Error, Result};

/// One part of a context.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sent<'a> {
    pub source: Source<'a>,
    /// [`Role::Assistant`] for a part of an echo.
    pub role: Role,
    pub print: PartPrint,
    /// Whether the request only named it.
    pub is_held: bool,
}

/// Where the bytes of a part are.
#[derive(Debug, Clone, Copy)]
pub(super) enum Source<'a> {
    Given(&'a Given),
    Echo(&'a ReplyPart),
    Recorded(Slot),
    Gap,
}

/// A call, ready to be compared with what is on record.
#[derive(Debug, Clone)]
pub(super) struct Request<'a> {
    pub call: &'a Call,
    /// The setup, and then the history.
    pub parts: Vec<Sent<'a>>,
    /// How many of the parts are the setup.
    pub setup: usize,
    pub fetched: Vec<Sent<'a>>,
    pub replies: Vec<TurnPrint>,
    /// The history that the provider holds, which [`Self::take_up_held`] has yet to fill in.
    pub held: Option<Held>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Held {
    /// The key of the earlier call's response id.
    pub key: Uuid,
    /// The index of the gap that stands for it among the parts.
    at: usize,
    with_setup: bool,
}

impl<'a> Sent<'a> {
    pub(super) fn given(hasher: &Hasher, given: &'a Given) -> Result<Self> {
        let role = match given.provision.role {
            Some(Role::Assistant) => Role::UnmatchedReply,
            role => role.unwrap_or(Role::User),
        };
        let bytes = match &given.content {
            Content::Bytes(bytes) => Some(hasher.bytes(bytes)),
            Content::File(path) => {
                let hash = std::fs::File::open(path).and_then(|file| hasher.stream(file));
                Some(hash.map_err(|error| Error::File(path.clone(), error))?)
            }
            Content::Missing => None,
        };
        let print = hasher.given(role, &given.provision, bytes);
        Ok(Self { source: Source::Given(given), role, print, is_held: false })
    }

    pub(super) fn gap(hasher: &Hasher, role: Role) -> Self {
        let print = hasher.given(role, &Given::gap(role).provision, None);
        Self { source: Source::Gap, role, print, is_held: false }
    }

    /// A part that the provider holds. If it was erased, it is a gap.
    fn held(hasher: &Hasher, history: &History, slot: Slot) -> Self {
        let role = history.role(slot);
        match history.print(slot) {
            Some(print) => Self { source: Source::Recorded(slot), role, print, is_held: true },
            None => Self { is_held: true, ..Self::gap(hasher, Role::ErasedHistory) },
        }
    }

    pub(super) fn recorded(&self) -> Option<Slot> {
        if let Source::Recorded(slot) = self.source { Some(slot) } else { None }
    }

    pub(super) fn is_gap(&self) -> bool {
        matches!(self.source, Source::Gap | Source::Given(Given { content: Content::Missing, .. }))
    }

    /// Whether it stands for an earlier reply, so that nothing before it is new.
    fn ends_history(&self) -> bool {
        self.is_held
            || matches!(self.role, Role::Assistant | Role::UnmatchedReply | Role::HeldHistory)
    }
}

impl<'a> Request<'a> {
    pub(super) fn new(hasher: &Hasher, call: &'a Call) -> Result<Self> {
        let given = |given| Sent::given(hasher, given);
        let mut parts: Vec<_> = call.setup.iter().map(given).collect::<Result<_>>()?;
        if call.has_unread_input {
            parts.push(Sent::gap(hasher, Role::Unread));
        }
        let setup = parts.len();

        let mut held = None;
        for part in &call.history {
            match part {
                Part::Given(part) => parts.push(given(part)?),
                Part::Echo(reply) => parts.extend(reply.parts.iter().map(|part| Sent {
                    source: Source::Echo(part),
                    role: Role::Assistant,
                    print: hasher.reply_part(part),
                    is_held: false,
                })),
                Part::Held { response_id, with_setup } => {
                    let key = hasher.response(response_id);
                    held = Some(Held { key, at: parts.len(), with_setup: *with_setup });
                    parts.push(Sent { is_held: true, ..Sent::gap(hasher, Role::HeldHistory) });
                }
            }
        }
        let fetched = call.fetched.iter().map(given).collect::<Result<_>>()?;
        let replies = call.replies.iter().map(|reply| hasher.reply(&reply.parts)).collect();
        Ok(Self { call, parts, setup, fetched, replies, held })
    }

    /// The index of the first part after the last reply in the history.
    pub(super) fn question_start(&self) -> usize {
        let last_reply = self.parts[self.setup..].iter().rposition(Sent::ends_history);
        self.setup + last_reply.map_or(0, |index| index + 1)
    }

    /// The key of the response whose history the provider holds, or zeros.
    pub(super) fn held_key(&self) -> Uuid {
        self.held.map(|held| held.key).unwrap_or_default()
    }

    pub(super) fn carries_history(&self) -> bool {
        self.question_start() > self.setup
    }

    /// Whether `history` has each earlier reply that it sends or names, or knows it as one that matches none.
    pub(super) fn has_its_replies_in(&self, history: &History) -> bool {
        let agent = history.known_agent(&nfc(&self.call.agent));
        let is_known = |sent: &Sent| {
            [None, agent]
                .into_iter()
                .any(|agent| !history.slots(sent.print.exact, agent).is_empty())
        };
        // After an erasure, any history that is not found would become a gap.
        let matters = |sent: &&Sent| {
            sent.role == Role::Assistant || history.erasure.is_some() && !sent.is_gap()
        };
        self.parts[..self.question_start()].iter().filter(matters).all(is_known)
            && self.held.is_none_or(|held| !history.calls_with_key(held.key).is_empty())
    }

    /// Puts the earlier call's turns and reply in place of their gap, if that call is on record.
    pub(super) fn take_up_held(&mut self, hasher: &Hasher, history: &History) {
        let Some(Held { key, at, with_setup }) = self.held.take() else { return };
        let mut numbers = history.calls_with_key(key).iter();
        let Some(&number) = numbers.rfind(|&&number| !history.calls[number].replies.is_empty())
        else {
            return;
        };
        let earlier = &history.calls[number];
        let mut slots = history.context_of(number);
        slots.extend(history.parts_of(earlier.replies[0]));
        let (setup, turns) = slots.split_at(earlier.setup.min(slots.len()));
        let held = |&slot| Sent::held(hasher, history, slot);
        self.parts.splice(at..=at, turns.iter().map(held));

        let set_here = Vec::from_iter(self.parts[..self.setup].iter().map(|sent| sent.role));
        // What could not be read of the earlier call may have been history, which always carries over.
        let carries_over = |slot: &&Slot| {
            let role = history.role(**slot);
            (with_setup || role == Role::Unread) && !set_here.contains(&role)
        };
        let carried = Vec::from_iter(setup.iter().filter(carries_over).map(held));
        self.setup += carried.len();
        self.parts.splice(..0, carried);
    }
}
