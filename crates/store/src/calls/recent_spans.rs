//! The latest parent spans. A call may end after its parent, as a streamed one does, and so arrive after it.

use std::{collections::HashMap, time::Duration};

use astp_context::{Call, CallLabels, ParentSpan};

/// How far the clocks of two hosts in one trace may differ.
pub(super) const CLOCK_SKEW: Duration = Duration::from_secs(5);
/// At least so many spans are kept, and at most twice as many.
const KEPT: usize = 8192;
/// A span with longer labels is not kept.
const LONGEST_LABELS: usize = 1024;
/// How far up a call's ancestors are followed. It also ends a cycle.
const MOST_ANCESTORS: usize = 64;

#[derive(Default)]
pub(super) struct RecentSpans {
    newer: HashMap<String, ParentSpan>,
    older: HashMap<String, ParentSpan>,
}

impl RecentSpans {
    pub(super) fn add(&mut self, span: &ParentSpan) {
        let CallLabels { session, subject, service } = &span.labels;
        let length: usize =
            [session, subject, service].into_iter().flatten().map(|label| label.len()).sum();
        if length > LONGEST_LABELS {
            return;
        }
        if self.newer.len() >= KEPT {
            self.older = std::mem::take(&mut self.newer);
        }
        self.newer.insert(span.id.clone(), span.clone());
    }

    /// A call's labels, with those of the spans that it began in.
    pub(super) fn labels_of(&self, call: &Call) -> CallLabels {
        let mut labels = call.labels.clone();
        let Some(start) = call.started_at else { return labels };
        // Ids may be used again, so the times must agree too.
        let find = |id: &String| {
            let span = self.newer.get(id).or(self.older.get(id))?;
            let was_running =
                span.started_at? <= start.saturating_add(CLOCK_SKEW) && start <= span.ended_at?;
            was_running.then_some(span)
        };
        let outermost = call.parents.last().and_then(find);
        let beyond = std::iter::successors(outermost, |span| find(span.parent.as_ref()?));
        for span in call.parents.iter().filter_map(find).chain(beyond.take(MOST_ANCESTORS)) {
            labels = labels.filled(&span.labels);
        }
        labels
    }
}
