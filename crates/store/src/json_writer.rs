//! Writing a document whose long lists are read from the store as they are written.

use std::{
    cell::Cell,
    io::{self, Write},
};

use serde::{
    Serialize, Serializer,
    ser::{self, SerializeSeq},
};

use crate::{Error, Result};

/// Writes one item of a list.
pub(crate) type Push<'a, T> = dyn FnMut(T) -> Result<()> + 'a;
type Produce<'a, T> = dyn Fn(&mut Push<T>) -> Result<()> + 'a;

/// It keeps the error of a list, which a serializer would pass on only as text.
#[derive(Default)]
pub(crate) struct JsonWriter(Cell<Option<Error>>);

/// A list that holds no item.
pub(crate) struct List<'a, T>(&'a JsonWriter, Box<Produce<'a, T>>);

impl JsonWriter {
    /// The list of all that `produce` pushes.
    pub(crate) fn list<'a, T>(
        &'a self,
        produce: impl Fn(&mut Push<T>) -> Result<()> + 'a,
    ) -> List<'a, T> {
        List(self, Box::new(produce))
    }

    /// Writes `document` as indented JSON.
    pub(crate) fn write(&self, out: impl Write, document: &impl Serialize) -> Result<()> {
        serde_json::to_writer_pretty(out, document)
            .map_err(|error| self.0.take().unwrap_or_else(|| io::Error::from(error).into()))
    }
}

impl<T: Serialize> Serialize for List<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(writer, produce) = self;
        let mut list = serializer.serialize_seq(None)?;
        let mut unwritten = None;
        let produced = produce(&mut |item| {
            list.serialize_element(&item).map_err(|error| {
                unwritten = Some(error);
                io::Error::other("an item was not written").into()
            })
        });
        let Err(failure) = produced else { return list.end() };
        Err(unwritten.unwrap_or_else(|| {
            writer.0.set(Some(failure));
            ser::Error::custom("an item cannot be read")
        }))
    }
}
