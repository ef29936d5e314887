//! Context, with the provenance of every value in it.

use encoding::{Timestamp, canonical, json::Value, object};

use crate::{
    Error, pointer, provenance,
    wire::{CONTEXT, POINTER, PROVENANCE, RETRIEVED_AT, SOURCE},
};

/// Where a value came from, and when it was read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Source<'a> {
    name: &'a str,
    retrieved_at: Timestamp,
}

impl<'a> Source<'a> {
    /// The source `name`, read at `retrieved_at`.
    pub fn new(name: &'a str, retrieved_at: Timestamp) -> Self {
        Self { name, retrieved_at }
    }
}

/// What is signed: a result's `structuredContent`. Every value has provenance and lies within L0.
#[derive(Debug, Clone, PartialEq)]
pub struct Bundle {
    pub(crate) context: Value,
    pub(crate) provenance: Vec<Value>,
}

impl Default for Bundle {
    fn default() -> Self {
        Self { context: object! {}, provenance: Vec::new() }
    }
}

impl Bundle {
    /// A bundle with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts `value` at `pointer`, which must be free, making any objects above it. At the empty
    /// pointer, each member of the object `value` is added by its own name.
    pub fn add(
        &mut self,
        pointer: &str,
        value: impl Into<Value>,
        source: Source,
    ) -> Result<&mut Self, Error> {
        let (value, keys) = (value.into(), pointer::keys(pointer)?);
        let taken =
            || Error::Pointer(pointer.into(), "overlaps a value that the bundle already has");
        let Some((last, parents)) = keys.split_last() else {
            let members = value
                .as_object()
                .ok_or(Error::Pointer(pointer.into(), "can only take an object"))?;
            members.iter().try_for_each(|(key, value)| {
                self.add(&pointer::child("", key), value.clone(), source).map(drop)
            })?;
            return Ok(self);
        };
        crate::error::require(
            !source.name.is_empty(),
            Error::Malformed(pointer.into(), "a source with a name"),
        )?;
        let mut placed = keys.iter().rfold(value, |value, key| object! { key => value });
        canonical::l0(&placed).map_err(Error::OutsideL0)?;

        // Go down as far as the objects exist, and graft the rest there.
        let mut parent = &mut self.context;
        for key in parents.iter().chain([last]) {
            let (Value::Object(members), Value::Object(mut rest)) = (parent, placed) else {
                return Err(taken());
            };
            placed = rest.remove(key).unwrap_or_default();
            if members.get(key).is_none() {
                members.insert(key, placed);
                self.provenance.push(object! {
                    POINTER => pointer,
                    SOURCE => source.name,
                    RETRIEVED_AT => source.retrieved_at,
                });
                return Ok(self);
            }
            parent = members.get_mut(key).ok_or_else(taken)?;
        }
        Err(taken())
    }

    /// Its context.
    pub fn context(&self) -> &Value {
        &self.context
    }

    /// The source of each provenance item.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.provenance.iter().filter_map(|item| item[SOURCE].as_str())
    }

    /// Its JSON.
    pub fn to_value(&self) -> Value {
        object! { CONTEXT => self.context.clone(), PROVENANCE => Value::Array(self.provenance.clone()) }
    }
}

/// Reads `{"context": …, "provenance": […]}`.
impl TryFrom<&Value> for Bundle {
    type Error = Error;

    fn try_from(value: &Value) -> Result<Self, Error> {
        canonical::l0(value).map_err(Error::OutsideL0)?;
        provenance::check_coverage(value)?;
        provenance::check_dates(value)?;
        // No policy reaches another member, so one could carry a denied value.
        let only = |holder, at: &str, known: &[&str]| {
            let other = pointer::children(holder).find(|(key, _)| !known.contains(&&**key));
            other.map_or(Ok(()), |(key, _)| {
                Err(Error::Malformed(pointer::child(at, key), "no such member"))
            })
        };
        only(value, "", &[CONTEXT, PROVENANCE])?;
        for (index, item) in provenance::items(value)?.iter().enumerate() {
            only(item, &format!("/{PROVENANCE}/{index}"), &[POINTER, SOURCE, RETRIEVED_AT])?;
        }
        Ok(Self { context: value[CONTEXT].clone(), provenance: provenance::items(value)?.to_vec() })
    }
}
