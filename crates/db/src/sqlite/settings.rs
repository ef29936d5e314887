use super::{Sqlite, columns::column};
use crate::{Result, rows::Settings};

impl Settings for Sqlite {
    fn settings(&self) -> Result<Vec<(String, String)>> {
        self.all("SELECT name, value FROM settings ORDER BY name", [], |row| {
            Ok((column(row, "name")?, column(row, "value")?))
        })
    }

    fn set_setting(&self, setting: &str, value: Option<&str>) -> Result<()> {
        let name = setting;
        match value {
            Some(value) => {
                self.execute("REPLACE INTO settings (name, value) VALUES (?, ?)", (name, value))
            }
            None => self.execute("DELETE FROM settings WHERE name = ?", [name]),
        }
    }
}
