//! Joining requests and responses by an id, in any order and across logs, as batch files need.

use std::collections::HashMap;

use super::halves::{Owner, Received, Sent, unanswered};
use crate::{logs::finding::Findings, options::Options};

/// The halves of calls that wait for their other half, by id.
#[derive(Default)]
pub(in crate::logs) struct Batches(HashMap<String, Halves>);

/// Two batches may use one id. While both wait, neither is joined.
#[derive(Default)]
struct Halves {
    requests: Vec<Sent>,
    responses: Vec<Received>,
}

impl Batches {
    pub(super) fn add(
        &mut self,
        id: String,
        sent: Option<Sent>,
        received: Option<Received>,
        options: &Options,
    ) -> Findings {
        let mut halves = self.0.remove(&id).unwrap_or_default();
        halves.requests.extend(sent);
        halves.responses.extend(received);
        if halves.requests.len() == 1 && halves.responses.len() == 1 {
            return Owner::Request(halves.requests.remove(0))
                .join(halves.responses.remove(0), options);
        }
        self.0.insert(id, halves);
        Findings::new()
    }

    /// The halves that found no other, or more than one.
    pub(in crate::logs) fn finish(&mut self, options: &Options) -> Findings {
        let mut findings = Findings::new();
        for halves in std::mem::take(&mut self.0).into_values() {
            findings.extend(unanswered(halves.requests, options));
            for received in halves.responses {
                let owner =
                    Owner::Unknown("no request, or more than one, has this response's id".into());
                findings.extend(owner.join(received, options));
            }
        }
        findings.sort_by_key(|(place, _)| *place);
        findings
    }
}
