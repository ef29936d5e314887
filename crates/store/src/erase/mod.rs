//! Destroying content and salts, and making sure that the bytes are gone (§4.9.2, G-43).

mod destroy;
pub(crate) mod holds;
mod plan;
pub(crate) mod receipts;
pub(crate) mod retention;
pub(crate) mod rotation;
pub(crate) mod tombstones;

use std::time::Duration;

use astp_context::Uuid;
use encoding::{json::Value, object};

use self::plan::Target;
use crate::{Error, Result, Selector, Store};

pub use self::plan::Erased;
pub(crate) use self::plan::Plan;

/// How long to wait for readers that hold erased bytes in view.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);

/// Why turns are erased, and by whom. These words go on the tombstone, and can never be erased.
#[derive(Debug, Clone)]
#[must_use]
pub struct Erasure {
    authority: String,
    request: String,
    by: String,
    forget_source: bool,
    skip_held: bool,
    give_space_back: bool,
    dry_run: bool,
    patience: Duration,
}

impl Erasure {
    /// Names the obligation invoked, such as `GDPR-Art17`. [`Self::request`] and [`Self::by`] must follow.
    pub fn under(authority: &str) -> Self {
        Self {
            authority: authority.into(),
            request: String::new(),
            by: String::new(),
            forget_source: false,
            skip_held: false,
            give_space_back: false,
            dry_run: false,
            patience: PATIENCE,
        }
    }

    /// Names the request.
    pub fn request(self, request_id: &str) -> Self {
        Self { request: request_id.into(), ..self }
    }

    /// Names who erases.
    pub fn by(self, who: &str) -> Self {
        Self { by: who.into(), ..self }
    }

    /// Whether to destroy each entry's `source_ref` too, and the title of a declared gap.
    pub fn forget_source(self, forget_source: bool) -> Self {
        Self { forget_source, ..self }
    }

    /// Whether to pass over held episodes, as retention does, and not to refuse the whole erasure.
    pub fn skip_held(self, skip_held: bool) -> Self {
        Self { skip_held, ..self }
    }

    /// Whether to [compact](Store::compact) the store afterwards, if there is space to gain.
    pub fn give_space_back(self, give_space_back: bool) -> Self {
        Self { give_space_back, ..self }
    }

    /// Whether only to say what would go. That needs no authority, request or name.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// How long to wait for readers that hold the old bytes in view. Five seconds by default.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }
}

/// What an audit record says of why something was erased.
pub(crate) fn reason(authority: &str, request_id: &str) -> Value {
    object! { "erasure_authority" => authority, "erasure_request_id" => request_id }
}

impl Store {
    /// Destroys the content and salt of each entry or message, all or none, and leaves every root as it was.
    /// Declared gaps are passed over.
    ///
    /// It succeeds only once the bytes are in no file of the store; see [`Error::ErasureUnfinished`].
    /// In PostgreSQL they are then beyond any query, and the erasure is pending until
    /// [`Self::rotate_keys`] and [`Self::destroy_keys`].
    pub fn erase(&mut self, entry_ids: &[Uuid], erasure: &Erasure) -> Result<Erased> {
        self.erase_target(Target::Turns(entry_ids), erasure)
    }

    /// As [`Self::erase`], for every entry, message, source, title and label of the chosen episodes.
    /// A selector with no condition is refused.
    pub fn erase_episodes(&mut self, selector: &Selector, erasure: &Erasure) -> Result<Erased> {
        if selector.is_empty() {
            return Err(Error::BadValue("say what to erase, by ids or by choosing episodes"));
        }
        self.erase_target(Target::Episodes(selector), erasure)
    }

    /// As [`Self::erase_episodes`], once `agrees` has seen what would go. An episode that arrives
    /// meanwhile is left. It gives `None` if that is declined, and does not ask if nothing would go.
    pub fn erase_episodes_if(
        &mut self,
        selector: &Selector,
        erasure: &Erasure,
        agrees: impl FnOnce(&Erased) -> bool,
    ) -> Result<Option<Erased>> {
        let preview = self.erase_episodes(selector, &erasure.clone().dry_run(true))?;
        if preview.episodes.is_empty() {
            // An earlier erasure may still have to be finished.
            return self.erase(&[], erasure).map(|_| Some(preview));
        }
        if !agrees(&preview) {
            return Ok(None);
        }
        let shown = Selector { episodes: preview.episodes, ..selector.clone() };
        let mut erased = self.erase_episodes(&shown, erasure)?;
        erased.held.extend(preview.held);
        Ok(Some(erased))
    }

    fn erase_target(&mut self, target: Target, erasure: &Erasure) -> Result<Erased> {
        if erasure.dry_run {
            return self.read(|db| target.walk(db, erasure, |_| Ok(())));
        }
        let words = [&erasure.authority, &erasure.request, &erasure.by];
        if words.iter().any(|word| word.trim().is_empty()) {
            return Err(Error::BadName("an erasure needs an authority, a request and who erases"));
        }
        let erased = self.batch_alone(|batch| {
            target.walk(batch.db, erasure, |plan| batch.carry_out(plan, erasure))
        })?;
        self.db.finish_erasures(erasure.patience)?;
        if erasure.give_space_back && self.db.has_space_to_give_back()? {
            self.compact()?;
        }
        Ok(erased)
    }

    /// Rebuilds the store without the space that erased values took, and leaves no copy of them.
    /// It needs free space of about twice the store's size meanwhile, in the store's folder.
    pub fn compact(&mut self) -> Result<()> {
        self.db.compact(PATIENCE)
    }
}
