//! The two halves of a logged call, and what they make together or alone.

use std::collections::HashMap;

use astp_context::{CallLabels, Outcome, Part, Role, Timestamp};
use encoding::json::Value;

use crate::{
    calls::{Answer, Draft, request},
    labels,
    logs::finding::{Finding, Place, Turn},
    message::{Origin, Parts, Trust},
    time,
    value::*,
    warning::{Cause, Loss, Note},
};

/// A request, with what its logger put beside it.
pub(super) struct Sent {
    pub place: Place,
    pub body: Value,
    pub labels: CallLabels,
    pub time: Option<Timestamp>,
    /// The logger's id of the call.
    pub id: Option<String>,
    /// Notes, and whatever else the model was given.
    pub more: Parts,
}

/// What came back, with what its logger put beside it.
pub(super) struct Received {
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
    pub(super) fn new(place: Place, body: Value, mut more: Parts) -> Self {
        let time = time::stated(&body, time::MEMBERS, &mut more.notes);
        Self { place, labels: labels::of_call(&body), body, time, id: None, more }
    }

    /// With no model, and as long as it has no response, it is only a list of turns.
    pub(super) fn is_transcript(&self) -> bool {
        request::model(&self.body).is_none()
    }

    /// What it is, now that no response will come.
    pub(super) fn unanswered(self) -> Finding {
        let place = self.place;
        if !self.is_transcript() {
            let mut draft = self.draft();
            draft.call.outcome = Outcome::Unanswered;
            return Finding::Call(place, draft);
        }
        let empty = Turn { time: self.time, ..Turn::new(place, self.labels, Trust::Log) };
        let mut held = request::held_history(&self.body);
        if let [Part::Held { response_id, .. }] = &held.list[..] {
            let origin = Origin { source: Some(response_id), ..Origin::of(Role::HeldHistory) };
            held = Parts::of_gap(origin, request::HELD);
        }
        let before = [request::setup(&self.body, Trust::Log), held, self.more];
        let mut turns = Vec::from(before.map(|parts| Turn { parts, ..empty.clone() }));
        turns
            .extend(request::turns(&self.body).iter().map(|turn| empty.clone().with_message(turn)));
        Finding::Transcript(place, turns)
    }

    fn draft(self) -> Box<Draft> {
        let mut draft = Box::new(Draft::new(Trust::Log));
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
        let members = [time::MEMBERS, &["createTime"]].concat();
        time::stated(self.answer.head(), &members, &mut Vec::new())
    }
}

impl Owner {
    pub(super) fn join(self, received: Received) -> Vec<Finding> {
        let created = received.created();
        let Received { place, answer, labels, time, mut notes } = received;
        let ended = time::stated(answer.head(), &["completed_at"], &mut notes).or(time).or(created);
        let mut findings = Vec::new();
        let mut draft = Box::new(Draft::new(Trust::Log));
        match self {
            Self::Request(sent) => {
                let place = sent.place;
                draft = sent.draft();
                findings.extend(draft.notes.drain(..).map(|note| Finding::Note(place, note)));
            }
            _ if matches!(answer, Answer::Failed) => {
                return vec![Finding::Note(place, Note::passed_over("error"))];
            }
            Self::Transcript(labels) => {
                draft.add_answer(answer);
                let mut turn = Turn { time: ended, ..Turn::new(place, labels, Trust::Log) };
                turn.is_dated_loosely = true;
                turn.reply_id = draft.call.response_id.map(String::from);
                turn.parts.notes = draft.notes;
                turn.parts.list.extend(draft.call.fetched.into_iter().map(Part::Given));
                turn.parts.list.extend(draft.call.replies.into_iter().map(Part::Echo));
                return vec![Finding::Turn(turn)];
            }
            Self::Unknown(why) => {
                draft.call.labels = labels;
                if is_filled(&answer.head()["previous_response_id"]) {
                    draft.add_history(request::held_history(answer.head()));
                }
                draft.add_history(Parts::of_gap(Origin::USER, Loss(Cause::MissingRequest, &why)));
            }
        }
        draft.notes.extend(notes);
        draft.add_answer(answer);
        // `created` is in whole seconds, by another clock than the request's.
        draft.call.started_at = draft.call.started_at.or(created).or(ended);
        draft.call.ended_at = ended.max(draft.call.started_at);
        findings.push(Finding::Call(place, draft));
        findings
    }
}

/// The halves that wait under an id, in any order and across logs, as batch files need.
/// Two batches may use one id. While both wait, neither is joined.
#[derive(Default)]
pub(in crate::logs) struct Batches(HashMap<String, (Vec<Sent>, Vec<Received>)>);

impl Batches {
    pub(super) fn add(
        &mut self,
        id: String,
        sent: Option<Sent>,
        got: Option<Received>,
    ) -> Vec<Finding> {
        let (mut requests, mut responses) = self.0.remove(&id).unwrap_or_default();
        requests.extend(sent);
        responses.extend(got);
        if requests.len() == 1 && responses.len() == 1 {
            return Owner::Request(requests.remove(0)).join(responses.remove(0));
        }
        self.0.insert(id, (requests, responses));
        Vec::new()
    }

    /// The halves that found no other, or more than one.
    pub(in crate::logs) fn finish(&mut self) -> Vec<Finding> {
        let why = "no request, or more than one, has this response's id";
        let mut left = Vec::new();
        for (_, (requests, responses)) in self.0.drain() {
            left.extend(requests.into_iter().map(|sent| (sent.place, vec![sent.unanswered()])));
            for received in responses {
                left.push((received.place, Owner::Unknown(why.into()).join(received)));
            }
        }
        left.sort_by_key(|(place, _)| *place);
        left.into_iter().flat_map(|(_, findings)| findings).collect()
    }
}
