//! All that an evidence page is made from, and sealing the episodes that it needs.

use std::collections::{BTreeMap, HashSet};

use astp_context::{Posture, Seal, Transcript, Uuid};
use astp_links::LinkType;

use crate::{Error, Result, Reveal, Selector, Store};

/// All that an evidence page is made from.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Handover {
    /// The chosen episodes, in the order of their times.
    pub episodes: Vec<Transcript>,
    /// For each of them that continues another of them, that other.
    pub continues: BTreeMap<Uuid, Uuid>,
    /// The labels that they were chosen by, as `KEY=VALUE`.
    pub labels: Vec<String>,
    /// The store's log policy, if it has one.
    pub policy: Option<String>,
}

impl Store {
    /// [`Self::transcripts`], with what their page says about them.
    pub fn handover(&self, selector: &Selector, reveal: &Reveal) -> Result<Handover> {
        let episodes = self.transcripts(selector, reveal)?;
        let ids = episodes.iter().filter_map(|episode| episode.record.episode_id.parse().ok());
        let ids = HashSet::<Uuid>::from_iter(ids);
        let mut continues = BTreeMap::new();
        for &id in &ids {
            for link in self.links(Some(id))?.into_iter().map(|tracked| tracked.link) {
                if link.link_type == LinkType::ContinuesFrom && ids.contains(&link.target_episode) {
                    continues.insert(id, link.target_episode);
                }
            }
        }
        let labels = selector.labels.iter().map(ToString::to_string).collect();
        Ok(Handover { episodes, continues, labels, policy: self.own_policy()? })
    }

    /// Seals each chosen episode that is still open, or none if one is refused. A conversation that
    /// goes on does so in a linked episode.
    pub fn seal_chosen(
        &mut self,
        selector: &Selector,
        posture: Posture,
    ) -> Result<Vec<(Uuid, Seal)>> {
        if selector.is_empty() {
            return Err(Error::BadValue(
                "say which episodes, with --episode, --label, --agent, --since or --until",
            ));
        }
        let open = self.select(&Selector { open: true, ..selector.clone() });
        let open = open.map(|episode| Ok(episode?.episode_id)).collect::<Result<Vec<_>>>()?;
        self.batch(|batch| {
            let mut seals = Vec::new();
            for &id in &open {
                match batch.seal(id, posture) {
                    // A recorder sealed it meanwhile.
                    Err(Error::Sealed(_)) => {}
                    sealed => seals.push((id, sealed?)),
                }
            }
            Ok(seals)
        })
    }
}
