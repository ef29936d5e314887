//! Streaming a file of ARP records.

use std::{fmt, io::BufReader};

use anyhow::{Context, Result};
use arp::{Error, Row, Snapshot};
use ctxseal_ingest::logs::MAX_LINE_LENGTH;
use encoding::json::{self, Split, Value};

use crate::{input::Input, output, progress};

/// Where a record is, for a message.
#[derive(Clone)]
pub(super) struct Place {
    pub line: usize,
    pub record_ref: Option<String>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}", self.line)?;
        self.record_ref.iter().try_for_each(|record_ref| write!(f, ", ref {record_ref:.200}"))
    }
}

/// Hands each record to `visit`, holding one at a time, and names the record in any error.
pub(super) fn for_each(
    file: &Input,
    mut visit: impl FnMut(&Place, Value) -> Result<()>,
) -> Result<()> {
    let bar = progress::over([file.length()], "reading");
    let text = BufReader::with_capacity(1 << 16, encoding::decode(bar.wrap_read(file.open()?)));
    let (mut warned, mut empty) = (false, true);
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
        visit(&place, value).with_context(|| place.to_string())?;
        empty = false;
    }
    if empty {
        output::note(format_args!("warning: {file}: it holds no records"));
    }
    Ok(())
}

pub(crate) fn snapshot(file: &Input) -> Result<Snapshot> {
    let (mut rows, mut lines) = (Vec::new(), Vec::new());
    for_each(file, |place, value| {
        rows.push(Row::of_record(value)?);
        lines.push(place.line);
        Ok(())
    })?;
    Snapshot::new(rows).map_err(|error| match error {
        Error::DuplicateRef { positions: [first, second], .. } => anyhow::Error::new(error)
            .context(format!("line {} and line {}", lines[first], lines[second])),
        other => other.into(),
    })
}
