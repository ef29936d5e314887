//! The store's settings.

use ctxseal_db::Db;
use serde::Serialize;

use crate::{Age, Batch, Error, Result, Store};

/// The value of `retention` under which nothing is erased by age.
pub(crate) const PAUSED: &str = "paused";

encoding::vocabulary! {
    /// The name of one of the [`Settings`].
    Setting {
        Retention = "retention",
        LogOrigin = "log_origin",
        LogPolicy = "log_policy",
        LogKey = "log_key",
        TimestampAuthority = "timestamp_authority",
        WorkspaceId = "workspace_id",
        MinCounterSignatures = "min_counter_signatures",
    }
}

/// How a store behaves.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Settings {
    /// The age at which a turn is due to be erased.
    pub retention: Option<Age>,
    /// Whether `retention` is `paused`, as it is after a restore. Then nothing can be erased by age.
    pub retention_paused: bool,
    /// The name of the store's transparency log.
    pub log_origin: Option<String>,
    /// The policy that names the log's witnesses: the path of a file, or the text itself.
    pub log_policy: Option<String>,
    /// The path of the log's private key, if it is not kept in the store's folder.
    pub log_key: Option<String>,
    /// Who stamps the log: `digicert`, `sigstore`, `freetsa`, or the URL of an RFC 3161 authority.
    pub timestamp_authority: Option<String>,
    /// The ASTP workspace that the episodes belong to.
    pub workspace_id: Option<String>,
    /// How many witnesses a seal needs (G-11).
    pub min_counter_signatures: u32,
}

impl Settings {
    /// One setting's value, as [`Store::configure`] takes it, if it has one.
    pub fn get(&self, setting: Setting) -> Option<String> {
        match setting {
            Setting::Retention if self.retention_paused => Some(PAUSED.into()),
            Setting::Retention => self.retention.map(|age| age.to_string()),
            Setting::LogOrigin => self.log_origin.clone(),
            Setting::LogPolicy => self.log_policy.clone(),
            Setting::LogKey => self.log_key.clone(),
            Setting::TimestampAuthority => self.timestamp_authority.clone(),
            Setting::WorkspaceId => self.workspace_id.clone(),
            Setting::MinCounterSignatures => Some(self.min_counter_signatures.to_string()),
        }
    }

    pub(crate) fn set(&mut self, setting: Setting, value: &str) -> Result<()> {
        match setting {
            Setting::Retention if value == PAUSED => self.retention_paused = true,
            Setting::Retention => self.retention = Some(value.parse()?),
            Setting::LogOrigin => self.log_origin = Some(value.into()),
            Setting::LogPolicy => self.log_policy = Some(value.into()),
            Setting::LogKey => self.log_key = Some(value.into()),
            Setting::TimestampAuthority => self.timestamp_authority = Some(value.into()),
            Setting::WorkspaceId => self.workspace_id = Some(value.into()),
            Setting::MinCounterSignatures => {
                self.min_counter_signatures =
                    value.parse().or(Err(Error::BadValue("expected a whole number, such as 2")))?;
            }
        }
        Ok(())
    }

    pub(crate) fn of(db: &Db) -> Result<Self> {
        let mut settings = Self::default();
        for (setting, value) in stored(db)? {
            let damaged = |_| Error::Damaged(format!("the setting {setting} cannot be read"));
            settings.set(setting, &value).map_err(damaged)?;
        }
        Ok(settings)
    }
}

/// The settings that were given a value. Those that no longer exist are passed over.
pub(crate) fn stored(db: &Db) -> Result<Vec<(Setting, String)>> {
    let rows = db.settings()?.into_iter();
    Ok(rows.filter_map(|(name, value)| Some((name.parse().ok()?, value))).collect())
}

impl Batch<'_> {
    /// The settings, as they stand in this batch.
    pub fn settings(&self) -> Result<Settings> {
        Settings::of(self.db)
    }
}

impl Store {
    /// The settings.
    pub fn settings(&self) -> Result<Settings> {
        self.read(Settings::of)
    }
}
