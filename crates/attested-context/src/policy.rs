//! What one audience may see.

use std::collections::HashSet;

use encoding::json::{Object, Value};

use crate::{Bundle, Error, error::require, pointer, provenance, wire::POINTER};

/// Pointers into a context, each covering everything beneath it. What is not allowed is denied, and
/// a denial beats an allowance.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[must_use]
pub struct Policy {
    allowed: Vec<String>,
    denied: Vec<String>,
}

impl Policy {
    /// Denies everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// Allows `pointer`. The empty pointer is the whole context.
    pub fn allow(mut self, pointer: impl Into<String>) -> Self {
        self.allowed.push(pointer.into());
        self
    }

    /// Withholds `pointer`, though something above it is allowed.
    pub fn deny(mut self, pointer: impl Into<String>) -> Self {
        self.denied.push(pointer.into());
        self
    }

    /// The bundle as this audience sees it: a denied field is absent with its provenance, never masked.
    ///
    /// A pointer that matches nothing is an error, since a mistyped denial would disclose. So is one
    /// that picks among an array's elements, since the rest would shift.
    pub fn apply(&self, bundle: &Bundle) -> Result<Bundle, Error> {
        let context = &bundle.context;
        let is_element = |pointer: &str| {
            pointer::upwards(pointer)
                .nth(1)
                .and_then(|parent| context.pointer(parent)?.as_array())
                .is_some()
        };
        for pointer in self.allowed.iter().chain(&self.denied) {
            pointer::keys(pointer)?;
            require(
                context.pointer(pointer).is_some(),
                Error::Pointer(pointer.clone(), "matches nothing in the context"),
            )?;
        }
        let picking = self.allowed.iter().find(|pointer| pointer::upwards(pointer).any(is_element));
        if let Some(pointer) = picking.or(self.denied.iter().find(|pointer| is_element(pointer))) {
            return Err(Error::Pointer(
                pointer.clone(),
                "picks among an array's elements by index, and the rest would shift",
            ));
        }

        let cut = Cut {
            allowed: self.allowed.iter().map(String::as_str).collect(),
            denied: self.denied.iter().map(String::as_str).collect(),
        };
        let context = cut.keep(context, "", false).unwrap_or_else(|| Object::new().into());
        let remains = |item: &&Value| {
            item[POINTER].as_str().and_then(|pointer| context.pointer(pointer)).is_some()
        };
        let cut = Bundle {
            provenance: bundle.provenance.iter().filter(remains).cloned().collect(),
            context,
        };
        // An array's emptied element stays, and may have lost the only pointer that covered it.
        provenance::check_coverage(&cut.to_value()).map(|()| cut)
    }
}

struct Cut<'a> {
    allowed: HashSet<&'a str>,
    denied: HashSet<&'a str>,
}

impl Cut<'_> {
    fn keep(&self, value: &Value, at: &str, allowed_above: bool) -> Option<Value> {
        let allowed = allowed_above || self.allowed.contains(at);
        let kept = pointer::children(value)
            .map(|(key, child)| (self.keep(child, &pointer::child(at, &key), allowed), key));
        match value {
            _ if self.denied.contains(at) => None,
            Value::Object(whole) => {
                let members = Object::from_members(
                    kept.filter_map(|(child, key)| Some((key, child?))).collect(),
                )
                .ok()?;
                // An object that was emptied would hint at what it held, and have no provenance left.
                (!members.is_empty() || (allowed && whole.is_empty())).then(|| members.into())
            }
            // An emptied element stays all the same, so that the others keep their places.
            Value::Array(_) if allowed => {
                Some(kept.map(|(child, _)| child.unwrap_or(Object::new().into())).collect())
            }
            _ => allowed.then(|| value.clone()),
        }
    }
}
