//! What every command shares: the global options, the store and the clock.

use std::time::SystemTime;

use astp_context::{Timestamp, Uuid};
use ctxseal_store::{Error, Kind, Location, Store};
use serde::Serialize;

use crate::{
    error::{About, Result},
    output::{self, Report},
};

pub(crate) fn now() -> Result<Timestamp> {
    SystemTime::now().try_into().map_err(|error| format!("the system clock: {error}").into())
}

pub(crate) struct App {
    pub store: Location,
    pub json: bool,
}

impl App {
    pub(crate) fn store(&self) -> Result<Store> {
        match Store::open_existing(&self.store) {
            Err(error @ Error::NoStore(_)) => Err(error.into()),
            opened => self.with_warnings(opened),
        }
    }

    pub(crate) fn store_to_write(&self) -> Result<Store> {
        self.with_warnings(Store::open(&self.store))
    }

    /// The store that was opened, set to print its notices. It takes over the calls that 0.1.0 left waiting.
    fn with_warnings(&self, opened: Result<Store, Error>) -> Result<Store> {
        let mut store = opened.about(&self.store)?;
        store.on_notice(|notice| output::note(format_args!("warning: {notice}")));
        if let Err(error) = ctxseal_ingest::adopt_waiting_file(&mut store, &self.store) {
            output::note(format_args!("warning: {}", ctxseal_ingest::with_causes(&error)));
        }
        Ok(store)
    }

    /// Opens the store, creating it unless `episode` names something that must be in it already.
    pub(crate) fn destination(&self, episode: Option<&str>) -> Result<(Store, Option<Uuid>)> {
        let Some(episode) = episode else { return Ok((self.store_to_write()?, None)) };
        let (store, episode_id) = match episode.parse() {
            Ok(episode_id) => (self.store_to_write()?, episode_id),
            Err(_) => self.find(Kind::Episode, episode)?,
        };
        Ok((store, Some(episode_id)))
    }

    /// The store, and the id in it that starts with `prefix`.
    pub(crate) fn find(&self, kind: Kind, prefix: &str) -> Result<(Store, Uuid)> {
        let store = self.store()?;
        let id = store.resolve(kind, prefix)?;
        Ok((store, id))
    }

    /// Prints `json` for a script, or what `for_people` writes.
    pub(crate) fn report(
        &self,
        json: &impl Serialize,
        for_people: impl FnOnce(&mut Report),
    ) -> Result<()> {
        if self.json {
            return output::json_line(json);
        }
        let mut report = Report::default();
        for_people(&mut report);
        report.print()
    }

    /// Prints an object as JSON, or with a row for each member.
    pub(crate) fn report_members(&self, object: &impl Serialize) -> Result<()> {
        self.report(object, |report| report.members(object))
    }
}
