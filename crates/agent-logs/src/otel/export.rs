//! One export request, sorted into model calls and the rest.

use astp_context::ParentSpan;
use encoding::json::{self, ErrorKind, Value};

use super::{ancestry::Ancestry, gatherer::Gatherer, record::Signal, records::Records};
use crate::{error::Error, input::MAX_LINE_LENGTH};

/// What one export request holds.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Export {
    /// The model calls, or as much of each as is here, in the order in which they began.
    pub calls: Vec<Records>,
    /// The other spans that have labels for calls in earlier requests, or lead to a span that may have.
    pub parents: Vec<ParentSpan>,
    /// How many spans or log records are no part of a model call.
    pub dropped: u64,
    /// How many could not be read.
    pub rejected: u64,
    /// Why the first of those could not.
    pub rejection: Option<Error>,
    /// Whether it has `resourceSpans` or `resourceLogs`, or in protobuf any resource.
    pub has_resources: bool,
}

impl Export {
    /// Reads a request in OTLP/JSON, which is UTF-8.
    pub fn from_json(body: impl AsRef<[u8]>, signal: Signal) -> Result<Self, Error> {
        let text = str::from_utf8(body.as_ref()).or(Err(json::Error::from(ErrorKind::NotUtf8)))?;
        let parsed = json::parse_lenient(text).map_err(|error| match error.kind() {
            ErrorKind::TooManyValues => Error::TooLarge,
            _ => error.into(),
        })?;
        let gatherer =
            Gatherer { has_replacement: parsed.has_replacement, ..Gatherer::new(text.len()) };
        Self::gather_json(parsed.value, signal, gatherer)
    }

    /// Reads a line of a file, whose length is limited already.
    pub(crate) fn from_value(request: Value, signal: Signal) -> Result<Self, Error> {
        Self::gather_json(request, signal, Gatherer::new(MAX_LINE_LENGTH))
    }

    fn gather_json(request: Value, signal: Signal, mut gatherer: Gatherer) -> Result<Self, Error> {
        let [resources, ..] = super::json::members(signal);
        let [others, ..] = super::json::members(if signal == Signal::Traces {
            Signal::Logs
        } else {
            Signal::Traces
        });
        if request.as_object().is_none() || request.get(others).is_some() {
            return Err(Error::shape(format_args!("expected an object with `{resources}` alone")));
        }
        let has_resources = request.get(resources).is_some();
        super::json::read(request, signal, &mut gatherer)?;
        Ok(Self::new(gatherer, has_resources))
    }

    /// Reads a request in protobuf.
    #[cfg(feature = "protobuf")]
    pub fn from_protobuf(body: impl AsRef<[u8]>, signal: Signal) -> Result<Self, Error> {
        let mut gatherer = Gatherer::new(body.as_ref().len());
        let has_resources = super::protobuf::read(body.as_ref(), signal, &mut gatherer)?;
        Ok(Self::new(gatherer, has_resources))
    }

    fn new(gatherer: Gatherer, has_resources: bool) -> Self {
        let Gatherer { calls: by_id, parents, mut dropped, rejected, rejection, .. } = gatherer;
        let mut calls = Vec::new();
        for (id, namesakes) in by_id {
            calls.extend(
                namesakes.into_iter().map(|records| Records::new(id.clone(), vec![records])),
            );
        }
        let ancestry = Ancestry::new(parents.iter(), calls.iter());
        calls.retain_mut(|call| {
            ancestry.complete(call);
            let is_outdone = ancestry.is_outdone(call);
            dropped += u64::from(is_outdone);
            !is_outdone
        });
        calls.sort_by_cached_key(Records::started);
        Self { calls, parents, dropped, rejected, rejection, has_resources }
    }
}
