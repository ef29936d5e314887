//! Streams whose events are lines of a log. Chat chunks name their response and may interleave.

use encoding::json::Value;

use super::{
    halves::{self, Owner, Received},
    pairing::Unanswered,
};
use crate::{
    calls::{
        answer::Answer,
        response,
        stream::{self, Stream, chat},
    },
    error::Error,
    logs::finding::{Findings, Line, Place},
    options::Options,
    value::name,
    warning::Note,
};

/// How many streams may be under way at once.
const MOST_OPEN: usize = 1024;

/// The streams under way, the latest last.
#[derive(Default)]
pub(super) struct Streams(Vec<Open>);

struct Open {
    /// The id of its first chunk, if it is one of Chat Completions.
    id: Option<String>,
    place: Place,
    owner: Owner,
    stream: Stream,
}

impl Open {
    fn close(self, options: &Options) -> Findings {
        self.owner.join(Received::new(self.place, Answer::Streamed(self.stream)), options)
    }
}

impl Streams {
    pub(super) fn is_open(&self) -> bool {
        !self.0.is_empty()
    }

    pub(super) fn read(
        &mut self,
        line: Line,
        unanswered: &mut Unanswered,
        options: &Options,
    ) -> Result<Findings, Error> {
        let Line { place, value: event, .. } = line;
        let id = chat::is_chunk(&event).then(|| name(&event, &["id"]).unwrap_or_default());
        let mut findings = Findings::new();
        let mut found = self.find(&event, &id, unanswered);
        if let Some(index) = found.filter(|_| stream::is_start(&event)) {
            findings = self.0.remove(index).close(options);
            found = None;
        }
        let index = match found {
            Some(index) => {
                stream::add(&mut self.0[index].stream, event)?;
                index
            }
            // Usage and filter results come in chunks of their own, before and after the reply.
            None if stream::is_filler(&event)
                || id.is_some() && !chat::has_content(&event) && !chat::has_role(&event) =>
            {
                return Ok(place.note(Note::passed_over("empty event")));
            }
            None => {
                if self.0.len() == MOST_OPEN {
                    findings.extend(self.0.remove(0).close(options));
                }
                let mut stream = Stream::default();
                stream::add(&mut stream, event)?;
                let (owner, given_up) =
                    unanswered.take(&Received::new(place, Answer::Whole(stream.head.clone())));
                findings.extend(halves::unanswered(given_up, options));
                self.0.push(Open { id, place, owner, stream });
                self.0.len() - 1
            }
        };
        if self.0[index].stream.is_whole || self.0[index].stream.has_failed {
            findings.extend(self.0.remove(index).close(options));
        }
        Ok(findings)
    }

    /// The stream that `event` is of.
    fn find(&self, event: &Value, id: &Option<String>, unanswered: &Unanswered) -> Option<usize> {
        let exact = self.0.iter().rposition(|open| open.id == *id);
        if exact.is_some() || id.is_none() && !response::is_failure(event) {
            return exact;
        }
        // Some servers give each chunk a new id. It opens a stream only if a request or a role says so.
        let latest = self.0.iter().rposition(|open| open.id.is_some())?;
        let is_answer = matches!(self.0[latest].owner, Owner::Request(_));
        let goes_on = !unanswered.has_request() && (is_answer || !chat::has_role(event));
        (goes_on || id.is_none()).then_some(latest)
    }

    /// Gemini's chunks do not mark the start of a stream, so a request ends the one before it.
    pub(super) fn end_at_a_request(&mut self, options: &Options) -> Findings {
        let ended = self.0.extract_if(.., |open| open.stream.is_geminis());
        ended.flat_map(|open| open.close(options)).collect()
    }

    pub(super) fn finish(&mut self, options: &Options) -> Findings {
        self.0.drain(..).flat_map(|open| open.close(options)).collect()
    }
}
