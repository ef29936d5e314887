//! What a call gets from the spans around it.

use std::collections::HashMap;

use astp_context::{CallLabels, ParentSpan, Timestamp};

use super::{gen_ai, log_events, others, record::timestamp, records::Records};
use crate::{labels, value::first};

/// How far up a span's ancestors are asked for labels. It also ends a cycle.
const MOST_ASKED: usize = 64;

/// How many ancestors a call names. The last is the outermost that is known.
const MOST_NAMED: usize = 6;

/// How far apart two reports of one call may be nested.
const NEAR: usize = 3;

/// Some spans, by id. Those that share one are in the order in which they began.
#[derive(Default)]
pub(crate) struct Ancestry {
    spans: HashMap<String, Vec<Span>>,
    /// When the calls that have messages ran, under their own ids.
    told: HashMap<String, Vec<(u64, u64)>>,
    /// The same, under the ids of their near ancestors.
    told_within: HashMap<String, Vec<(u64, u64)>>,
}

struct Span {
    started_at: Option<Timestamp>,
    parent: Option<String>,
    labels: CallLabels,
}

impl Ancestry {
    pub(crate) fn new<'a>(
        parents: impl Iterator<Item = &'a ParentSpan>,
        calls: impl Iterator<Item = &'a Records> + Clone,
    ) -> Self {
        let mut ancestry = Self::default();
        for ParentSpan { id, parent, labels, started_at } in parents.cloned() {
            ancestry.spans.entry(id).or_default().push(Span { started_at, parent, labels });
        }
        for span in calls.clone().filter_map(Records::span) {
            let parent = Some(span.parent.clone()).filter(|parent| !parent.is_empty());
            let known =
                Span { started_at: timestamp(span.start), parent, labels: span.labels.clone() };
            ancestry.spans.entry(span.id.clone()).or_default().push(known);
        }
        for namesakes in ancestry.spans.values_mut() {
            namesakes.sort_by_key(|span| span.started_at);
        }
        for call in calls.filter(|call| has_messages(call)) {
            let times = (call.started(), call.ended());
            let near =
                Vec::from_iter(ancestry.ancestors(call).take(NEAR).map(|(id, _)| id.to_owned()));
            for id in near {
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
    ) -> impl Iterator<Item = (&'a str, Option<&'a Span>)> {
        let started_at = timestamp(call.started());
        let find = move |id: &'a str| {
            let namesakes = self.spans.get(id).map(Vec::as_slice).unwrap_or_default();
            let later = namesakes.partition_point(|span| span.started_at <= started_at);
            (id, namesakes.get(later.saturating_sub(1)))
        };
        let parent =
            call.span().map(|span| span.parent.as_str()).filter(|parent| !parent.is_empty());
        let next = move |(_, span): &(&str, Option<&'a Span>)| (*span)?.parent.as_deref().map(find);
        std::iter::successors(parent.map(find), next).take(MOST_ASKED)
    }

    /// Gives `call` the ids and labels of its ancestors.
    pub(crate) fn complete(&self, call: &mut Records) {
        let mut inherited = call.inherited.clone();
        let mut ids = Vec::new();
        for (id, span) in self.ancestors(call) {
            if ids.len() == MOST_NAMED {
                ids.pop();
            }
            ids.push(id.to_owned());
            if let Some(span) = span {
                inherited = labels::filled(inherited, &span.labels);
            }
        }
        call.inherited = inherited;
        if ids.len() >= call.ancestors.len() {
            call.ancestors = ids;
        }
    }

    /// Whether `call` has no messages, and a span just around it or inside it reports the call with them.
    pub(crate) fn is_outdone(&self, call: &Records) -> bool {
        let around = call.ancestors.iter().take(NEAR).filter_map(|id| self.told.get(id));
        let mut others =
            around.chain(self.told_within.get(call.id())).flat_map(|times| times.iter().take(1024));
        !has_messages(call)
            && others.any(|(start, end)| *start <= call.ended() && call.started() <= *end)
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
