//! What a call gets from the spans around it.

use std::collections::HashMap;

use astp_context::ParentSpan;

use super::{
    gen_ai, log_events, others,
    record::{Record, timestamp},
    records::Records,
};
use crate::value::first;

/// How far up a span's ancestors are asked for labels. It also ends a cycle.
const MOST_ASKED: usize = 64;

/// How many ancestors a call names. The last is the outermost that is known.
const MOST_NAMED: usize = 6;

/// How far apart two reports of one call may be nested.
const NEAR: usize = 3;

/// Some spans, by id. Those that share one are in the order in which they began.
#[derive(Default)]
pub(crate) struct Ancestry {
    spans: HashMap<String, Vec<ParentSpan>>,
    /// When the calls that have messages ran, under their ids.
    told: HashMap<String, Vec<(u64, u64)>>,
    /// The same, under the ids of their near ancestors.
    told_within: HashMap<String, Vec<(u64, u64)>>,
}

impl Ancestry {
    pub(crate) fn new<'a>(
        parents: impl Iterator<Item = &'a ParentSpan>,
        calls: impl Iterator<Item = &'a Records> + Clone,
    ) -> Self {
        let mut ancestry = Self::default();
        for span in parents.cloned().chain(calls.clone().filter_map(Records::span).map(as_parent)) {
            ancestry.spans.entry(span.id.clone()).or_default().push(span);
        }
        for namesakes in ancestry.spans.values_mut() {
            namesakes.sort_by_key(|span| span.started_at);
        }
        // Only a call with no messages is ever outdone.
        if calls.clone().all(has_messages) {
            return ancestry;
        }
        for call in calls.filter(|call| has_messages(call)) {
            let times = (call.started(), call.ended());
            let near = ancestry.ancestors(call).take(NEAR).map(|(id, _)| id.to_owned());
            for id in Vec::from_iter(near) {
                ancestry.told_within.entry(id).or_default().push(times);
            }
            ancestry.told.entry(call.id().into()).or_default().push(times);
        }
        ancestry
    }

    /// The ids of the spans that `call` is nested in, innermost first, each with its span if that is known.
    fn ancestors<'a>(
        &'a self,
        call: &'a Records,
    ) -> impl Iterator<Item = (&'a str, Option<&'a ParentSpan>)> {
        let started_at = timestamp(call.started());
        let find = move |id: &'a str| {
            let namesakes = self.spans.get(id).map(Vec::as_slice).unwrap_or_default();
            let later = namesakes.partition_point(|span| span.started_at <= started_at);
            (id, namesakes.get(later.saturating_sub(1)))
        };
        let parent =
            call.span().map(|span| span.parent.as_str()).filter(|parent| !parent.is_empty());
        let next =
            move |(_, span): &(_, Option<&'a ParentSpan>)| (*span)?.parent.as_deref().map(find);
        std::iter::successors(parent.map(find), next).take(MOST_ASKED)
    }

    /// Gives `call` the ids and labels of its ancestors, and says whether it is worth keeping.
    pub(crate) fn complete(&self, call: &mut Records) -> bool {
        let mut inherited = call.inherited.clone();
        let mut ids = Vec::new();
        for (id, span) in self.ancestors(call) {
            if ids.len() == MOST_NAMED {
                ids.pop();
            }
            ids.push(id.to_owned());
            if let Some(span) = span {
                inherited = inherited.filled(&span.labels);
            }
        }
        call.inherited = inherited;
        if ids.len() >= call.ancestors.len() {
            call.ancestors = ids;
        }
        has_messages(call) || !self.is_outdone(call)
    }

    /// Whether a span just around `call` or inside it reports the call with its messages.
    fn is_outdone(&self, call: &Records) -> bool {
        let around = call.ancestors.iter().take(NEAR).filter_map(|id| self.told.get(id));
        let mut others =
            around.chain(self.told_within.get(call.id())).flat_map(|times| times.iter().take(1024));
        others.any(|(start, end)| *start <= call.ended() && call.started() <= *end)
    }
}

fn as_parent(span: &Record) -> ParentSpan {
    let parent = Some(span.parent.clone()).filter(|parent| !parent.is_empty());
    let started_at = timestamp(span.start);
    ParentSpan {
        id: span.id.clone(),
        parent,
        labels: span.labels.clone(),
        started_at,
        ended_at: timestamp(span.end),
    }
}

fn has_messages(call: &Records) -> bool {
    let inputs = ["input.value", "llm.input_messages.0.message.role", "ai.prompt.messages"];
    call.all().any(|record| {
        gen_ai::has_input(record)
            || log_events::is_event(record)
            || others::has_known_input(record)
            || !first(&record.attributes, &inputs).is_null()
    })
}
