//! Conversations as they last stood. Each is checked against the store before it is used.

use ctxseal_db::EpisodeKey;

use super::conversation::Conversations;

/// Past this many conversations or turns, only those of the latest batch are kept.
const MOST_CONVERSATIONS: usize = 16_384;
const MOST_TURNS: usize = 100_000;

#[derive(Default)]
pub(super) struct Cache {
    conversations: Conversations,
    turns: usize,
}

fn turns_in(conversations: &Conversations) -> usize {
    conversations.values().map(|known| known.history.turns.len()).sum()
}

impl Cache {
    /// Takes out those that begin with `firsts`. So what a batch that fails did to them is forgotten.
    pub(super) fn take(&mut self, firsts: &[EpisodeKey]) -> Conversations {
        let taken =
            firsts.iter().filter_map(|first| self.conversations.remove_entry(first)).collect();
        self.turns -= turns_in(&taken);
        taken
    }

    pub(super) fn put_back(&mut self, mut conversations: Conversations) {
        if self.conversations.len() > MOST_CONVERSATIONS || self.turns > MOST_TURNS {
            *self = Self::default();
        }
        conversations.retain(|_, known| !known.is_overgrown());
        self.turns += turns_in(&conversations);
        self.conversations.extend(conversations);
    }
}
