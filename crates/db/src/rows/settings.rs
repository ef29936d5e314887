//! The settings that were given a value.

use crate::{Db, Result, sql::Sql};

impl Db {
    /// Each setting's name and value. A transaction reads them once.
    pub fn settings(&self) -> Result<Vec<(String, String)>> {
        if let Some(known) = &self.cached().settings {
            return Ok(known.clone());
        }
        let sql = "SELECT name, value FROM settings ORDER BY name";
        let settings = self.all(sql, &[], |row| Ok((row.get(0)?, row.get(1)?)))?;
        self.cached().settings = Some(settings.clone());
        Ok(settings)
    }

    /// Gives a setting a value, or takes that away.
    pub fn set_setting(&self, name: &str, value: Option<&str>) -> Result<()> {
        self.cached().settings = None;
        self.execute("DELETE FROM settings WHERE name = ?1", &[&name])?;
        let Some(value) = value else { return Ok(()) };
        self.execute("INSERT INTO settings (name, value) VALUES (?1, ?2)", &[&name, &value])
    }
}
