//! Times, as logs write them.

use std::collections::HashMap;

use astp_context::Timestamp;
use encoding::{ParseError, json::Value};

use crate::{Body, Error, Turn, sink::Sink};

/// The members that give a line's, a call's or a message's time.
#[rustfmt::skip]
pub(crate) const MEMBERS: &[&str] = &["timestamp", "created", "created_at", "createdAt", "time", "ts"];

/// An RFC 3339 time, whose offset may be `+0000` or `+00`, or a count since 1970.
pub(crate) fn parse(time: &Value) -> Result<Timestamp, ParseError> {
    match time {
        Value::Number(count) => since_1970(count.as_f64().ok_or(ParseError::TimeOutOfRange)?.get()),
        Value::String(text) => text.parse().or_else(|error| match text.rsplit_once(['+', '-']) {
            Some((local, offset))
                if local.contains(':') && offset.is_ascii() && offset.len() <= 4 =>
            {
                let (sign, offset) = (&text[local.len()..=local.len()], format!("{offset:0<4}"));
                format!("{}{sign}{}:{}", local.trim_end(), &offset[..2], &offset[2..]).parse()
            }
            // Fewer digits are more likely a date, such as 20260301.
            _ => text.parse().ok().filter(|count| *count >= 1e9).map_or(Err(error), since_1970),
        }),
        _ => Err(ParseError::Time),
    }
}

/// Seconds, or the first smaller unit that gives a date before the year 5138.
fn since_1970(count: f64) -> Result<Timestamp, ParseError> {
    let in_millis = [count * 1e3, count, count / 1e3, count / 1e6];
    // A double holds 0.123 as a little less, which must not lose a millisecond.
    let millis = in_millis.into_iter().find(|millis| (0.0..1e14).contains(millis));
    Timestamp::from_millis((millis.ok_or(ParseError::TimeOutOfRange)? + 1e-3) as u64)
}

/// How far time has come in one log.
#[derive(Default)]
pub(crate) struct Clocks {
    /// By the fingerprint of a conversation and an agent: its latest reply, and its latest turn of any kind.
    latest: HashMap<u64, (Option<Timestamp>, Option<Timestamp>)>,
    has_warned: bool,
}

impl Sink {
    /// Dates a loosely dated turn no earlier than its place allows: an input after the reply before it,
    /// and a reply after its inputs. A strict store would refuse it otherwise (§4.8.2).
    pub(crate) fn keep_in_order(&mut self, turn: &mut Turn) {
        let Some(stated) = turn.time else { return };
        let key = self.fingerprint((self.current, self.delegate.as_deref()));
        let (reply, any) = self.file.clocks.latest.entry(key).or_default();
        let is_reply = matches!(turn.body, Body::Written { .. });
        if self.is_dated_loosely {
            turn.time = turn.time.max(if is_reply { *any } else { *reply });
            if let Body::Given { provision, .. } = &mut turn.body {
                provision.provided_at = turn.time;
            }
        }
        *any = turn.time.max(*any);
        if is_reply {
            *reply = turn.time;
        }
        let is_far_off = turn.time.is_some_and(|time| time.millis() >= stated.millis() + 1000);
        if is_far_off && !std::mem::replace(&mut self.file.clocks.has_warned, true) {
            self.warn(
                "a turn is dated before one that it follows, and gets that one's time, here and where \
                 this recurs",
            );
        }
    }

    /// Takes the `timestamp` of a line that wraps a message. One that cannot be read is an error.
    pub(crate) fn time_line(&mut self, line: &Value) -> Result<(), Error> {
        if !line["timestamp"].is_null() {
            let time =
                parse(&line["timestamp"]).map_err(|error| Error::shape(error).within("timestamp"));
            self.time = Some(time?);
        }
        Ok(())
    }

    /// Takes the time in the first of these members that `holder` has. Such members are the user's
    /// own additions, so one that cannot be read only gives a warning.
    pub(crate) fn time_from(&mut self, holder: &Value, members: &[&str]) {
        let is_stated = |key: &&&str| !holder[key].is_null() && holder[key] != 0_u64.into();
        let Some(key) = members.iter().find(is_stated) else { return };
        match parse(&holder[key]) {
            Ok(time) => self.time = Some(time),
            Err(_) if std::mem::replace(&mut self.file.has_warned_of_time, true) => {}
            Err(error) => {
                self.warn(format_args!("`{key}` is not used, here or where it recurs: {error}"))
            }
        }
    }
}
