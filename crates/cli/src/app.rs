//! What every command shares: the global options and the exit status.

use anyhow::{Context, Result};
use astp_context::Uuid;
use ctxseal_store::{Error, Kind, Location, Store};
use ctxseal_verifier::WitnessError;
use serde::Serialize;

use crate::output::{self, Report};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Done = 0,
    Refused = 1,
    CouldNotRun = 2,
}

impl Status {
    pub(crate) fn of(error: &anyhow::Error) -> Self {
        let refused = error.downcast_ref().is_some_and(Error::is_refusal)
            || error.downcast_ref().is_some_and(ctxseal_verifier::LogError::is_refusal)
            || error.is::<astp_links::Violation>()
            || error.downcast_ref().is_some_and(ctxseal_ingest::Error::is_refusal)
            || error.downcast_ref().is_some_and(WitnessError::is_refusal)
            || error.downcast_ref().is_some_and(ctxseal_mcp::Error::is_refusal)
            || error.downcast_ref() == Some(&attested_context::Error::TestKey)
            || error
                .downcast_ref()
                .is_some_and(|error| !matches!(error, &arp::Error::Malformed(_)));
        if refused { Self::Refused } else { Self::CouldNotRun }
    }

    pub(crate) fn refused_if(refused: bool) -> Self {
        if refused { Self::Refused } else { Self::Done }
    }
}

pub(crate) fn now() -> Result<astp_context::Timestamp> {
    std::time::SystemTime::now().try_into().context("the system clock")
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

    /// The store that was opened, set to print its notices, and with the calls that 0.1.0 left waiting beside it.
    pub(crate) fn with_warnings(&self, opened: Result<Store, Error>) -> Result<Store> {
        let mut store = opened.with_context(|| self.store.to_string())?;
        store.on_notice(|notice| output::note(format_args!("warning: {notice}")));
        if let Err(error) = ctxseal_ingest::adopt_waiting_file(&mut store, &self.store) {
            output::note(format_args!("warning: {}", ctxseal_ingest::with_causes(&error)));
        }
        Ok(store)
    }

    /// Opens the store, creating it unless `episode` names something that must be in it already.
    pub(crate) fn destination(&self, episode: Option<&str>) -> Result<(Store, Option<Uuid>)> {
        match episode.map(|prefix| (prefix, prefix.parse())) {
            Some((prefix, Err(_))) => {
                self.find(Kind::Episode, prefix).map(|(store, id)| (store, Some(id)))
            }
            whole => Ok((self.store_to_write()?, whole.and_then(|(_, id)| id.ok()))),
        }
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
}

/// An argument parser for a closed vocabulary, so that help and completions list its terms.
/// Case is ignored, and `-` stands for `_`.
macro_rules! one_of {
    ($vocabulary:ty) => {{
        use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
        let loose = |text: &str| text.to_lowercase().replace('_', "-");
        let terms = <$vocabulary>::ALL.iter().map(|term| {
            PossibleValue::new(term.as_str())
                .aliases([loose(term.as_str()), term.as_str().to_lowercase()])
        });
        PossibleValuesParser::new(terms).try_map(move |text| {
            <$vocabulary>::ALL
                .iter()
                .copied()
                .find(|term| loose(term.as_str()) == loose(&text))
                .ok_or("unknown term")
        })
    }};
}
pub(crate) use one_of;
