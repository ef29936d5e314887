//! A turn's copies in its session: in continuations, given to other agents, or echoed in another form.

use std::collections::{HashMap, HashSet, hash_map::Entry};

use astp_context::{Role, Uuid};
use ctxseal_db::{Db, EpisodeKey, EpisodeRow};

use super::plan::{Chosen, Plan};
use crate::{
    Result,
    calls::{
        conversation::Conversation,
        fingerprint::{Fingerprint, Hasher},
        history::Asked,
        intake, keys,
    },
    read::ids::Located,
};

/// The turns that are to be erased, each with all that its session had before the first was.
#[derive(Default)]
pub(crate) struct Copies {
    /// By the first episode of the session's first conversation.
    sessions: HashMap<EpisodeKey, Session>,
    /// Which of those each conversation is in.
    session_of: HashMap<EpisodeKey, EpisodeKey>,
}

struct Session {
    turns: Vec<Turn>,
    named: HashSet<Uuid>,
}

struct Turn {
    id: Uuid,
    is_reply: bool,
    /// Whether it only ever came as history.
    is_history: bool,
    copy_of: Option<Uuid>,
    may_echo: Option<Uuid>,
    /// Of each part, and of all its words.
    prints: Vec<Fingerprint>,
}

impl Copies {
    /// Takes the turns of a plan that is not carried out yet.
    pub(super) fn add(&mut self, db: &Db, plan: &Plan) -> Result<()> {
        let first = plan.episode.first();
        if !self.session_of.contains_key(&first) {
            let conversations = conversations_of_session(db, plan)?;
            let episodes = db.conversations(&conversations)?;
            if plan.is_whole && episodes.len() == 1 || episodes.iter().all(|row| row.calls == 0) {
                return Ok(());
            }
            self.session_of.extend(conversations.iter().map(|&other| (other, conversations[0])));
            if let Entry::Vacant(unknown) = self.sessions.entry(conversations[0]) {
                unknown.insert(Session::load(db, &conversations, episodes)?);
            }
        }
        if let Some(session) = self.sessions.get_mut(&self.session_of[&first]) {
            session.named.extend(plan.turns.iter().map(Located::id));
        }
        Ok(())
    }

    /// The copies of those turns. They themselves may be among them.
    pub(super) fn ids(&self, chosen: Chosen) -> Vec<Uuid> {
        self.sessions.values().flat_map(|session| session.copies(chosen)).collect()
    }
}

/// These turns, and their copies: all that erasing them would take.
pub(crate) fn with_copies(db: &Db, ids: &[Uuid]) -> Result<HashSet<Uuid>> {
    let mut copies = Copies::default();
    for &id in ids {
        let turn = Located::find(db, id)?;
        let episode = EpisodeRow::at(db, turn.place().1.episode)?;
        copies.add(db, &Plan::of_turns(db, episode, vec![turn])?)?;
    }
    Ok(ids.iter().copied().chain(copies.ids(Chosen::ById)).collect())
}

/// The plan's conversation, and those that were split from it before their labels came. Oldest first.
fn conversations_of_session(db: &Db, plan: &Plan) -> Result<Vec<EpisodeKey>> {
    let mut firsts = vec![plan.episode.first()];
    let names = intake::names_in(&plan.labels);
    if let Some(key) = keys::session(&Hasher::new(db.secret()?), &names) {
        for row in db.call_keys(&[key.into_bytes()])? {
            let first = row.place.episode;
            if first != firsts[0] && intake::names_in(&db.labels(first)?) == names {
                firsts.push(first);
            }
        }
    }
    firsts.sort_unstable();
    Ok(firsts)
}

impl Session {
    fn load(db: &Db, conversations: &[EpisodeKey], episodes: Vec<EpisodeRow>) -> Result<Self> {
        let hasher = Hasher::new(db.secret()?);
        let mut turns = Vec::new();
        for &first in conversations {
            for known in Conversation::whole(db, first)?.history.turns {
                let mut prints = Vec::new();
                if let Some(print) = known.print {
                    prints.extend(print.parts.iter().map(|part| part.bytes));
                    prints.push(print.words);
                }
                turns.push(Turn {
                    id: known.noted.id,
                    is_reply: known.noted.role == Role::Assistant,
                    is_history: known.asked == Asked::Never,
                    copy_of: known.noted.copy_of,
                    may_echo: known.noted.may_echo,
                    prints,
                });
            }
        }
        // No journal has the fingerprints of the episodes that 0.1.0 began.
        for episode in episodes.into_iter().filter(|episode| episode.begun_under < 3) {
            for turn in Plan::of_episode(db, episode)?.turns {
                let (content, is_reply) = match &turn {
                    Located::Entry(row) => (row.kept().content(), false),
                    Located::Node(row) => (row.kept().content(), true),
                };
                let Some(content) = content else { continue };
                let prints = vec![hasher.bytes(&content.bytes(db)?)];
                let id = turn.id();
                turns.push(Turn {
                    id,
                    is_reply,
                    is_history: false,
                    copy_of: None,
                    may_echo: None,
                    prints,
                });
            }
        }
        let empty = hasher.bytes(b"");
        for turn in &mut turns {
            turn.prints.retain(|&print| print != empty);
        }
        Ok(Self { turns, named: HashSet::new() })
    }

    fn copies(&self, chosen: Chosen) -> Vec<Uuid> {
        // A copy comes after its original.
        let mut taken = self.named.clone();
        for turn in self.turns.iter().rev() {
            if taken.contains(&turn.id) {
                taken.extend(turn.copy_of);
            }
        }
        if chosen == Chosen::ById {
            // An entry may be a reply that was handed to another agent.
            let given = self.prints(|turn| !turn.is_reply && self.named.contains(&turn.id));
            let replies = self.turns.iter().filter(|turn| turn.is_reply && turn.has_any(&given));
            taken.extend(replies.map(|turn| turn.id));
        }
        let erased = self.prints(|turn| taken.contains(&turn.id));
        for turn in self.turns.iter().filter(|turn| !turn.is_reply) {
            let has_original = turn.copy_of.or(turn.may_echo).is_some_and(|id| taken.contains(&id));
            // Erasing a whole episode leaves an equal question that was asked anew in another.
            let may_be_copy = chosen == Chosen::ById || turn.is_history;
            if has_original || may_be_copy && turn.has_any(&erased) {
                taken.insert(turn.id);
            }
        }
        self.turns.iter().map(|turn| turn.id).filter(|id| taken.contains(id)).collect()
    }

    fn prints(&self, is_wanted: impl Fn(&Turn) -> bool) -> HashSet<Fingerprint> {
        self.turns
            .iter()
            .filter(|turn| is_wanted(turn))
            .flat_map(|turn| turn.prints.clone())
            .collect()
    }
}

impl Turn {
    fn has_any(&self, prints: &HashSet<Fingerprint>) -> bool {
        self.prints.iter().any(|print| prints.contains(print))
    }
}
