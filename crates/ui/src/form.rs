//! The fields of a form or a query.

use ctxseal_store::{Kind, Selector, Store, Uuid};

use crate::failure::{Failure, Result};

/// Names and values in the order sent. Values are trimmed, and a field left blank is not there.
#[derive(Clone, Default)]
pub(crate) struct Form(Vec<(String, String)>);

impl Form {
    pub(crate) fn parse(bytes: &[u8]) -> Self {
        let fields = form_urlencoded::parse(bytes).filter(|(_, value)| !value.trim().is_empty());
        Self(fields.map(|(name, value)| (name.into(), value.trim().into())).collect())
    }

    pub(crate) fn push(&mut self, name: &str, value: String) {
        self.0.push((name.into(), value));
    }

    pub(crate) fn all(&self, name: &str) -> Vec<&str> {
        self.0.iter().filter(|field| field.0 == name).map(|field| &*field.1).collect()
    }

    /// The first value, or the empty text.
    pub(crate) fn get(&self, name: &str) -> &str {
        self.all(name).first().copied().unwrap_or_default()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        !self.get(name).is_empty()
    }

    pub(crate) fn ids(&self, name: &str) -> Result<Vec<Uuid>> {
        let parse = |text: &str| {
            text.parse().map_err(|_| Failure::bad_request("the address has a broken id"))
        };
        self.all(name).into_iter().map(parse).collect()
    }

    pub(crate) fn id(&self, name: &str) -> Result<Option<Uuid>> {
        Ok(self.ids(name)?.first().copied())
    }

    /// How many items of a list come before the page.
    pub(crate) fn skipped(&self) -> usize {
        self.get("skip").parse().unwrap_or(0)
    }

    /// The fields that choose conversations, named as the command's options are.
    pub(crate) fn selector_fields(&self) -> Vec<&(String, String)> {
        let names = ["episode", "label", "agent", "since", "until", "open"];
        self.0.iter().filter(|field| names.contains(&&*field.0)).collect()
    }

    pub(crate) fn selector(&self, store: &Store) -> Result<Selector> {
        let mut selector = Selector::default();
        for (name, value) in self.selector_fields() {
            match name.as_str() {
                "episode" => selector.episodes.push(store.resolve(Kind::Episode, value)?),
                "label" => selector.labels.push(value.parse()?),
                "agent" => selector.agent = Some(value.clone()),
                "since" => selector.since = Some(value.parse()?),
                "until" => selector.until = Some(value.parse()?),
                _ => selector.open = true,
            }
        }
        Ok(selector)
    }
}
