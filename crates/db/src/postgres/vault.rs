//! Erasable values. Destroying one deletes its row, and the commit replaces its episode's key.

use encoding::{Digest, Uuid, sha3};

use super::{Postgres, cipher::Key, keyring::EpisodeSecret};
use crate::{
    EpisodeKey, EpisodeRow, KeysDestroyed, Label, Result, Rotation, Secret,
    driver::{Sealed, Vault},
    sql::{List, Sql},
};

impl Vault for Postgres {
    fn keep(&self, proposed: Secret, number: usize, bytes: &[u8]) -> Result<Secret> {
        let Secret { episode, handle, .. } = proposed;
        self.add_secret(&self.key_of(episode)?, (episode, handle, number), bytes)?;
        Ok(proposed)
    }

    fn chunk(&self, secret: Secret, number: usize) -> Result<Option<Vec<u8>>> {
        self.read_secret((secret.episode, secret.handle, number))
    }

    fn destroy(&self, secret: Secret, _chunks: usize) -> Result<()> {
        self.note_loss(secret.episode);
        let sql = "DELETE FROM secrets WHERE episode = ?1 AND handle = ?2";
        self.execute(sql, &[&secret.episode, &secret.handle])
    }

    fn insert_label(&self, episode: EpisodeKey, label: &Label) -> Result<()> {
        self.add_label(episode, &self.key_of(episode)?, label)
    }

    fn destroy_label(&self, episode: EpisodeKey, label: &Label) -> Result<()> {
        self.note_loss(episode);
        for (row, stored) in self.label_rows(&[episode])? {
            if stored == *label {
                let sql = "DELETE FROM labels WHERE episode = ?1 AND tag = ?2";
                self.execute(sql, &[&episode, &row.tag])?;
            }
        }
        Ok(())
    }

    fn labels(&self, episodes: &[EpisodeKey]) -> Result<Vec<(EpisodeKey, Label)>> {
        let rows = self.label_rows(episodes)?;
        Ok(rows.into_iter().map(|(row, label)| (row.episode, label)).collect())
    }

    fn episodes_labelled(&self, label: &Label) -> Result<Vec<EpisodeKey>> {
        let tags = self.keyring()?.tags(label);
        let mut keys =
            self.column("SELECT episode FROM labels WHERE tag = ANY (?1)", &[&List(&tags)])?;
        keys.sort_unstable();
        Ok(keys)
    }

    fn each_label(&self, visit: &mut dyn FnMut(Uuid, Label)) -> Result<()> {
        self.each_tagged(|episode_id, label, _| visit(episode_id, label))
    }

    fn insert_hold(&self, name: &str, hold: &[u8]) -> Result<()> {
        let name = sha3(name);
        let Sealed { master, sealed } = self.seal("holds", name, hold)?;
        let sql = "INSERT INTO holds (name, master, sealed) VALUES (?1, ?2, ?3)";
        self.execute(sql, &[&name, &master, &sealed])
    }

    fn destroy_hold(&self, name: &str) -> Result<()> {
        self.execute("DELETE FROM holds WHERE name = ?1", &[&sha3(name)])
    }

    fn holds(&self) -> Result<Vec<Vec<u8>>> {
        let keyring = self.keyring()?;
        self.all("SELECT name, master, sealed FROM holds ORDER BY id", &[], |row| {
            keyring.open_row("holds", row)
        })
    }

    fn seal(&self, table: &str, name: Digest, bytes: &[u8]) -> Result<Sealed> {
        self.keyring()?.seal(table, &name.0, bytes)
    }

    fn open(&self, table: &str, name: Digest, value: &Sealed) -> Result<Vec<u8>> {
        self.keyring()?.open(table, &name.0, value)
    }

    /// It goes for good with its master key.
    fn discard(&self, _value: &Sealed) -> Result<()> {
        Ok(())
    }

    fn strays(&self) -> Result<Vec<(&'static str, u64)>> {
        self.count_strays()
    }

    fn new_key(&self, episode: EpisodeKey, episode_id: Uuid) -> Result<Option<Sealed>> {
        let key = Key::random()?;
        let wrapped = self.keyring()?.wrap(episode_id, &key)?;
        self.work.borrow_mut().keys.insert(episode, EpisodeSecret::Open(key));
        Ok(Some(wrapped))
    }

    fn note_key(&self, row: &EpisodeRow) {
        if let Some((master, sealed)) = row.master.zip(row.sealed.clone()) {
            let wrapped = EpisodeSecret::Wrapped(row.episode_id, Sealed { master, sealed });
            self.work.borrow_mut().keys.insert(row.key, wrapped);
        }
    }

    fn forget_keys(&self) {
        self.work.borrow_mut().keys.clear();
    }

    fn read_ahead(&self, secrets: &[Secret]) -> Result<()> {
        self.fetch_ahead(secrets)
    }

    fn erased_under(&self, episode: EpisodeKey) -> Result<Option<i64>> {
        let has_lost_a_value = self.work.borrow().to_rekey.contains(&episode);
        Ok(if has_lost_a_value { Some(self.keyring()?.current) } else { None })
    }

    fn oldest_master(&self) -> Result<i64> {
        let in_store: i64 = self.one("SELECT min(master) FROM masters", &[])?;
        Ok(self.key_folder.numbers()?.into_iter().fold(in_store, i64::min))
    }

    fn rotate_keys(&self) -> Result<Rotation> {
        self.rotate()
    }

    fn destroy_keys(&self) -> Result<KeysDestroyed> {
        self.destroy_retired()
    }
}
