use encoding::sha3;

use super::{
    Postgres,
    columns::{from_json, to_json},
};
use crate::{Hold, Result, rows::Holds};

impl Holds for Postgres {
    fn insert_hold(&self, hold: &Hold) -> Result<()> {
        let (keyring, name) = (self.keyring()?, sha3(&hold.name));
        let sealed = keyring.seal("holds", &name.0, &to_json(hold))?;
        let sql = "INSERT INTO holds (name, master, sealed) VALUES ($1, $2, $3)";
        self.execute(sql, &[&name, &keyring.current, &sealed])
    }

    fn destroy_hold(&self, hold: &Hold) -> Result<()> {
        self.execute("DELETE FROM holds WHERE name = $1", &[&sha3(&hold.name)])
    }

    fn holds(&self) -> Result<Vec<Hold>> {
        let (keyring, sql) =
            (self.keyring()?, "SELECT name, master, sealed FROM holds ORDER BY id");
        self.all(sql, &[], |row| from_json(&keyring.open("holds", row)?))
    }
}
