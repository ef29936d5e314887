//! The context, read under the server's own identity and cut for each audience.

use std::{
    path::Path,
    sync::{Arc, Mutex, PoisonError},
    time::SystemTime,
};

use attested_context::{Bundle, Policy, Source, Timestamp, Value};
use encoding::{json, object};

use crate::{
    About, Config, Error,
    audience::Audience,
    config::{AudienceConfig, SourceConfig, read_text},
};

/// What one audience may see.
#[derive(Debug)]
pub(crate) struct View {
    pub context: Bundle,
    /// The sources that its context draws on.
    pub sources: Bundle,
}

#[derive(Debug)]
pub(crate) struct Sources(Mutex<Reading>);

/// The sources as they were last read.
#[derive(Debug)]
struct Reading {
    stamps: Option<Vec<Stamp>>,
    texts: Vec<String>,
    /// In the configuration's order. A policy that no longer fits fails its own audience only.
    views: Vec<Result<Arc<View>, attested_context::Error>>,
}

impl Sources {
    /// Requires every audience's policy to fit.
    pub(crate) fn read(config: &Config) -> Result<Self, Error> {
        let stamps = stamps(config);
        let reading = Reading::of(config, texts(config)?)?;
        for index in 0..config.audiences.len() {
            reading.view(config, Audience(index))?;
        }
        Ok(Self(Mutex::new(Reading { stamps, ..reading })))
    }

    /// The audience's view, read again if a file has changed. If that fails, nothing is served, since
    /// an old view may hold what has since been withdrawn.
    pub(crate) fn current(&self, config: &Config, audience: Audience) -> Result<Arc<View>, Error> {
        let stamps = stamps(config);
        let mut reading = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if stamps.is_none() || stamps != reading.stamps {
            let texts = texts(config)?;
            if texts != reading.texts {
                *reading = Reading::of(config, texts)?;
            }
            reading.stamps = stamps;
        }
        reading.view(config, audience)
    }
}

impl Reading {
    fn of(config: &Config, texts: Vec<String>) -> Result<Self, Error> {
        let now = now()?;
        let mut whole = Bundle::new();
        for (source, text) in config.sources.iter().zip(&texts) {
            let value = json::parse(text).about(source)?;
            whole.add(&source.pointer, value, Source::new(&source.name, now)).about(source)?;
        }
        let view = |audience| View::of(&whole, audience, &config.sources, now).map(Arc::new);
        Ok(Self { stamps: None, texts, views: config.audiences.values().map(view).collect() })
    }

    fn view(&self, config: &Config, Audience(index): Audience) -> Result<Arc<View>, Error> {
        self.views[index].clone().map_err(|error| {
            let name = config.audiences.keys().nth(index).map_or("", String::as_str);
            Error::new(format_args!("audience {name}"), error)
        })
    }
}

impl View {
    fn of(
        whole: &Bundle,
        audience: &AudienceConfig,
        sources: &[SourceConfig],
        now: Timestamp,
    ) -> Result<Self, attested_context::Error> {
        let allowed = audience.allow.iter().fold(Policy::new(), Policy::allow);
        let context = audience.deny.iter().fold(allowed, Policy::deny).apply(whole)?;
        let is_seen = |source: &&SourceConfig| {
            context.context().pointer(&source.pointer).is_some()
                && context.sources().any(|name| name == source.name)
        };
        let listed = sources.iter().filter(is_seen).map(|source| {
            object! { "name" => &source.name, "pointer" => &source.pointer }
        });
        let mut sources = Bundle::new();
        sources.add("/sources", Value::from_iter(listed), Source::new("configuration", now))?;
        Ok(Self { context, sources })
    }
}

pub(crate) fn now() -> Result<Timestamp, Error> {
    SystemTime::now().try_into().about("the system clock")
}

fn texts(config: &Config) -> Result<Vec<String>, Error> {
    config.sources.iter().map(|source| read_text(&source.file).about(source)).collect()
}

/// A file's device, inode and time of last change. Unlike its modification time, no program can set that.
type Stamp = (u64, u64, i64, i64);

/// Stamps that will differ once any source does. Without them, the texts must be compared.
fn stamps(config: &Config) -> Option<Vec<Stamp>> {
    config.sources.iter().map(|source| stamp(&source.file)).collect()
}

/// A file system's clock may tick only every two seconds, so a file changed more lately has no stamp yet.
#[cfg(unix)]
fn stamp(path: &Path) -> Option<Stamp> {
    use std::os::unix::fs::MetadataExt;
    let file = path.metadata().ok()?;
    let now = SystemTime::UNIX_EPOCH.elapsed().ok()?;
    let is_settled = now.as_secs().saturating_sub(file.ctime().try_into().ok()?) > 2;
    is_settled.then(|| (file.dev(), file.ino(), file.ctime(), file.ctime_nsec()))
}

#[cfg(not(unix))]
fn stamp(_: &Path) -> Option<Stamp> {
    None
}
