use super::{Postgres, columns::column};
use crate::{Result, Setting, rows::Settings};

impl Settings for Postgres {
    fn settings(&self) -> Result<Vec<(Setting, String)>> {
        if let Some(known) = &self.work.borrow().settings {
            return Ok(known.clone());
        }
        let sql = "SELECT name, value FROM settings ORDER BY name";
        let settings =
            self.all(sql, &[], |row| Ok((column(row, "name")?, column(row, "value")?)))?;
        self.work.borrow_mut().settings = self.is_writing().then(|| settings.clone());
        Ok(settings)
    }

    fn set_setting(&self, setting: Setting, value: Option<&str>) -> Result<()> {
        self.work.borrow_mut().settings = None;
        self.execute("DELETE FROM settings WHERE name = $1", &[&setting])?;
        let Some(value) = value else { return Ok(()) };
        self.execute(
            "INSERT INTO settings (name, value) VALUES ($1, $2)",
            &[&setting, &value.to_owned()],
        )
    }
}
