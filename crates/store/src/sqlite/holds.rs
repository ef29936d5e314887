use super::{
    Sqlite,
    columns::{Json, document},
    secrets::IS_ZEROED,
};
use crate::{Hold, Result, rows::Holds};

impl Holds for Sqlite {
    fn insert_hold(&self, hold: &Hold) -> Result<()> {
        let sql = "INSERT INTO holds (name, bytes) VALUES (?, CAST(? AS BLOB))";
        self.execute(sql, (&hold.name, Json(hold)))
    }

    fn destroy_hold(&self, hold: &Hold) -> Result<()> {
        self.execute(&format!("UPDATE holds SET {IS_ZEROED} WHERE name = ?"), [&hold.name])
    }

    fn holds(&self) -> Result<Vec<Hold>> {
        let sql =
            format!("SELECT CAST(bytes AS TEXT) FROM holds WHERE NOT {IS_ZEROED} ORDER BY id");
        self.all(&sql, [], document)
    }
}
