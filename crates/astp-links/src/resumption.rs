//! Which episodes to load when one resumes (§20 →3, CEL-007).

use std::collections::HashSet;

use encoding::Uuid;
use serde::Serialize;

use crate::{Link, LinkType};

/// An episode to load, and the link that led to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Loaded {
    /// The episode.
    pub episode_id: Uuid,
    /// The link.
    pub link_id: Uuid,
    /// Its type.
    pub link_type: LinkType,
    /// How many links away from the resumed episode it is.
    pub hops: u64,
}

/// Follows `CONTINUES_FROM` and `SUPERSEDES` as far as they go, nearest first, then the resumed
/// episode's own `INFORMED_BY` and `SPAWNED_FROM` for one hop.
///
/// Quarantined and broken links are skipped, and no episode is listed twice, so a cycle ends.
/// `links_from` gives the links whose source is an episode.
pub fn resume<E>(
    episode_id: Uuid,
    mut links_from: impl FnMut(Uuid) -> Result<Vec<Link>, E>,
) -> Result<Vec<Loaded>, E> {
    let (mut seen, mut loaded) = (HashSet::from([episode_id]), Vec::new());
    let mut follow = |links: &[Link], types: [LinkType; 2], hops, loaded: &mut Vec<Loaded>| {
        for link in links
            .iter()
            .filter(|link| types.contains(&link.link_type) && link.health_state.is_traversable())
        {
            if seen.insert(link.target_episode) {
                loaded.push(Loaded {
                    episode_id: link.target_episode,
                    link_id: link.link_id,
                    link_type: link.link_type,
                    hops,
                });
            }
        }
    };
    let spine = [LinkType::ContinuesFrom, LinkType::Supersedes];
    let outgoing = links_from(episode_id)?;
    follow(&outgoing, spine, 1, &mut loaded);
    let mut next = 0;
    while let Some(&Loaded { episode_id, hops, .. }) = loaded.get(next) {
        follow(&links_from(episode_id)?, spine, hops + 1, &mut loaded);
        next += 1;
    }
    follow(&outgoing, [LinkType::InformedBy, LinkType::SpawnedFrom], 1, &mut loaded);
    Ok(loaded)
}
