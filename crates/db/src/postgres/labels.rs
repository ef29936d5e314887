//! Labels, encrypted under their episode's key and found by a hash that is keyed by a master key.

use std::collections::HashMap;

use encoding::{Digest, Uuid};

use super::{Postgres, cipher::Key, rotation::Rewrapped};
use crate::{
    EpisodeKey, Label, Result,
    formats::unreadable,
    sql::{List, Sql, Table, table},
};

const PLACE: &[u8] = b"labels\0";

pub(super) struct LabelRow {
    pub episode: EpisodeKey,
    pub tag: Digest,
    sealed: Vec<u8>,
}
table!(LabelRow in "labels" { episode, tag, sealed });

fn open(key: &Key, sealed: &[u8]) -> Result<Label> {
    let text = String::from_utf8(key.open(PLACE, sealed)?).ok();
    text.and_then(|text| text.parse().ok()).ok_or_else(unreadable)
}

impl Postgres {
    pub(super) fn add_label(&self, episode: EpisodeKey, key: &Key, label: &Label) -> Result<()> {
        let sealed = key.seal(PLACE, label.to_string().as_bytes())?;
        self.insert(&LabelRow { episode, tag: self.keyring()?.master().tag(label), sealed })
    }

    /// The labels of episodes that this transaction holds.
    pub(super) fn label_rows(&self, episodes: &[EpisodeKey]) -> Result<Vec<(LabelRow, Label)>> {
        let mut labels = Vec::new();
        for row in self.select::<LabelRow>("WHERE episode = ANY (?1)", &[&List(episodes)])? {
            let label = open(&self.key_of(row.episode)?, &row.sealed)?;
            labels.push((row, label));
        }
        Ok(labels)
    }

    /// Puts the episodes' labels under their new keys, with tags under the current master key.
    pub(super) fn renew_labels(&self, episodes: &[Rewrapped]) -> Result<()> {
        let keys = Vec::from_iter(episodes.iter().map(|change| change.episode));
        let by_key =
            HashMap::<_, _>::from_iter(episodes.iter().map(|change| (change.episode, change)));
        let sql =
            format!("DELETE FROM labels WHERE episode = ANY (?1) RETURNING {}", LabelRow::COLUMNS);
        for row in self.all(&sql, &[&List(&keys)], LabelRow::read)? {
            let change = by_key[&row.episode];
            self.add_label(row.episode, &change.new, &open(&change.old, &row.sealed)?)?;
        }
        Ok(())
    }

    /// Visits every label, each with its episode's id and its tag.
    pub(super) fn each_tagged(&self, mut visit: impl FnMut(Uuid, Label, Digest)) -> Result<()> {
        let sql = "SELECT episode_id, master, episodes.sealed, labels.sealed, tag
                   FROM labels JOIN episodes ON id = episode ORDER BY episode";
        let keyring = self.keyring()?;
        self.each(sql, &[], |row| {
            let label = open(&keyring.episode_key(row)?, &row.get::<Vec<u8>>(3)?)?;
            visit(row.get(0)?, label, row.get(4)?);
            Ok(())
        })
    }

    /// A label with a wrong tag would hide its episode from an erasure.
    pub(super) fn label_faults(&self) -> Result<Vec<String>> {
        let keyring = self.keyring()?;
        let mut faults = Vec::new();
        self.each_tagged(|episode_id, label, tag| {
            if !keyring.tags(&label).contains(&tag) {
                faults.push(format!("a label of episode {episode_id} is not in the index"));
            }
        })?;
        Ok(faults)
    }
}
