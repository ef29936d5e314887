//! The two halves of a logged call, and what they make together or alone.

use astp_context::{CallLabels, Outcome, Report, Role, SeenBy, Timestamp};
use encoding::json::Value;

use crate::{
    calls::{BROKEN_OFF, Draft, answer::Answer, request, response},
    labels,
    logs::{
        finding::{Finding, Findings, Place, Turn},
        messages,
    },
    message::{Origin, Piece, losses::Trust},
    options::Options,
    time,
    value::{first, name},
    warning::{Cause, Loss, Note},
};

pub(super) const NO_REQUEST: &str = "the log holds a response but not its request";

/// A request, with what its logger put beside it.
pub(in crate::logs) struct Sent {
    pub place: Place,
    pub body: Value,
    pub labels: CallLabels,
    pub time: Option<Timestamp>,
    /// The logger's own id of the call.
    pub id: Option<String>,
    /// Notes, and whatever else the model was given.
    pub more: Vec<Piece>,
}

/// What came back, with what its logger put beside it.
pub(in crate::logs) struct Received {
    pub place: Place,
    pub answer: Answer,
    pub labels: CallLabels,
    pub time: Option<Timestamp>,
    pub notes: Vec<Note>,
}

/// What a response answers.
pub(super) enum Owner {
    Request(Sent),
    /// Turns that were logged one by one.
    Transcript(CallLabels),
    /// Nothing that is known, for this reason.
    Unknown(String),
}

impl Sent {
    pub(super) fn new(place: Place, body: Value) -> Self {
        let mut notes = Vec::new();
        let time = time::stated(&body, time::MEMBERS, &mut notes);
        let more = notes.into_iter().map(Piece::Note).collect();
        Self { place, labels: labels::of_call(&body), body, time, id: None, more }
    }

    /// With no model, and as long as it has no response, it is only a list of turns.
    pub(super) fn is_transcript(&self) -> bool {
        request::model(&self.body).is_none()
    }

    fn unanswered(self, options: &Options) -> Findings {
        let place = self.place;
        if !self.is_transcript() {
            let mut draft = self.draft(options);
            draft.call.outcome = Outcome::Unanswered;
            return report(draft, place);
        }
        let held = first(&self.body, &["previous_response_id", "thread/previous_message_id"]);
        let mut setup = request::setup(&self.body, Trust::Log);
        setup.extend(if held.is_null() {
            request::held_history(&self.body).1
        } else {
            request::gap_for_held_history(held)
        });
        setup.extend(self.more);
        let mut turns = vec![Turn::new(Trust::Log, setup)];
        turns
            .extend(request::turns(&self.body).iter().map(|turn| messages::turn(turn, Trust::Log)));
        for turn in &mut turns {
            turn.time = turn.time.or(self.time);
        }
        vec![(place, Finding::Transcript(self.labels, turns))]
    }

    fn draft(self, options: &Options) -> Draft {
        let mut draft = Draft::new(SeenBy::Log, options);
        draft.add_request(&self.body);
        draft.add_history(self.more);
        draft.call.labels = self.labels;
        draft.call.started_at = self.time;
        draft.call.id = self.id;
        draft
    }
}

impl Received {
    pub(super) fn new(place: Place, answer: Answer) -> Self {
        let labels = labels::of_call(answer.head());
        Self { place, answer, labels, time: None, notes: Vec::new() }
    }

    /// When the provider says that it began the response.
    pub(super) fn created(&self) -> Option<Timestamp> {
        time::stated(
            self.answer.head(),
            &[time::MEMBERS, &["createTime"]].concat(),
            &mut Vec::new(),
        )
    }
}

impl Owner {
    pub(super) fn join(self, received: Received, options: &Options) -> Findings {
        let created = received.created();
        let Received { place, answer, labels, time, mut notes } = received;
        let ended = time::stated(answer.head(), &["completed_at"], &mut notes).or(time).or(created);
        let mut request_place = place;
        let mut draft = match self {
            Self::Request(sent) => {
                request_place = sent.place;
                sent.draft(options)
            }
            _ if matches!(answer, Answer::Failed) => return place.note(Note::passed_over("error")),
            Self::Transcript(labels) => return reply_in_a_transcript(answer, labels, ended, place),
            Self::Unknown(why) => {
                let mut draft = Draft::new(SeenBy::Log, options);
                draft.call.labels = labels;
                if name(answer.head(), &["previous_response_id"]).is_some() {
                    draft.add_held_history(answer.head());
                }
                draft.add_history(Origin::of(Role::User).gap(Loss(Cause::MissingRequest, &why)));
                draft
            }
        };
        let of_the_request = draft.notes.len();
        draft.notes.extend(notes);
        draft.add_answer(answer);
        // `created` is in whole seconds, by another clock than the request's.
        draft.call.started_at = draft.call.started_at.or(created).or(ended);
        draft.call.ended_at = ended.max(draft.call.started_at);
        let mut findings = report(draft, place);
        for (place, _) in &mut findings[..of_the_request] {
            *place = request_place;
        }
        findings
    }
}

/// What these requests are, now that no response will come.
pub(super) fn unanswered(requests: impl IntoIterator<Item = Sent>, options: &Options) -> Findings {
    requests.into_iter().flat_map(|sent| sent.unanswered(options)).collect()
}

fn report(draft: Draft, place: Place) -> Findings {
    let (call, notes) = draft.finish();
    let mut findings = place.notes(notes);
    findings.push((place, Finding::Report(Report::Call(Box::new(call)))));
    findings
}

fn reply_in_a_transcript(
    answer: Answer,
    labels: CallLabels,
    time: Option<Timestamp>,
    place: Place,
) -> Findings {
    let mut findings = Findings::new();
    let whole = match answer {
        Answer::Whole(whole) => whole,
        Answer::Streamed(stream) => {
            let streamed = stream.finish();
            findings = place.notes(streamed.notes);
            if !streamed.is_whole {
                findings.extend(place.note(Note::lost_reply(BROKEN_OFF)));
            }
            streamed.response
        }
        _ => return place.note(Note::unknown("kind of response", "")),
    };
    let read = response::read(&whole);
    let turn = Turn {
        labels,
        time,
        is_dated_loosely: true,
        reply_id: read.id,
        ..Turn::new(Trust::Log, Vec::new())
    };
    for pieces in [read.beside].into_iter().chain(read.choices.into_iter().flatten()) {
        findings.extend(place.turn(turn.with(pieces)));
    }
    findings
}
