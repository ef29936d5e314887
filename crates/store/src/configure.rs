//! Changing a setting. Each change is a record on the store's audit chain.

use astp_core::protocol::audit::Event;
use encoding::object;

use crate::{Age, Batch, Error, Result, Setting, Settings, Store, audit, log, settings::stored};

/// `value` as it is stored and audited; none if it is the default.
fn canonical(setting: Setting, value: &str) -> Result<Option<String>> {
    let mut settings = Settings::default();
    if value.is_empty() {
        return Ok(None);
    }
    settings.set(setting, value)?;
    if settings.retention.is_some() {
        Age::to_erase_at(value)?;
    }
    Ok(settings.get(setting).filter(|_| settings != Settings::default()))
}

impl Batch<'_> {
    pub(crate) fn configure(&self, setting: Setting, value: Option<&str>, by: &str) -> Result<()> {
        let new = canonical(setting, value.unwrap_or_default().trim())?;
        let new = log::settings::checked_setting(self.db, setting, new)?;
        let stored = stored(self.db)?.into_iter().find(|(name, _)| *name == setting);
        let old = stored.map(|(_, value)| value);
        if new == old {
            return Ok(());
        }
        self.db.set_setting(setting.as_str(), new.as_deref())?;
        let delta = |value| object! { "setting" => setting, "value" => value };
        let event = Event::new(audit::STORE_CHAIN, audit::SETTING_CHANGED, delta(new));
        self.append(&event.reversed_by(delta(old)), by).map(drop)
    }
}

impl Store {
    /// Changes one setting on the word of `by`; with no value, to its default. The value and the name
    /// go into an audit record, and can never be erased.
    pub fn configure(&mut self, setting: Setting, value: Option<&str>, by: &str) -> Result<()> {
        if by.trim().is_empty() {
            return Err(Error::BadName("say who changes the setting"));
        }
        self.batch_alone(|batch| batch.configure(setting, value, by))
    }
}
