//! Which records describe a whole call to a model.

use super::{exchange::Exchange, gen_ai, openinference, record::Record, vercel};

/// A way of describing a call in one record. The fourth dialect, of log events, takes several.
#[derive(Debug, Clone, Copy)]
pub(super) enum Dialect {
    GenAi,
    OpenInference,
    Vercel,
}

impl Dialect {
    /// `None` for whatever is not itself a call to a model: tools, retrievers, chains and agents.
    pub(super) fn of(record: &Record) -> Option<Self> {
        let kind = record.attributes["openinference.span.kind"].as_str();
        if !record.is_span {
            (record.name == gen_ai::DETAILS && gen_ai::is_call(record)).then_some(Self::GenAi)
        } else if vercel::is_call(record) {
            Some(Self::Vercel)
        } else if kind == Some("LLM") && !gen_ai::has_input(record) {
            Some(Self::OpenInference)
        } else {
            gen_ai::is_call(record).then_some(Self::GenAi)
        }
    }

    /// Whether no other record will say more of the call.
    pub(super) fn is_final(self, record: &Record) -> bool {
        !matches!(self, Self::GenAi) || gen_ai::is_final(record)
    }

    pub(super) fn read(self, record: &Record) -> Exchange {
        let mut exchange = Exchange::default();
        match self {
            Self::GenAi => gen_ai::read(record, &mut exchange),
            Self::OpenInference => openinference::read(record, &mut exchange),
            Self::Vercel => vercel::read(record, &mut exchange),
        }
        exchange
    }
}
