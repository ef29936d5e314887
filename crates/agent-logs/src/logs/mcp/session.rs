//! The requests and results of one MCP session.

use std::collections::HashSet;

use astp_context::{EntryType, Role, exact_json};
use encoding::{json::Value, object};

use super::{
    checks::{Checks, Said},
    content,
    requests::{Awaits, Requests},
};
use crate::{
    error::Error,
    logs::finding::Instructions,
    message::{Origin, Piece, unknown_members},
    value::{first, has_any, members, object_of, text},
    warning::{Cause, Loss, Note},
};

/// Methods whose parameters no model is given or writes.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "initialize", "server/discover", "ping", "tools/list", "prompts/list", "resources/list",
    "resources/templates/list", "resources/subscribe", "resources/unsubscribe", "subscriptions/listen",
    "completion/complete", "logging/setLevel", "roots/list", "elicitation/create", "tasks/list",
    "tasks/cancel", "tasks/update", "notifications/initialized", "notifications/cancelled",
    "notifications/progress", "notifications/message", "notifications/roots/list_changed",
    "notifications/tools/list_changed", "notifications/prompts/list_changed",
    "notifications/resources/list_changed", "notifications/resources/updated",
    "notifications/elicitation/complete", "notifications/subscriptions/acknowledged",
];

/// Members of any result that are for the client alone.
const ANY_RESULT: &[&str] = &["_meta", "resultType", "cacheScope", "nextCursor"];

/// Members of the results that no model is given: the handshake, catalogues for the user, and a
/// client's answers.
#[rustfmt::skip]
const OTHER_RESULTS: &[&str] = &[
    "protocolVersion", "supportedVersions", "capabilities", "serverInfo", "prompts", "resources",
    "resourceTemplates", "completion", "tasks", "roots", "action", "content",
];

const NO_RESULT: Loss =
    Loss(Cause::MissingResult, "the log holds an MCP request but not its result");

type Outcome = Result<Vec<Said>, Error>;

#[derive(Default)]
pub(super) struct Session {
    requests: Requests,
    finished_tasks: HashSet<String>,
    instructions: Instructions,
}

fn passed_over(name: &str) -> Outcome {
    Ok(Said::all(Note::passed_over(name).into()))
}

fn is_sampled(result: &Value) -> bool {
    result.get("role").is_some() && result.get("content").is_some()
}

impl Session {
    pub(super) fn request(
        &mut self,
        method: &str,
        id: &Value,
        params: &Value,
        checks: Checks,
    ) -> Outcome {
        let source = first(params, &["name", "uri", "taskId"]);
        let answers = members(&params["inputResponses"]).filter(|(_, answer)| is_sampled(answer));
        let mut said =
            Vec::from_iter(answers.map(|(_, answer)| Said::in_sampling(content::sampled(answer))));
        let is_retry = has_any(params, &["inputResponses", "requestState"])
            && self.requests.close(source, &[Awaits::Retry]).is_some();
        let awaits = match method {
            "tools/call" => Awaits::ToolResult,
            "resources/read" => Awaits::Resource,
            "prompts/get" => Awaits::Prompt,
            "tasks/get" | "tasks/result" => Awaits::TaskNews,
            _ => Awaits::Other,
        };
        said.extend(match method {
            "tools/call" if !is_retry => {
                let call = object_of(["name", "arguments"].map(|key| (key, params[key].clone())));
                Said::all(content::written(exact_json(&call)))
            }
            "sampling/createMessage" => vec![Said::in_sampling(self.sampling_request(params)?)],
            "notifications/tasks" | "notifications/tasks/status" => {
                self.task(params, None, checks)?
            }
            _ if awaits != Awaits::Other => Vec::new(),
            _ if BOOKKEEPING.contains(&method) => passed_over(method)?,
            _ => Said::all(Note::unknown("method", method).into()),
        });
        if !id.is_null() || matches!(awaits, Awaits::ToolResult | Awaits::Resource | Awaits::Prompt)
        {
            self.requests.open(id, awaits, source);
        }
        Ok(said)
    }

    /// A server's request for a completion from the client's model.
    fn sampling_request(&mut self, params: &Value) -> Result<Vec<Piece>, Error> {
        let mut pieces =
            Origin::of(Role::System).titled("System prompt").optional(&params["systemPrompt"]);
        let tools = Origin::of(Role::Tools).titled("Tools for sampling");
        pieces.extend(self.instructions.if_changed(tools, &params["tools"]));
        if !params["messages"].is_null() {
            pieces.extend(content::messages(params, Origin::of(Role::User))?);
        }
        Ok(pieces)
    }

    pub(super) fn failure(&mut self, id: &Value, error: &Value) -> Outcome {
        use Awaits::{Other, Prompt, Resource, TaskNews, ToolResult};
        match self.requests.close(id, &[Other, TaskNews, ToolResult, Resource, Prompt]) {
            Some((ToolResult | Resource | Prompt, source)) => {
                Ok(Said::all(Origin::of(Role::Tool).named(&source).value(error)))
            }
            _ => passed_over("other response"),
        }
    }

    /// The tool, resource or prompt that the request under `id` named.
    fn source(&mut self, id: &Value, awaits: Awaits) -> Value {
        self.requests.close(id, &[awaits]).map(|(_, source)| source).unwrap_or_default()
    }

    pub(super) fn result(&mut self, id: &Value, result: &Value, checks: Checks) -> Outcome {
        use Awaits::{Other, Prompt, Resource, Retry, TaskNews, ToolResult};
        let state = result.get("task").unwrap_or(result);
        if state.get("taskId").is_some() {
            let closed = self.requests.close(id, &[TaskNews, ToolResult, Other]);
            let tool = closed.filter(|(awaits, _)| *awaits == ToolResult).map(|(_, tool)| tool);
            return self.task(state, tool, checks);
        }
        let (mut said, known): (_, &[&str]) = if text(&result["resultType"]) == "input_required" {
            if let Some((_, source)) = self.requests.close(id, &[ToolResult, Resource, Prompt]) {
                self.requests.open(&source, Retry, &source);
            }
            (self.input_requests(result, checks)?, &["inputRequests", "requestState"])
        } else if is_sampled(result) {
            self.source(id, Other);
            (
                vec![Said::in_sampling(content::sampled(result))],
                &["role", "content", "model", "stopReason"],
            )
        } else if result["content"].as_array().is_some() || !result["structuredContent"].is_null() {
            let related = &result["_meta"]["io.modelcontextprotocol/related-task"]["taskId"];
            let said = match self.requests.close(id, &[ToolResult, TaskNews]) {
                Some((TaskNews, task)) => self.task_result(&task, result, checks)?,
                None if !related.is_null() => self.task_result(related, result, checks)?,
                closed => {
                    checks.tool_result(result, &closed.map(|(_, tool)| tool).unwrap_or_default())?
                }
            };
            (said, &["content", "structuredContent"])
        } else if let Some(contents) = result.get("contents") {
            let uri = self.source(id, Resource);
            let origin = Origin::of(Role::Tool).typed(EntryType::Retrieval).named(&uri);
            let pieces =
                content::resources(contents, origin).map_err(|error| error.within("contents"))?;
            (Said::all(pieces), &["contents"])
        } else if result.get("messages").is_some() {
            let name = self.source(id, Prompt);
            (
                Said::all(content::messages(result, Origin::of(Role::User).named(&name))?),
                &["messages", "description"],
            )
        } else {
            self.source(id, Other);
            let mut pieces = Vec::from(Note::passed_over("other response"));
            for (key, role, title) in [
                ("instructions", Role::System, "Server instructions"),
                ("tools", Role::Tools, "Tool definitions"),
            ] {
                pieces.extend(
                    self.instructions.if_changed(Origin::of(role).titled(title), &result[key]),
                );
            }
            (Said::all(pieces), &["instructions", "tools"])
        };
        said.extend(Said::all(unknown_members(result, &[known, ANY_RESULT, OTHER_RESULTS])));
        Ok(said)
    }

    fn input_requests(&mut self, holder: &Value, checks: Checks) -> Outcome {
        let mut said = Vec::new();
        for (_, request) in members(&holder["inputRequests"]) {
            if let Some(method) = request["method"].as_str() {
                said.extend(self.request(method, &Value::Null, &request["params"], checks)?);
            }
        }
        Ok(said)
    }

    /// A task's state. A call of `tool` has just started it, if that is given.
    fn task(&mut self, state: &Value, tool: Option<Value>, checks: Checks) -> Outcome {
        let id = &state["taskId"];
        if tool.is_some() {
            self.finished_tasks.remove(&id.to_string());
        }
        if !self.finished_tasks.contains(&id.to_string()) {
            let known = self.source(id, Awaits::Task);
            self.requests.open(id, Awaits::Task, &tool.unwrap_or(known));
        }
        let mut said = self.input_requests(state, checks)?;
        said.extend(match (&state["result"], &state["error"]) {
            (Value::Null, Value::Null) => passed_over("task")?,
            (Value::Null, error) => {
                self.task_result(id, &object! { "structuredContent" => error.clone() }, checks)?
            }
            (result, _) => {
                self.task_result(id, result, checks).map_err(|error| error.within("result"))?
            }
        });
        Ok(said)
    }

    /// A task's result, which polls and notifications may each repeat.
    fn task_result(&mut self, id: &Value, result: &Value, checks: Checks) -> Outcome {
        let tool = self.source(id, Awaits::Task);
        if !self.finished_tasks.insert(id.to_string()) {
            return passed_over("task");
        }
        let mut said =
            Said::all(unknown_members(result, &[&["content", "structuredContent"], ANY_RESULT]));
        said.extend(checks.tool_result(result, &tool)?);
        Ok(said)
    }

    /// A gap for each result that the log does not hold.
    pub(super) fn finish(self) -> Vec<Piece> {
        self.requests
            .unanswered()
            .flat_map(|source| Origin::of(Role::Tool).from(&source).gap(NO_RESULT))
            .collect()
    }
}
