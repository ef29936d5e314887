//! New rows that have not reached the database yet. A table's rows share one buffer.

use std::{collections::BTreeMap, ops::Range};

use super::{Insert, Value};

/// A table's new rows sort before those that replace one.
#[derive(Default)]
pub(crate) struct Unsent {
    tables: BTreeMap<Insert, Rows>,
    size: usize,
}

#[derive(Default)]
pub(crate) struct Rows {
    width: usize,
    cells: Vec<Cell>,
    bytes: Vec<u8>,
}

enum Cell {
    Null,
    Integer(i64),
    Text(Range<usize>),
    Bytes(Range<usize>),
}

impl Unsent {
    pub(crate) fn add(&mut self, insert: Insert, values: &[Value]) {
        let rows = self.tables.entry(insert).or_default();
        self.size -= rows.size();
        rows.width = values.len();
        for value in values {
            let start = rows.bytes.len();
            rows.bytes.extend_from_slice(value.bytes().unwrap_or_default());
            rows.cells.push(match value {
                Value::Integer(number) => Cell::Integer(*number),
                Value::Text(_) => Cell::Text(start..rows.bytes.len()),
                Value::Bytes(_) => Cell::Bytes(start..rows.bytes.len()),
                Value::Null | Value::List(_) => Cell::Null,
            });
        }
        self.size += rows.size();
    }

    /// About how many bytes of memory they take.
    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// Takes out the rows of the tables that are `wanted`.
    pub(crate) fn take(&mut self, wanted: impl Fn(&str) -> bool) -> Vec<(Insert, Rows)> {
        let taken = Vec::from_iter(self.tables.extract_if(.., |insert, _| wanted(insert.table)));
        self.size -= taken.iter().map(|(_, rows)| rows.size()).sum::<usize>();
        taken
    }
}

impl Rows {
    fn size(&self) -> usize {
        self.bytes.len() + size_of_val(&self.cells[..])
    }

    pub(crate) fn count(&self) -> usize {
        self.cells.len() / self.width
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn value(&self, row: usize, column: usize) -> Value<'_> {
        match &self.cells[row * self.width + column] {
            Cell::Null => Value::Null,
            Cell::Integer(number) => Value::Integer(*number),
            Cell::Text(range) => Value::Text(self.bytes[range.clone()].into()),
            Cell::Bytes(range) => Value::Bytes(self.bytes[range.clone()].into()),
        }
    }
}
