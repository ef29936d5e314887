//! Keeping a second conversation out of an episode that the caller named.

use crate::{
    error::{Error, Result},
    store::{
        Label,
        astp_context::{CallLabels, Part, Report},
    },
};

/// What the reports so far say of their conversation.
pub(crate) struct SingleConversation<'a> {
    /// The caller's labels, which take the place of the reports'.
    overrides: &'a [Label],
    labels: CallLabels,
    transcript: Option<u64>,
    has_reply: bool,
}

impl<'a> SingleConversation<'a> {
    pub(crate) fn new(overrides: &'a [Label]) -> Self {
        Self { overrides, labels: CallLabels::default(), transcript: None, has_reply: false }
    }

    /// Refuses a report that has other labels than those before it, or that starts afresh with no session.
    pub(crate) fn admit(&mut self, report: &Report) -> Result<()> {
        let (labels, starts_afresh) = match report {
            Report::Call(call) => {
                let has_history = call.history.iter().any(|part| !matches!(part, Part::Given(_)));
                let starts_afresh = self.has_reply && !has_history;
                self.has_reply |= !call.replies.is_empty();
                (&call.labels, starts_afresh)
            }
            Report::Excerpt(excerpt) => (
                &excerpt.labels,
                *self.transcript.get_or_insert(excerpt.transcript) != excerpt.transcript,
            ),
            Report::Parent(_) => return Ok(()),
        };
        let is_overridden = |key| self.overrides.iter().any(|label| label.key() == key);
        if starts_afresh && labels.session.is_none() && !is_overridden("session") {
            return Err(Error::SecondConversation);
        }
        for (key, known, value) in [
            ("session", &mut self.labels.session, &labels.session),
            ("subject", &mut self.labels.subject, &labels.subject),
            ("service", &mut self.labels.service, &labels.service),
        ] {
            if let Some(value) = value
                && known.get_or_insert_with(|| value.clone()) != value
                && !is_overridden(key)
            {
                return Err(Error::SecondConversation);
            }
        }
        Ok(())
    }
}
