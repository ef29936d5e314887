//! A few turns of a conversation, found by key, in the order of [`Store::conversation`].

use astp_context::Uuid;
use ctxseal_db::{Db, EpisodeRow, Track};

use crate::{
    Kind, Result, Store, Turn,
    read::{entry::Binder, ids::Located},
};

/// How many segments away a reply's neighbour is sought.
const NEARBY: u64 = 200;

/// Which piece of a conversation to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum At {
    /// The first.
    Start,
    /// The one that begins with this turn.
    From(Uuid),
    /// The one that follows this turn.
    After(Uuid),
    /// The one that ends just before this turn.
    Before(Uuid),
    /// The last.
    End,
}

/// Turns that follow each other.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Piece {
    /// The turns.
    pub turns: Vec<Turn>,
    /// How many come before them.
    pub before: usize,
    /// Whether any comes after them.
    pub has_more: bool,
}

/// How many rows of a track are `is_before`, by bisection.
fn count_while(
    db: &Db,
    episode: &EpisodeRow,
    track: Track,
    is_before: impl Fn(&Located) -> bool,
) -> Result<u64> {
    let mut range = 0..db.track_length(episode.key, track)?;
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        if Located::within(db, episode.key, track, middle..middle + 1)?.iter().all(&is_before) {
            range.start = middle + 1;
        } else {
            range.end = middle;
        }
    }
    Ok(range.start)
}

fn piece(db: &Db, episode: &EpisodeRow, at: At, length: usize) -> Result<Piece> {
    let named = match at {
        At::From(id) | At::After(id) | At::Before(id) => {
            let row = Located::look_up(db, id)?.filter(|row| row.place().1.episode == episode.key);
            let not_here = || Kind::Turn.not_found(format_args!("{id} in this episode"));
            Some(row.ok_or_else(not_here)?.order())
        }
        At::Start | At::End => None,
    };
    let is_before_cut = |row: &Located| match at {
        At::Start => false,
        At::From(_) | At::Before(_) => Some(row.order()) < named,
        At::After(_) => Some(row.order()) <= named,
        At::End => true,
    };

    // Each track gives its rows on both sides of the cut. One more than a piece shows whether there are others.
    let reach = length as u64 + 1;
    let mut nearby = Vec::new();
    let mut skipped = 0;
    for &track in Track::ALL {
        let first_turn = count_while(db, episode, track, |row| {
            track == Track::Signals && !row.is_in_conversation()
        })?;
        let cut = count_while(db, episode, track, is_before_cut)?.max(first_turn);
        let start = cut.saturating_sub(reach).max(first_turn);
        skipped += (start - first_turn) as usize;
        nearby.extend(Located::within(db, episode.key, track, start..cut + reach)?);
    }
    nearby.retain(Located::is_in_conversation);
    nearby.sort_by_key(Located::order);
    let cut = nearby.partition_point(is_before_cut);
    let chosen = match at {
        At::Before(_) | At::End => cut.saturating_sub(length)..cut,
        _ => cut..nearby.len().min(cut + length),
    };
    let mut binder = Binder::new(db, episode);
    let turns = nearby[chosen.clone()].iter().map(|row| Turn::of(db, &mut binder, row));
    let turns = turns.collect::<Result<_>>()?;
    Ok(Piece { turns, before: skipped + chosen.start, has_more: chosen.end < nearby.len() })
}

impl Store {
    /// Up to `length` turns of an episode. It reads little else, however long the episode is.
    pub fn piece(&self, episode_id: Uuid, at: At, length: usize) -> Result<Piece> {
        self.read(|db| piece(db, &EpisodeRow::get(db, episode_id)?, at, length))
    }

    /// The same agent's replies to the calls before and after this one's, if they are near it.
    pub fn replies_beside(&self, reply_id: Uuid) -> Result<[Option<Uuid>; 2]> {
        self.read(|db| {
            let reply = db.find_node(reply_id)?.ok_or_else(|| Kind::Message.not_found(reply_id))?;
            let position = reply.place.position;
            let positions = position.saturating_sub(NEARBY)..position + NEARBY;
            let mut replies = db.nodes(reply.place.episode, Track::Segments, positions)?;
            replies.retain(|row| row.author == reply.author && row.call.is_some());
            let earlier = replies.iter().rfind(|row| row.place.position < position);
            let later = replies.iter().find(|row| row.place.position > position);
            Ok([earlier, later].map(|row| row.map(|row| row.node_id)))
        })
    }
}
