//! Finding the conversation of a call that names none.
//!
//! A *chain* is the fingerprint of a conversation's service and of all its turns up to some point. A call
//! continues the conversation whose whole chain it extends. A call that comes after its successor is
//! known by the chain at its reply, which that successor echoed.

use std::collections::BTreeSet;

use crate::{
    logs::Place,
    print::{Key, Kind, Print, Sought},
};

/// The labels that a call and a conversation must not differ in, where both have them.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Who {
    pub subject: Option<Print>,
    pub session: Option<Print>,
}

/// The chains at which a conversation expects a call.
#[derive(Clone, Default)]
pub(crate) struct Expected {
    pub who: Who,
    /// Where it ends.
    pub tip: Option<Print>,
    /// Where it has only the echo of a call.
    pub awaited: BTreeSet<Print>,
}

/// The chain after each turn of a call.
pub(crate) struct Chains(Vec<Link>);

struct Link {
    chain: Print,
    /// Whether the turn is the echo of a reply.
    is_echo: bool,
    /// Whether a call may have ended with it.
    may_end: bool,
}

impl Key {
    /// `chain`, one turn further on.
    pub(crate) fn extend(&self, chain: Print, turn: &Sought) -> Print {
        if turn.is_lasting && turn.place != Place::Setting {
            self.print((chain, turn.print))
        } else {
            chain
        }
    }
}

impl Chains {
    /// Calls end in a reply. In a log that `lacks_replies`, they also end just before one.
    pub(crate) fn of(key: &Key, seed: Print, turns: &[Sought], lacks_replies: bool) -> Self {
        let is_reply = |turn: &Sought| turn.kind == Kind::Written;
        let mut chain = seed;
        let links = turns.iter().enumerate().map(|(index, turn)| {
            chain = key.extend(chain, turn);
            let is_question = lacks_replies && turns.get(index + 1).is_none_or(is_reply);
            let is_echo = is_reply(turn) && turn.place == Place::History;
            Link { chain, is_echo, may_end: chain != seed && (is_reply(turn) || is_question) }
        });
        Self(links.collect())
    }

    pub(crate) fn whole(&self) -> Option<Print> {
        self.0.last().map(|link| link.chain)
    }

    /// The tip that the call leaves, if a later call can extend it.
    pub(crate) fn tip(&self) -> Option<Print> {
        self.whole().filter(|whole| self.0.iter().any(|link| link.may_end && link.chain == *whole))
    }

    /// The chains of the earlier calls that this one echoes, from turn `from` on.
    pub(crate) fn echoed(&self, from: usize) -> impl Iterator<Item = Print> {
        let earlier = self.0.iter().skip(from).filter(|link| link.may_end).map(|link| link.chain);
        earlier.filter(|chain| Some(*chain) != self.whole())
    }
}

/// A chain, and the labels and the id of a conversation that expects a call there.
type Entries = BTreeSet<(Print, Who, Print)>;

#[derive(Default)]
pub(crate) struct Index {
    tips: Entries,
    awaited: Entries,
}

/// A conversation at `chain` whose labels agree with a call's. The call's session, if it has one, is new.
fn agreeing(entries: &Entries, chain: Print, call: Who) -> Option<Print> {
    [call.subject, None].into_iter().find_map(|subject| {
        let &(found, who, id) =
            entries.range((chain, Who { subject, session: None }, Print::MIN)..).next()?;
        let same_person = who.subject == subject || call.subject.is_none();
        (found == chain && same_person && who.session.and(call.session).is_none()).then_some(id)
    })
}

impl Index {
    /// The conversation that a call belongs to.
    pub(crate) fn find(&self, chains: &Chains, who: Who) -> Option<Print> {
        agreeing(&self.awaited, chains.whole()?, who).or_else(|| {
            // Strangers often open alike, so a call with no history continues nothing.
            chains.0.iter().any(|link| link.is_echo).then_some(())?;
            chains.0.iter().rev().find_map(|link| agreeing(&self.tips, link.chain, who))
        })
    }

    /// Notes that the conversation `id` had a call with `chains`, whose first new turn is `new_from`.
    pub(crate) fn advance(
        &mut self,
        id: Print,
        expected: &mut Expected,
        chains: &Chains,
        new_from: usize,
    ) {
        if let Some(whole) = chains.whole().filter(|whole| expected.awaited.remove(whole)) {
            self.awaited.remove(&(whole, expected.who, id));
            return;
        }
        for chain in chains.echoed(new_from) {
            expected.awaited.insert(chain);
            self.awaited.insert((chain, expected.who, id));
        }
        if let Some(tip) = chains.tip() {
            self.move_tip(id, expected, tip);
        }
    }

    pub(crate) fn move_tip(&mut self, id: Print, expected: &mut Expected, tip: Print) {
        if let Some(old) = expected.tip.replace(tip) {
            self.tips.remove(&(old, expected.who, id));
        }
        self.tips.insert((tip, expected.who, id));
    }

    pub(crate) fn insert(&mut self, id: Print, Expected { who, tip, awaited }: &Expected) {
        self.tips.extend(tip.map(|tip| (tip, *who, id)));
        self.awaited.extend(awaited.iter().map(|chain| (*chain, *who, id)));
    }

    pub(crate) fn remove(&mut self, id: Print, Expected { who, tip, awaited }: &Expected) {
        tip.iter().for_each(|tip| _ = self.tips.remove(&(*tip, *who, id)));
        awaited.iter().for_each(|chain| _ = self.awaited.remove(&(*chain, *who, id)));
    }
}
