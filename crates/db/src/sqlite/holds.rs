use super::{Sqlite, secrets::IS_ZEROED};
use crate::{Result, rows::Holds};

impl Holds for Sqlite {
    fn insert_hold(&self, name: &str, hold: &[u8]) -> Result<()> {
        let sql = "INSERT INTO holds (name, bytes) VALUES (?, CAST(? AS BLOB))";
        self.execute(sql, (name, hold))
    }

    fn destroy_hold(&self, name: &str) -> Result<()> {
        self.execute(&format!("UPDATE holds SET {IS_ZEROED} WHERE name = ?"), [name])
    }

    fn holds(&self) -> Result<Vec<Vec<u8>>> {
        let sql = format!("SELECT bytes FROM holds WHERE NOT {IS_ZEROED} ORDER BY id");
        self.all(&sql, [], super::columns::value)
    }
}
