//! Labels and legal holds. Both are erasable: nothing may outlive one that would confirm a guess at it.

use std::collections::HashMap;

use encoding::Uuid;

use crate::{Db, EpisodeKey, Label, Result};

impl Db {
    /// Gives an episode a label whose key it does not have.
    pub fn insert_label(&self, episode: EpisodeKey, label: &Label) -> Result<()> {
        self.change_held(episode, |held| {
            held.row.label_count += 1;
            if let Some(labels) = &mut held.labels {
                labels.push(label.clone());
            }
        })?;
        self.driver.insert_label(episode, label)
    }

    /// As [`Self::destroy`], for a label.
    pub fn destroy_label(&self, episode: EpisodeKey, label: &Label) -> Result<()> {
        self.change_held(episode, |held| {
            held.row.label_count = held.row.label_count.saturating_sub(1);
            if let Some(labels) = &mut held.labels {
                labels.retain(|other| other != label);
            }
        })?;
        self.driver.destroy_label(episode, label)
    }

    /// An episode's labels, in the order of their keys.
    pub fn labels(&self, episode: EpisodeKey) -> Result<Vec<Label>> {
        Ok(self.labels_of(&[episode])?.pop().unwrap_or_default())
    }

    /// The labels of each of these episodes, in one statement at most once they are loaded.
    pub fn labels_of(&self, episodes: &[EpisodeKey]) -> Result<Vec<Vec<Label>>> {
        self.hold_all(episodes)?;
        let mut unread = episodes.to_vec();
        unread.retain(|&key| {
            self.cache.borrow_mut().held(key).is_some_and(|held| held.labels.is_none())
        });
        let mut found = HashMap::<_, Vec<_>>::new();
        if !unread.is_empty() {
            for (episode, label) in self.driver.labels(&unread)? {
                found.entry(episode).or_default().push(label);
            }
        }
        let mut cache = self.cache.borrow_mut();
        let mut all = Vec::new();
        for key in episodes {
            let held = cache.held(*key).ok_or_else(crate::cache::no_episode)?;
            let labels = held.labels.get_or_insert_with(|| found.remove(key).unwrap_or_default());
            labels.sort_by(|one, other| one.key().cmp(other.key()));
            all.push(labels.clone());
        }
        Ok(all)
    }

    /// The episodes that have this label, oldest first.
    pub fn episodes_labelled(&self, label: &Label) -> Result<Vec<EpisodeKey>> {
        self.driver.episodes_labelled(label)
    }

    /// The labels with this key, each with its episode's id, oldest first. It reads every label.
    pub fn labels_with_key(&self, key: &str) -> Result<Vec<(Uuid, Label)>> {
        self.write_back()?;
        let mut found = Vec::new();
        self.driver.each_label(&mut |episode_id, label| {
            if label.key() == key {
                found.push((episode_id, label));
            }
        })?;
        Ok(found)
    }

    /// Keeps a hold under a name that has none.
    pub fn insert_hold(&self, name: &str, hold: &[u8]) -> Result<()> {
        self.driver.insert_hold(name, hold)
    }

    /// As [`Self::destroy`], for a hold.
    pub fn destroy_hold(&self, name: &str) -> Result<()> {
        self.driver.destroy_hold(name)
    }

    /// The holds, oldest first.
    pub fn holds(&self) -> Result<Vec<Vec<u8>>> {
        self.driver.holds()
    }
}
