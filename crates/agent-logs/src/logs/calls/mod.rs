//! Logs of calls to a model: a call whole on one line, or its halves apart.

mod halves;
mod pairing;
mod wrappers;

use astp_context::CallLabels;
use encoding::json::Value;
pub(super) use halves::Batches;
use halves::{Owner, Received, Sent};
use pairing::Unanswered;
pub(super) use wrappers::is_wrapper;

use super::finding::{Finding, Line, Place, Turn};
use crate::{
    calls::{
        Answer, chunks, request, response,
        stream::{self, Stream},
    },
    error::Result,
    message::Trust,
    value::*,
    warning::Note,
};

/// How many streams may be under way at once.
const MOST_OPEN: usize = 1024;

/// The calls of one log.
#[derive(Default)]
pub(super) struct CallLog {
    unanswered: Unanswered,
    /// The streams whose events are lines of the log, the latest last.
    streams: Vec<Open>,
    found: Vec<Finding>,
}

struct Open {
    /// The id of its first chunk, if it is of Chat Completions. Only those name their stream.
    id: Option<String>,
    place: Place,
    owner: Owner,
    stream: Stream,
}

impl CallLog {
    /// Notes that a turn was logged on a line by itself. A response that follows is the reply to that.
    pub(super) fn note_turn(&mut self, labels: &CallLabels) {
        self.unanswered.transcript = Some(labels.clone());
    }

    pub(super) fn has_request(&self) -> bool {
        self.unanswered.has_request()
    }

    pub(super) fn release_transcript(&mut self) -> Option<Finding> {
        self.unanswered.take_transcript().map(Sent::unanswered)
    }

    pub(super) fn read(&mut self, line: Line, batches: &mut Batches) -> Result<Vec<Finding>> {
        let Line { place, value, .. } = line;
        let is_wrapper = is_wrapper(&value);
        let ends_a_stream = response::is_failure(&value) && !self.streams.is_empty();
        if !is_wrapper
            && !request::is_request(&value)
            && (stream::is_event(&value) || ends_a_stream)
        {
            self.read_event(place, value)?;
        } else if let Some(job) = wrappers::other_job(&value).filter(|_| is_wrapper) {
            self.found.push(Finding::Note(place, Note::passed_over(job)));
        } else {
            let logged = wrappers::read(place, value);
            if logged.sent.is_some() {
                self.end_what_a_request_ends(place);
            }
            match (logged.id, logged.sent, logged.received) {
                (_, Some(sent), Some(received)) => {
                    self.found.extend(Owner::Request(sent).join(received));
                }
                (Some(id), sent, received) => self.found.extend(batches.add(id, sent, received)),
                (None, Some(sent), None) => self.unanswered.wait(sent, &mut self.found),
                (None, None, Some(received)) => {
                    let owner = self.unanswered.owner_of(&received, &mut self.found);
                    self.found.extend(owner.join(received));
                }
                (None, None, None) => {}
            }
        }
        Ok(std::mem::take(&mut self.found))
    }

    /// That is the turns with no session, and Gemini's stream, whose chunks do not mark a start.
    fn end_what_a_request_ends(&mut self, place: Place) {
        self.unanswered.transcript = None;
        let turn = Turn::new(place, CallLabels::default(), Trust::Log);
        self.found.push(Finding::Turn(Turn { is_first: true, ..turn }));
        if let Some(index) = self.streams.iter().position(|open| open.stream.key == "candidates") {
            self.close(index);
        }
        let transcript = self.release_transcript();
        self.found.extend(transcript);
    }

    fn read_event(&mut self, place: Place, event: Value) -> Result<()> {
        let id = chunks::is_chunk(&event).then(|| name(&event, &["id"]).unwrap_or_default());
        let mut index = self.stream_of(&event, &id);
        if let Some(earlier) = index.take_if(|_| stream::is_start(&event)) {
            self.close(earlier);
        }
        if let Some(index) = index {
            self.streams[index].stream.add(event)?;
        } else if stream::is_filler(&event) {
            self.found.push(Finding::Note(place, Note::passed_over("empty event")));
            return Ok(());
        } else {
            if self.streams.len() == MOST_OPEN {
                self.close(0);
            }
            let mut stream = Stream::default();
            stream.add(event)?;
            let start = Received::new(place, Answer::Whole(stream.head.clone()));
            let owner = self.unanswered.owner_of(&start, &mut self.found);
            self.streams.push(Open { id, place, owner, stream });
        }
        let index = index.unwrap_or(self.streams.len() - 1);
        if self.streams[index].stream.is_whole || self.streams[index].stream.has_failed {
            self.close(index);
        }
        Ok(())
    }

    fn stream_of(&self, event: &Value, id: &Option<String>) -> Option<usize> {
        let exact = self.streams.iter().rposition(|open| open.id == *id);
        if exact.is_some() || id.is_none() && !response::is_failure(event) {
            return exact;
        }
        // Some servers give each chunk a new id. It opens a stream only if a request or a role says so.
        let latest = self.streams.iter().rposition(|open| open.id.is_some())?;
        let is_answer = matches!(self.streams[latest].owner, Owner::Request(_));
        let goes_on = !self.has_request() && (is_answer || !chunks::has_role(event));
        if goes_on || id.is_none() { Some(latest) } else { None }
    }

    fn close(&mut self, index: usize) {
        let Open { place, owner, stream, .. } = self.streams.remove(index);
        self.found.extend(owner.join(Received::new(place, Answer::Streamed(stream))));
    }

    /// The streams that the log leaves unfinished, and the requests that it leaves unanswered.
    pub(super) fn finish(mut self) -> Vec<Finding> {
        while !self.streams.is_empty() {
            self.close(0);
        }
        self.unanswered.give_up(|_| true, &mut self.found);
        self.found
    }
}
