use super::{Postgres, columns::column};
use crate::{Result, rows::Settings};

impl Settings for Postgres {
    fn settings(&self) -> Result<Vec<(String, String)>> {
        if let Some(known) = &self.work.borrow().settings {
            return Ok(known.clone());
        }
        let sql = "SELECT convert_to(name, 'UTF8') AS name, value FROM settings ORDER BY name";
        let settings =
            self.all(sql, &[], |row| Ok((column(row, "name")?, column(row, "value")?)))?;
        self.work.borrow_mut().settings = self.is_writing().then(|| settings.clone());
        Ok(settings)
    }

    fn set_setting(&self, setting: &str, value: Option<&str>) -> Result<()> {
        self.work.borrow_mut().settings = None;
        self.execute(
            "DELETE FROM settings WHERE name = convert_from($1, 'UTF8')",
            &[&setting.to_owned()],
        )?;
        let Some(value) = value else { return Ok(()) };
        self.execute(
            "INSERT INTO settings (name, value) VALUES (convert_from($1, 'UTF8'), $2)",
            &[&setting.to_owned(), &value.to_owned()],
        )
    }
}
