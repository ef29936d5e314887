//! Labels, encrypted under their episode's key and found by a hash that is keyed by a master key.

use std::collections::HashMap;

use encoding::{Digest, Uuid};

use super::{
    Postgres,
    cipher::Key,
    columns::{column, columns, unreadable, value},
    rotation::Rewrapped,
};
use crate::{
    Label, Result,
    rows::{EpisodeKey, Labels},
};

const PLACE: &[u8] = b"labels\0";

struct LabelRow {
    episode: EpisodeKey,
    tag: Digest,
    sealed: Vec<u8>,
}
columns!(LabelRow { episode, tag, sealed });

fn open(key: &Key, sealed: &[u8]) -> Result<Label> {
    let text = String::from_utf8(key.open(PLACE, sealed)?).ok();
    text.and_then(|text| text.parse().ok()).ok_or_else(unreadable)
}

impl Postgres {
    fn label_row(&self, episode: EpisodeKey, key: &Key, label: &Label) -> Result<LabelRow> {
        let sealed = key.seal(PLACE, label.to_string().as_bytes())?;
        Ok(LabelRow { episode, tag: self.keyring()?.master().tag(label), sealed })
    }

    /// Puts the episodes' labels under their new keys, with tags under the current master key.
    pub(super) fn renew_labels(&self, episodes: &[Rewrapped]) -> Result<()> {
        let keys = Vec::from_iter(episodes.iter().map(|own| own.episode));
        let by_key = HashMap::<_, _>::from_iter(episodes.iter().map(|own| (own.episode, own)));
        let sql = "DELETE FROM labels WHERE episode = ANY ($1) RETURNING episode, sealed";
        let renewed = self.all(sql, &[&&keys[..]], |row| {
            let own = by_key[&column(row, "episode")?];
            self.label_row(
                own.episode,
                &own.new,
                &open(&own.old, &column::<Vec<u8>>(row, "sealed")?)?,
            )
        })?;
        self.insert("labels", &renewed, "").map(drop)
    }

    /// Visits the labels of the `latest` episodes, oldest first, each with its episode's id and its tag.
    fn each_label(&self, latest: i64, mut visit: impl FnMut(Uuid, Label, Digest)) -> Result<()> {
        let before = format!("(SELECT max(id) FROM episodes) - {latest}");
        let sql = format!(
            "SELECT episode_id, master, episodes.sealed, labels.sealed AS label, tag
             FROM labels JOIN episodes ON id = episode
             WHERE episode > {before} AND id > {before} ORDER BY episode"
        );
        let keyring = self.keyring()?;
        self.each(&sql, |row| {
            let label = open(&keyring.episode_key(row)?, &column::<Vec<u8>>(row, "label")?)?;
            visit(column(row, "episode_id")?, label, column(row, "tag")?);
            Ok(())
        })
    }

    /// A label with a wrong tag would hide its episode from an erasure.
    pub(super) fn label_faults(&self) -> Result<Vec<String>> {
        let (keyring, mut faults) = (self.keyring()?, Vec::new());
        self.each_label(i64::MAX, |episode_id, label, tag| {
            if !keyring.tags(&label).contains(&tag) {
                faults.push(format!("a label of episode {episode_id} is not in the index"));
            }
        })?;
        Ok(faults)
    }
}

impl Labels for Postgres {
    fn insert_label(&self, episode: EpisodeKey, label: &Label) -> Result<()> {
        let row = self.label_row(episode, &self.key_of(episode)?, label)?;
        self.insert("labels", &[row], "").map(drop)
    }

    fn destroy_label(&self, episode: EpisodeKey, label: &Label) -> Result<()> {
        self.note_loss(episode)?;
        let key = self.key_of(episode)?;
        for row in self.select::<LabelRow>("labels WHERE episode = $1", &[&episode])? {
            if open(&key, &row.sealed)? == *label {
                self.execute(
                    "DELETE FROM labels WHERE episode = $1 AND tag = $2",
                    &[&episode, &row.tag],
                )?;
            }
        }
        Ok(())
    }

    fn labels(&self, episode: EpisodeKey) -> Result<Vec<Label>> {
        let (key, sql) = (self.key_of(episode)?, "SELECT sealed FROM labels WHERE episode = $1");
        let mut labels = self.all(sql, &[&episode], |row| open(&key, &value::<Vec<u8>>(row)?))?;
        labels.sort_by(|one, other| one.key().cmp(other.key()));
        Ok(labels)
    }

    fn episodes_labelled(&self, label: &Label) -> Result<Vec<EpisodeKey>> {
        let tags = self.keyring()?.tags(label);
        let mut keys =
            self.all("SELECT episode FROM labels WHERE tag = ANY ($1)", &[&&tags[..]], value)?;
        keys.sort_unstable();
        Ok(keys)
    }

    fn labels_with_key(&self, key: &str, latest: i64) -> Result<Vec<(Uuid, Label)>> {
        let mut found = Vec::new();
        self.each_label(latest, |id, label, _| {
            found.extend((label.key() == key).then_some((id, label)));
        })?;
        Ok(found)
    }
}
