//! The context, read under the server's own identity and cut for each audience.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::SystemTime,
};

use attested_context::{Bundle, Policy, Source, Timestamp, Value};
use encoding::{json, object};

use crate::{About, Config, Error, config::read_text};

/// The sources as they were last read.
#[derive(Debug)]
pub(crate) struct Views {
    /// What each audience may see, in the configuration's order.
    pub contexts: Vec<Bundle>,
    /// What the admin tool says of the sources.
    pub sources: Bundle,
    versions: Vec<Option<(SystemTime, u64)>>,
}

#[derive(Debug)]
pub(crate) struct Sources(Mutex<Arc<Views>>);

impl Sources {
    pub(crate) fn read(config: &Config) -> Result<Self, Error> {
        Ok(Self(Mutex::new(read(config)?.into())))
    }

    /// The views, read again if a file has changed. If that fails, nothing is served, since an old
    /// view may hold what has since been withdrawn.
    pub(crate) fn current(&self, config: &Config) -> Result<Arc<Views>, Error> {
        let versions = versions(config);
        let mut views = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if views.versions != versions {
            *views = read(config)?.into();
        }
        Ok(views.clone())
    }
}

pub(crate) fn now() -> Result<Timestamp, Error> {
    SystemTime::now().try_into().about("the system clock")
}

fn versions(config: &Config) -> Vec<Option<(SystemTime, u64)>> {
    config
        .sources
        .iter()
        .map(|source| {
            source.file.metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())))
        })
        .collect()
}

fn read(config: &Config) -> Result<Views, Error> {
    let (versions, now, mut whole) = (versions(config), now()?, Bundle::new());
    for source in &config.sources {
        let subject = format!("source {} ({})", source.name, source.file.display());
        let value = json::parse(&read_text(&source.file).about(&subject)?).about(&subject)?;
        whole.add(&source.pointer, value, Source::new(&source.name, now)).about(&subject)?;
    }
    let contexts = config.audiences.iter().map(|(name, audience)| {
        let allowed = audience.allow.iter().fold(Policy::new(), Policy::allow);
        audience
            .deny
            .iter()
            .fold(allowed, Policy::deny)
            .apply(&whole)
            .about(format_args!("audience {name}"))
    });
    let listed = Value::from_iter(
        config
            .sources
            .iter()
            .map(|source| object! { "name" => &source.name, "pointer" => &source.pointer }),
    );
    let mut sources = Bundle::new();
    sources
        .add("/sources", listed, Source::new("configuration", now))
        .about("the list of sources")?;
    Ok(Views { contexts: contexts.collect::<Result<_, _>>()?, sources, versions })
}
