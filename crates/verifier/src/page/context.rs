//! What each reply of an episode had before it, as a short list of links to turns on the page.

use std::collections::{HashMap, HashSet};

use astp_context::{ChangeTracker, Changes, Message, Place, Places, Role, Run};
use encoding::{Uuid, json, nfc};

use super::{
    content::as_text,
    placed::{Context, LISTED, Placed, Remark, Stretch},
    turn::TurnKind,
};
use crate::contexts::Disclosed;

/// The turns of one episode, which have their numbers.
pub(super) struct Numbered<'a, 'b> {
    turns: &'b [Placed<'a>],
    positions: HashMap<Uuid, usize>,
    /// The positions of each agent's turns.
    by_agent: Vec<Vec<usize>>,
    /// For each turn, its list in `by_agent` and its index there.
    agent_positions: Vec<(usize, usize)>,
}

impl<'a, 'b> Numbered<'a, 'b> {
    pub(super) fn new(turns: &'b [Placed<'a>]) -> Self {
        let mut positions = HashMap::new();
        let mut agents = HashMap::new();
        let mut by_agent = Vec::<Vec<usize>>::new();
        let mut agent_positions = Vec::new();
        for (position, placed) in turns.iter().enumerate() {
            if let Some(id) = placed.turn.id {
                positions.insert(id, position);
            }
            let agent = *agents.entry(nfc(placed.turn.agent)).or_insert(by_agent.len());
            by_agent.resize_with(agents.len(), Vec::new);
            agent_positions.push((agent, by_agent[agent].len()));
            by_agent[agent].push(position);
        }
        Self { turns, positions, by_agent, agent_positions }
    }

    /// The positions of its agent's turns, up to and with the one at `position`.
    fn up_to(&self, position: usize) -> &[usize] {
        let (agent, index) = self.agent_positions[position];
        &self.by_agent[agent][..=index]
    }

    /// These turns in as few stretches as leave each prompt and setting a name.
    pub(super) fn stretches(&self, ids: impl IntoIterator<Item = Uuid>) -> Vec<Stretch> {
        let mut positions = Vec::from_iter(ids.into_iter().map(|id| self.positions[&id]));
        positions.sort_unstable();
        let mut stretches = Vec::new();
        for chunk in positions.chunk_by(|&before, &after| self.joins(before, after)) {
            let first = &self.turns[chunk[0]];
            let words = if chunk.len() == 1 { first.name() } else { String::new() };
            let last = self.turns[chunk[chunk.len() - 1]].turn.number;
            stretches.push(Stretch {
                last,
                length: chunk.len(),
                ..Stretch::of(first.turn.number, words)
            });
        }
        stretches
    }

    fn joins(&self, before: usize, after: usize) -> bool {
        let is_setup = |position: usize| self.turns[position].turn.role.is_some_and(Role::is_setup);
        self.up_to(after).ends_with(&[before, after]) && !is_setup(before) && !is_setup(after)
    }

    /// The inputs that stand between a reply and its agent's previous one.
    fn inputs_before(&self, reply: usize) -> impl Iterator<Item = &Placed<'a>> {
        let earlier = self.up_to(reply).iter().rev().skip(1).map(|&position| &self.turns[position]);
        earlier.take_while(|placed| placed.turn.kind != TurnKind::Reply)
    }
}

/// How one place is listed.
struct Listing {
    /// The position of its turn.
    turn: usize,
    /// How it stood in the context, if that needs saying.
    state: String,
    /// The first place of the stretch that ends here, and that stretch's length.
    start: usize,
    length: usize,
    /// The number of the first reply that had it.
    first_had_by: Option<usize>,
}

/// Lists contexts in time that follows their stretches, and not their turns.
struct Lister<'a, 'b> {
    numbered: &'b Numbered<'a, 'b>,
    places: &'b Places,
    listings: Vec<Listing>,
}

impl<'a, 'b> Lister<'a, 'b> {
    fn new(numbered: &'b Numbered<'a, 'b>, places: &'b Places) -> Self {
        let mut listings = Vec::<Listing>::new();
        for index in 0..places.count() {
            let place = places.place(index);
            let turn = numbered.positions[&place.turn_id];
            let state = state(place, &numbered.turns[turn]);
            let before = places.previous(index).map(|previous| &listings[previous]);
            let (start, length) = match before {
                Some(before) if numbered.joins(before.turn, turn) && before.state == state => {
                    (before.start, before.length + 1)
                }
                _ => (index, 1),
            };
            listings.push(Listing { turn, state, start, length, first_had_by: None });
        }
        Self { numbered, places, listings }
    }

    /// The stretches of one run in the context of the turn numbered `reply`, last first.
    fn backwards(&mut self, run: Run, reply: usize) -> Vec<Stretch> {
        let mut stretches = Vec::new();
        let mut left = run.length as usize;
        let mut next = self.places.end_of(run);
        while let Some(index) = next.filter(|_| left > 0) {
            let first_had_by = *self.listings[index].first_had_by.get_or_insert(reply);
            let listing = &self.listings[index];
            let last = &self.numbered.turns[listing.turn];
            let mut stretch = Stretch::of(last.turn.number, listing.state.clone());
            if stretches.len() >= LISTED && first_had_by != reply {
                stretch.words.clear();
                stretches.push(Stretch {
                    length: left,
                    listed_under: Some(first_had_by),
                    ..stretch
                });
                break;
            }
            stretch.length = listing.length.min(left);
            let of_its_agent = self.numbered.up_to(listing.turn);
            let first = of_its_agent[of_its_agent.len() - stretch.length];
            stretch.first = self.numbered.turns[first].turn.number;
            if stretch.length == 1 {
                let words = [last.name(), stretch.words];
                stretch.words = words.join(", ").trim_end_matches(", ").into();
            }
            left -= stretch.length;
            next = self.places.previous(listing.start);
            stretches.push(stretch);
        }
        stretches
    }
}

fn state(place: &Place, placed: &Placed) -> String {
    let mut words = Vec::new();
    if placed.turn.bytes().is_none() {
        words.push(placed.turn.body.in_words().into());
    }
    if place.held_by_provider {
        words.push("held by the provider".into());
    }
    if let Some(parts) = &place.parts {
        words.push(match dropped_kinds(placed, parts) {
            Some(kinds) => format!("without its {kinds}"),
            None => "only in part".into(),
        });
    }
    words.join(", ")
}

/// The kinds of a reply's parts that are not among those `kept`.
fn dropped_kinds(reply: &Placed, kept: &[u64]) -> Option<String> {
    let message = json::parse(as_text(reply.turn.bytes()?)?).ok()?;
    let kept = HashSet::<&u64>::from_iter(kept);
    let mut kinds = Vec::new();
    for (index, part) in (0..).zip(message["content"].as_array()?) {
        if !kept.contains(&index) {
            kinds.push(format!("part {} ({:.40})", index + 1, part["type"].as_str()?));
        }
    }
    (1..=LISTED).contains(&kinds.len()).then(|| kinds.join(" and "))
}

/// Gives each reply among `turns` its context, and says how that differs from the one before.
pub(super) fn describe(
    turns: &mut [Placed],
    messages: &[Message],
    places: &Places,
    disclosed: &Disclosed,
) {
    let numbered = Numbered::new(turns);
    let mut lister = Lister::new(&numbered, places);
    let mut tracker = ChangeTracker::new(places);
    let mut replies =
        Vec::from_iter(messages.iter().filter_map(|message| Some((message, message.call()?))));
    replies.sort_by_key(|(message, _)| message.sequence_index);

    let mut described = Vec::new();
    for (message, call) in replies {
        let position = numbered.positions[&message.message_id];
        let mut stretches = Vec::new();
        for &run in &call.context {
            stretches.extend(lister.backwards(run, turns[position].turn.number).into_iter().rev());
        }
        let length = call.context.iter().map(|run| run.length).sum();
        let context = Context { length, stretches, shows_absence: disclosed.shows_absence(call) };

        let changes = tracker.next(&message.author, call);
        let remarks =
            changes.map(|changes| remarks(&numbered, position, changes)).unwrap_or_default();
        described.push((position, context, remarks));
    }
    for (position, context, remarks) in described {
        turns[position].context = Some(context);
        turns[position].remarks.extend(remarks);
    }
}

fn remarks(numbered: &Numbered, reply: usize, changes: Changes) -> Vec<Remark<'static>> {
    // An input that stands just above a reply may have been another call's.
    let new = HashSet::<_>::from_iter(&changes.new);
    let inputs = numbered.inputs_before(reply).map(|input| &input.turn);
    let inputs =
        inputs.filter(|turn| turn.kind != TurnKind::Note && turn.role != Some(Role::MissingReply));
    let not_sent = Vec::from_iter(inputs.filter_map(|turn| turn.id).filter(|id| !new.contains(id)));

    let mut remarks = Vec::new();
    if !changes.left.is_empty() {
        remarks.push(Remark::Left(few(numbered.stretches(changes.left))));
    }
    if !not_sent.is_empty() {
        remarks.push(Remark::NotSent(few(numbered.stretches(not_sent))));
    }
    if !changes.came_back.is_empty() {
        remarks.push(Remark::CameBack(few(numbered.stretches(changes.came_back))));
    }
    if let Some(model) = changes.previous_model {
        remarks.push(Remark::ModelWas(model.into()));
    }
    remarks
}

/// Keeps only the count of the stretches that no list would name.
fn few(mut stretches: Vec<Stretch>) -> Vec<Stretch> {
    if stretches.len() > LISTED {
        stretches[LISTED].length = stretches[LISTED..].iter().map(|stretch| stretch.length).sum();
        stretches.truncate(LISTED + 1);
        stretches.shrink_to_fit();
    }
    stretches
}
