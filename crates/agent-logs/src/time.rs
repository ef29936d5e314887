//! Times, as logs write them.

use astp_context::Timestamp;
use encoding::{ParseError, json::Value};

use crate::{
    error::Error,
    warning::{Cause, Note},
};

/// The members that give a line's, a call's or a message's time.
pub(crate) const MEMBERS: &[&str] =
    &["timestamp", "created", "created_at", "createdAt", "time", "ts"];

/// An RFC 3339 time, whose offset may be `+0000` or `+00`, or a count since 1970.
pub(crate) fn parse(time: &Value) -> Result<Timestamp, ParseError> {
    match time {
        Value::Number(count) => since_1970(count.as_f64().ok_or(ParseError::TimeOutOfRange)?.get()),
        Value::String(text) => {
            text.parse().or_else(|error| other_spelling(text).unwrap_or(Err(error)))
        }
        _ => Err(ParseError::Time),
    }
}

fn other_spelling(text: &str) -> Option<Result<Timestamp, ParseError>> {
    if let Some((local, offset)) = text.rsplit_once(['+', '-'])
        && local.contains(':')
        && offset.is_ascii()
        && offset.len() <= 4
    {
        let sign = &text[local.len()..=local.len()];
        let offset = format!("{offset:0<4}");
        let (hours, minutes) = offset.split_at(2);
        return Some(format!("{}{sign}{hours}:{minutes}", local.trim_end()).parse());
    }
    // Fewer digits are more likely a date, such as 20260301.
    text.parse().ok().filter(|count| *count >= 1e9).map(since_1970)
}

/// Seconds, or the first smaller unit that gives a date before the year 5138.
fn since_1970(count: f64) -> Result<Timestamp, ParseError> {
    let in_millis = [count * 1e3, count, count / 1e3, count / 1e6];
    let millis = in_millis.into_iter().find(|millis| (0.0..1e14).contains(millis));
    // A double holds 0.123 as a little less, which must not lose a millisecond.
    Timestamp::from_millis((millis.ok_or(ParseError::TimeOutOfRange)? + 1e-3) as u64)
}

/// The `timestamp` of a line that wraps a message. One that cannot be read is an error.
pub(crate) fn of_line(line: &Value) -> Result<Option<Timestamp>, Error> {
    match &line["timestamp"] {
        Value::Null => Ok(None),
        time => parse(time).map(Some).map_err(|error| Error::shape(error).within("timestamp")),
    }
}

/// The time in the first of these members that `holder` has. Such members are the user's
/// additions, so one that cannot be read only adds a warning to `notes`.
pub(crate) fn stated(holder: &Value, members: &[&str], notes: &mut Vec<Note>) -> Option<Timestamp> {
    let key = members.iter().find(|key| !holder[key].is_null() && holder[key] != 0_u64.into())?;
    let time = parse(&holder[key]);
    if let Err(error) = &time {
        let text = format!("`{key}` is not used, here or where it recurs: {error}");
        notes.push(Note::warning(Cause::Time, text));
    }
    time.ok()
}
