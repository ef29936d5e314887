//! Logs of calls to a model: a call whole on one line, or its halves apart.

mod halves;

mod batch;
mod pairing;
mod streams;
mod wrappers;

use astp_context::CallLabels;
pub(super) use batch::Batches;
use encoding::json::Value;
use halves::{Owner, Received, Sent, unanswered};
use pairing::Unanswered;
use streams::Streams;
use wrappers::Logged;
pub(super) use wrappers::is_wrapper;

use super::finding::{Finding, Findings, Line};
use crate::{
    calls::{answer::Answer, request, response, stream},
    error::Error,
    labels, message,
    options::Options,
    value::{self, is_present, items, role},
};

/// The calls of one log.
#[derive(Default)]
pub(super) struct CallLog {
    unanswered: Unanswered,
    streams: Streams,
}

impl CallLog {
    /// Notes that a turn was logged on a line of its own. A response that follows is the reply to that.
    pub(super) fn note_turn(&mut self, labels: &CallLabels) {
        self.unanswered.transcript = Some(labels.clone());
    }

    /// Whether `message` is an assistant's, right after a request.
    pub(super) fn is_answered_by(&self, message: &Value) -> bool {
        role(message) == "assistant"
            && labels::session(message).is_none()
            && self.unanswered.has_request()
    }

    pub(super) fn release_transcript(&mut self, options: &Options) -> Findings {
        unanswered(self.unanswered.take_transcript(), options)
    }

    pub(super) fn read(
        &mut self,
        line: Line,
        batches: &mut Batches,
        options: &Options,
    ) -> Result<Findings, Error> {
        let place = line.place;
        let is_bare = !is_wrapper(&line.value) && !request::is_request(&line.value);
        let ends_a_stream = response::is_failure(&line.value) && self.streams.is_open();
        if is_bare && (stream::is_event(&line.value) || ends_a_stream) {
            return self.streams.read(line, &mut self.unanswered, options);
        }
        let logged = if is_wrapper(&line.value) { wrappers::unwrap(line) } else { bare(line) };
        let mut findings = Findings::new();
        if logged.sent.is_some() {
            self.unanswered.transcript = None;
            findings.push((place, Finding::Break(None)));
            findings.extend(self.streams.end_at_a_request(options));
            findings.extend(self.release_transcript(options));
        }
        findings.extend(match logged {
            Logged { sent: Some(sent), received: Some(received), .. } => {
                Owner::Request(sent).join(received, options)
            }
            Logged { id: Some(id), sent, received, .. } => batches.add(id, sent, received, options),
            Logged { sent: Some(sent), .. } => unanswered(self.unanswered.wait(sent), options),
            Logged { received: Some(received), .. } => {
                let (owner, given_up) = self.unanswered.take(&received);
                let mut findings = unanswered(given_up, options);
                findings.extend(owner.join(received, options));
                findings
            }
            Logged { notes, .. } => place.notes(notes),
        });
        Ok(findings)
    }

    /// The streams that the log leaves unfinished, and the requests that it leaves unanswered.
    pub(super) fn finish(&mut self, options: &Options) -> Findings {
        let mut findings = self.streams.finish(options);
        findings.extend(unanswered(self.unanswered.finish(), options));
        findings
    }
}

/// A request, an array of messages or a response, with nothing around it. A request may hold its response.
fn bare(Line { place, mut value, .. }: Line) -> Logged {
    if !request::is_request(&value) && !items(&value).iter().any(message::is_turn) {
        return Logged {
            received: Some(Received::new(place, Answer::of_value(value))),
            ..Logged::default()
        };
    }
    let received = if is_present(&value["response"]) {
        Some(wrappers::received(value::take(&mut value, "response"), place))
    } else {
        response::is_response(&value).then(|| Received::new(place, Answer::Whole(value.clone())))
    };
    Logged { sent: Some(Sent::new(place, value)), received, ..Logged::default() }
}
