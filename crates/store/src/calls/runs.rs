//! Writing a context as a few runs of places, most of which earlier calls have made.

use astp_context::{ListedPlace, Place, Places, Run};
use hashbrown::HashMap;

/// A run is taken up only if it covers this share of what is left of the context. A context then has
/// few runs however often it was edited, and shorter stretches get new places, once.
const SHARE: usize = 8;

/// A conversation's places, and the ways to find those of its latest chapter.
#[derive(Debug, Default)]
pub(crate) struct PlaceIndex {
    earlier: Vec<Places>,
    places: Places,
    following: HashMap<(Option<usize>, Place), usize>,
    /// Each agent's latest place for a turn. An agent never takes up a run of another's entries.
    latest: HashMap<(usize, Place), usize>,
}

impl PlaceIndex {
    pub(crate) fn begin_chapter(&mut self) {
        self.earlier.push(std::mem::take(&mut self.places));
        self.following.clear();
        self.latest.clear();
    }

    /// The number of the latest chapter.
    pub(crate) fn chapter(&self) -> usize {
        self.earlier.len()
    }

    pub(crate) fn of(&self, chapter: usize) -> &Places {
        self.earlier.get(chapter).unwrap_or(&self.places)
    }

    /// Adds a place of the latest chapter. `None` if it follows none of them.
    pub(crate) fn add(&mut self, agent: usize, listed: &ListedPlace) -> Option<usize> {
        let index = self.places.push(listed.clone())?;
        self.following.insert((self.places.previous(index), listed.place.clone()), index);
        self.latest.insert((agent, listed.place.clone()), index);
        Some(index)
    }

    /// The runs of `context`, and the places that were added for it.
    pub(crate) fn runs(
        &mut self,
        agent: usize,
        context: &[Place],
    ) -> Option<(Vec<Run>, Vec<ListedPlace>)> {
        let mut runs = Vec::new();
        let mut added = Vec::new();
        let mut last = None;
        let mut length = 0;
        let mut rest = context;
        let mut no_jump_for = 0_usize;
        while let [place, after @ ..] = rest {
            if let Some(&next) = self.following.get(&(last, place.clone())) {
                last = Some(next);
            } else if no_jump_for == 0
                && let Some(&start) = self.latest.get(&(agent, place.clone()))
            {
                let reach = self.reach(start, after);
                if reach * SHARE < rest.len() {
                    no_jump_for = reach;
                    continue;
                }
                runs.extend(last.map(|last| Run { last: self.places.hash(last), length }));
                last = Some(start);
                length = 0;
            } else {
                let previous = last.map(|last| last as u64);
                last =
                    Some(self.add(
                        agent,
                        added.push_mut(ListedPlace { previous, place: place.clone() }),
                    )?);
            }
            length += 1;
            rest = after;
            no_jump_for = no_jump_for.saturating_sub(1);
        }
        runs.extend(last.map(|last| Run { last: self.places.hash(last), length }));
        Some((runs, added))
    }

    /// How many places there are from `start` on, itself included, that `context` goes through.
    fn reach(&self, mut start: usize, context: &[Place]) -> usize {
        let mut reach = 1;
        for place in context {
            let Some(&next) = self.following.get(&(Some(start), place.clone())) else { break };
            start = next;
            reach += 1;
        }
        reach
    }
}
