use encoding::json::Value;

use super::{Checked, Failure};
use crate::{Error, wire};

/// The seven documents captured from a server.
#[derive(Debug, Clone, PartialEq)]
pub struct Transcript {
    pub(super) documents: [Value; 7],
    pub(super) extension_id: String,
}

/// One of the seven, in the order of [`Transcript::FILES`].
#[derive(Debug, Clone, Copy)]
pub(super) enum Document {
    Discover,
    PublicList,
    AdminList,
    FullCall,
    DeniedCall,
    RejectedCall,
    IssuerKey,
}

impl Transcript {
    /// The documents' file names. The first six are `{"request": …, "response": …}`; the last is a JWK.
    pub const FILES: [&str; 7] = wire::FILES;

    /// A transcript of `documents`, in the order of [`Self::FILES`].
    pub fn new(documents: [Value; 7], extension_id: &str) -> Self {
        Self { documents, extension_id: extension_id.into() }
    }

    /// Each document, with its file name.
    pub fn files(&self) -> impl Iterator<Item = (&'static str, &Value)> {
        Self::FILES.into_iter().zip(&self.documents)
    }

    /// The name and version that the server gave in discovery.
    pub fn server(&self) -> [Option<&str>; 2] {
        let result = &self.get(Document::Discover)["response"]["result"];
        let info = result["_meta"]
            .get("io.modelcontextprotocol/serverInfo")
            .unwrap_or(&result["serverInfo"]);
        [info["name"].as_str(), info["version"].as_str()]
    }

    /// When the server signed the full result, as it wrote that.
    pub fn issued_at(&self) -> Option<&str> {
        self.get(Document::FullCall)["response"]["result"]["_meta"][&self.extension_id]["issued_at"]
            .as_str()
    }

    pub(super) fn get(&self, document: Document) -> &Value {
        &self.documents[document as usize]
    }

    pub(super) fn params(&self, document: Document) -> &Value {
        &self.get(document)["request"]["params"]
    }

    /// The response, if it answers a request of the method that this document is for.
    pub(super) fn response(&self, document: Document) -> Checked<&Value> {
        let method = match document {
            Document::Discover => "server/discover",
            Document::PublicList | Document::AdminList => "tools/list",
            _ => "tools/call",
        };
        let (request, response) = (&self.get(document)["request"], &self.get(document)["response"]);
        document.require(
            request["method"].as_str() == Some(method),
            format_args!("at /request/method: expected {method}"),
        )?;
        document.require(
            response.as_object().is_some() && response["id"] == request["id"],
            "at /response: expected the answer to this request's id",
        )?;
        Ok(response)
    }

    pub(super) fn result(&self, document: Document) -> Checked<&Value> {
        let response = self.response(document)?;
        let succeeded = response["result"].as_object().is_some()
            && response.get("error").is_none()
            && matches!(response["result"]["isError"], Value::Null | Value::Bool(false))
            && response["result"]["resultType"].as_str().is_none_or(|kind| kind == "complete");
        document
            .require(succeeded, "at /response/result: expected a successful result")
            .map(|()| &response["result"])
    }

    /// Requires `check` of both the full and the denied result.
    pub(super) fn both_results(&self, check: impl Fn(&Value) -> Result<(), Error>) -> Checked {
        [Document::FullCall, Document::DeniedCall]
            .into_iter()
            .try_for_each(|call| check(self.result(call)?).map_err(|error| call.refused(&error)))
    }
}

impl Document {
    pub(super) fn failure(self, reason: impl ToString) -> Failure {
        Failure {
            file: Transcript::FILES[self as usize],
            reason: reason.to_string(),
            cannot_evaluate: false,
        }
    }

    pub(super) fn refused(self, error: &Error) -> Failure {
        Failure { cannot_evaluate: matches!(error, Error::OutsideL0(_)), ..self.failure(error) }
    }

    pub(super) fn require(self, holds: bool, reason: impl ToString) -> Checked {
        holds.then_some(()).ok_or_else(|| self.failure(reason))
    }
}
