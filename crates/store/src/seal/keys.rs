//! Node keys (§16.2). Each record, with its signature, is an event of its episode's audit chain.

use astp_context::Uuid;
use astp_core::{
    episode::EPISODE,
    protocol::{
        audit::{Event, Record},
        keys::{Derivation, NodeKeyRecord, SealSignature, WorkspaceKey},
    },
};
use ctxseal_db::EpisodeRow;
use encoding::json;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Store, audit};

/// An episode's node key, and its seal key's signature of the Episode root.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Signed {
    /// Which node key it is.
    pub key: NodeKeyRecord,
    /// What the seal key under it signed.
    pub seal_signature: SealSignature,
}

/// The keys that an episode's audit `chain` records, oldest first.
pub(crate) fn recorded(chain: &[Record]) -> Result<Vec<Signed>> {
    let events = chain.iter().filter(|record| record.delta_type == audit::KEY_RECORDED);
    let unreadable = |_| Error::Damaged("a node key's record cannot be read".into());
    events.map(|record| json::from_str(&record.forward_delta).map_err(unreadable)).collect()
}

impl Store {
    /// Derives an episode's keys from `root_key_material`, and signs its root with the seal key.
    /// No secret is stored. Also says whether the record is new.
    ///
    /// Other material gives the next `key_version`. Material that it replaced is refused (G-15).
    pub fn sign(
        &mut self,
        episode_id: Uuid,
        root_key_material: &[u8; 32],
    ) -> Result<(Signed, bool)> {
        self.batch_retrying(|batch| {
            let row = EpisodeRow::get(batch.db, episode_id)?;
            let seal = row.final_seal()?;
            let earlier = recorded(&batch.db.chain(&episode_id.to_string())?)?;
            let latest = earlier.last().map(|signed| &signed.key);
            if let Some(same) =
                earlier.iter().find(|signed| signed.key.key(root_key_material).is_some())
            {
                same.key.check_after(latest.filter(|&latest| *latest != same.key))?;
                return Ok((same.clone(), false));
            }
            let workspace_id = row.workspace();
            let node_key = WorkspaceKey::derive(root_key_material, workspace_id, Derivation::V2)
                .node(episode_id, EPISODE);
            let key = NodeKeyRecord {
                node_id: episode_id,
                node_type: EPISODE.into(),
                workspace_id: workspace_id.into(),
                key_version: latest.map_or(1, |latest| latest.key_version.saturating_add(1)),
                public_key_fingerprint: node_key.fingerprint(),
                derivation_version: Derivation::V2,
                derivation_path: format!("workspace/{workspace_id}/node/{episode_id}"),
                created_at: batch.now(),
            };
            let seal_signature = node_key.seal(seal.spine_root).sign(seal.episode_root_hash.0);
            let signed = Signed { key, seal_signature };
            let text =
                serde_json::to_string(&signed).map_err(|error| Error::Database(error.into()))?;
            let delta = json::parse(&text).map_err(|error| Error::Database(error.into()))?;
            let event = Event::new(episode_id, audit::KEY_RECORDED, delta).affecting(&[episode_id]);
            batch.append(&event, &row.authored_by)?;
            Ok((signed, true))
        })
    }
}
