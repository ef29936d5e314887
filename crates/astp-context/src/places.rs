//! The places of one episode, in which its contexts are runs.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::{Place, PlaceHash, Run};

/// A place as a proof of record lists it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListedPlace {
    /// The index of the place before it, which is listed earlier.
    pub previous: Option<u64>,
    /// The place.
    pub place: Place,
}

/// An episode's places with their hashes.
#[derive(Debug, Clone, Default)]
pub struct Places {
    nodes: Vec<Node>,
    by_hash: HashMap<PlaceHash, usize>,
}

#[derive(Debug, Clone)]
struct Node {
    place: Place,
    previous: Option<usize>,
    hash: PlaceHash,
    /// How many places lead up to it, itself included.
    depth: u64,
}

impl Places {
    /// The places of `list`. `None` if one follows a later one, or is listed twice.
    pub fn new(list: &[ListedPlace]) -> Option<Self> {
        let mut places = Self::default();
        for listed in list {
            places.push(listed.clone())?;
        }
        Some(places)
    }

    /// Adds a place and returns its index. `None` if it follows no place here, or is here already.
    pub fn push(&mut self, listed: ListedPlace) -> Option<usize> {
        let previous = listed.previous.map(usize::try_from).transpose().ok()?;
        let before = match previous {
            Some(index) => Some(self.nodes.get(index)?),
            None => None,
        };
        let hash = listed.place.hash(before.map(|node| node.hash));
        let depth = before.map_or(0, |node| node.depth) + 1;
        if self.by_hash.contains_key(&hash) {
            return None;
        }
        self.by_hash.insert(hash, self.nodes.len());
        self.nodes.push(Node { place: listed.place, previous, hash, depth });
        Some(self.nodes.len() - 1)
    }

    /// Adds the places of `other` that are not here.
    pub fn merge(&mut self, other: Self) {
        let mut moved_to = Vec::new();
        for mut node in other.nodes {
            node.previous = node.previous.map(|index| moved_to[index]);
            let index = *self.by_hash.entry(node.hash).or_insert(self.nodes.len());
            if index == self.nodes.len() {
                self.nodes.push(node);
            }
            moved_to.push(index);
        }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// The place at `index`.
    pub fn place(&self, index: usize) -> &Place {
        &self.nodes[index].place
    }

    /// The index of the place before that at `index`.
    pub fn previous(&self, index: usize) -> Option<usize> {
        self.nodes[index].previous
    }

    /// The hash of the place at `index`.
    pub fn hash(&self, index: usize) -> PlaceHash {
        self.nodes[index].hash
    }

    /// The index of a run's last place. `None` unless the whole run is here.
    pub fn end_of(&self, run: Run) -> Option<usize> {
        let last = *self.by_hash.get(&run.last)?;
        (1..=self.nodes[last].depth).contains(&run.length).then_some(last)
    }

    /// The indices of a context's places, in order. `None` unless all are here.
    pub fn indices(&self, context: &[Run]) -> Option<Vec<usize>> {
        let mut indices = Vec::new();
        for &run in context.iter().rev() {
            let backwards =
                std::iter::successors(Some(self.end_of(run)?), |&index| self.previous(index));
            indices.extend(backwards.take(run.length as usize));
            // No context has a place twice, so a short list of runs cannot make a long one.
            if indices.len() > self.nodes.len() {
                return None;
            }
        }
        indices.reverse();
        Some(indices)
    }

    /// The places that these runs bind, as a proof of record lists them.
    pub fn bound_by(&self, runs: impl IntoIterator<Item = Run>) -> Vec<ListedPlace> {
        let mut is_bound = vec![false; self.count()];
        for run in runs {
            let mut next = self.end_of(run);
            while let Some(index) = next.filter(|&index| !is_bound[index]) {
                is_bound[index] = true;
                next = self.previous(index);
            }
        }
        let mut listed = Vec::new();
        let mut listed_at = Vec::new();
        for (node, is_bound) in self.nodes.iter().zip(is_bound) {
            listed_at.push(listed.len() as u64);
            if is_bound {
                let previous = node.previous.map(|index| listed_at[index]);
                listed.push(ListedPlace { previous, place: node.place.clone() });
            }
        }
        listed
    }

    /// A context's places, in order. `None` unless all are here.
    pub fn context(&self, context: &[Run]) -> Option<Vec<&Place>> {
        Some(self.indices(context)?.into_iter().map(|index| self.place(index)).collect())
    }
}
