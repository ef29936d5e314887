//! Streaming a file of ARP records.

use std::{fmt, io::BufReader};

use arp::{Row, Snapshot};
use ctxseal_ingest::logs::MAX_LINE_LENGTH;
use encoding::json::{self, Split, Value};

use crate::{
    error::{About, Error, Result},
    input::Input,
    output, progress,
};

/// Where a record is, for a message.
#[derive(Clone)]
pub(super) struct Place {
    pub line: usize,
    pub record_ref: Option<String>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.record_ref {
            Some(record_ref) => write!(f, "line {}, ref {record_ref:.200}", self.line),
            None => write!(f, "line {}", self.line),
        }
    }
}

/// Hands each record to `visit`, holding one at a time, and names the record in any error.
pub(super) fn for_each(
    file: &Input,
    mut visit: impl FnMut(&Place, Value) -> Result<()>,
) -> Result<()> {
    let bar = progress::over([file.length()], "reading");
    let text = BufReader::with_capacity(1 << 16, encoding::decode(bar.wrap_read(file.open()?)));
    let mut warned = false;
    let mut empty = true;
    for piece in Split::new(text, MAX_LINE_LENGTH).opening_arrays() {
        let piece = piece?;
        let value = json::parse(&piece.text)
            .map_err(|error| error.from_line(piece.line).no_deeper_than(&["structured"]))?;
        let place = Place { line: piece.line, record_ref: arp::record_ref(&value).map(Into::into) };

        if !warned && value.get("content").unwrap_or(&value)["structured"].is_rounded_by_jcs() {
            let rounded = "an integer beyond 2^53 is hashed rounded, as RFC 8785 requires";
            bar.suspend(|| output::note(format_args!("warning: {file}: {place}: {rounded}")));
            warned = true;
        }
        visit(&place, value).about(&place)?;
        empty = false;
    }
    if empty {
        output::note(format_args!("warning: {file}: it holds no records"));
    }
    Ok(())
}

pub(crate) fn snapshot(file: &Input) -> Result<Snapshot> {
    let mut rows = Vec::new();
    let mut lines = Vec::new();
    for_each(file, |place, value| {
        rows.push(Row::of_record(value)?);
        lines.push(place.line);
        Ok(())
    })?;
    Snapshot::new(rows).map_err(|error| match error {
        arp::Error::DuplicateRef { positions: [first, second], .. } => {
            Error::from(error).about(format!("line {} and line {}", lines[first], lines[second]))
        }
        other => other.into(),
    })
}
