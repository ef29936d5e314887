//! Links, memberships and declarations together, with their audit chains.

use std::collections::{BTreeSet, HashSet};

use astp_links::{EventType, Membership, Records};
use ctxseal_db::Db;
use encoding::{Uuid, nfc};

use crate::{Result, Store};

impl Store {
    /// The links from one episode and its memberships, or those of all, with their groups'
    /// declarations and the whole audit chain of each.
    pub fn export_records(&self, episode_id: Option<Uuid>) -> Result<Records> {
        self.read(|db| records(db, episode_id))
    }
}

pub(crate) fn records(db: &Db, episode_id: Option<Uuid>) -> Result<Records> {
    let mut records = Records::default();
    records.links = db.links(episode_id)?.into_iter().map(|tracked| tracked.link).collect();
    records.memberships = db.memberships(episode_id)?;
    let groups: HashSet<_> = records.memberships.iter().map(Membership::group).collect();
    records.declarations = db.declarations(None)?;

    let mut keys = BTreeSet::new();
    if let Some(id) = episode_id {
        records.declarations.retain(|declaration| groups.contains(&declaration.group()));
        keys.insert(id.to_string());
        for declaration in &records.declarations {
            keys.insert(nfc(&declaration.group().chain_key()).into());
        }
    } else {
        let types = Vec::from_iter(EventType::ALL.iter().map(|event| event.as_str()));
        keys.extend(db.chain_keys(&types)?);
    }
    for key in keys {
        records.audit.extend(db.chain(&key)?);
    }
    Ok(records)
}
