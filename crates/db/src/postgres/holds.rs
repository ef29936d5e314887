use encoding::sha3;

use super::Postgres;
use crate::{Result, rows::Holds};

impl Holds for Postgres {
    fn insert_hold(&self, name: &str, hold: &[u8]) -> Result<()> {
        let (keyring, name) = (self.keyring()?, sha3(name));
        let sealed = keyring.seal("holds", &name.0, hold)?;
        let sql = "INSERT INTO holds (name, master, sealed) VALUES ($1, $2, $3)";
        self.execute(sql, &[&name, &keyring.current, &sealed])
    }

    fn destroy_hold(&self, name: &str) -> Result<()> {
        self.execute("DELETE FROM holds WHERE name = $1", &[&sha3(name)])
    }

    fn holds(&self) -> Result<Vec<Vec<u8>>> {
        let (keyring, sql) =
            (self.keyring()?, "SELECT name, master, sealed FROM holds ORDER BY id");
        self.all(sql, &[], |row| keyring.open("holds", row))
    }
}
