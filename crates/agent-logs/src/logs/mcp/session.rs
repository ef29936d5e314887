//! The requests and results of one MCP session.
//!
//! Each side numbers its requests, and clients reuse ids. So a request is known by its id together with
//! what it awaits, and a result by its shape.

use std::collections::{BTreeMap, HashSet};

use Awaits::*;
use astp_context::{EntryType, ReplyPart, Role, exact_json};
use encoding::{json::Value, object};

use super::{checks::Turns, content};
use crate::{
    error::Result,
    logs::finding::{Instructions, Turn},
    message::Origin,
    value::*,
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

/// What a request awaits. An error goes to the first of these that waits under its id: if that is
/// wrong, a gap is declared, and no stranger's error is recorded as a tool's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Awaits {
    /// Something that no model is given.
    Other,
    ToolResult,
    Resource,
    Prompt,
    /// A task's state or result. Its source is the task's id.
    TaskNews,
    /// The end of the task with this id.
    Task,
    /// The same request again, with the input that the server asked for. Its id is its source.
    Retry,
}

#[derive(Default)]
pub(super) struct Session {
    /// How many requests wait under each id, and the tool or resource that they name: null if several.
    requests: BTreeMap<(String, Awaits), (usize, Value)>,
    finished_tasks: HashSet<String>,
    instructions: Instructions,
}

/// What the client's model wrote for a server.
fn add_sampled(result: &Value, turns: &mut Turns) {
    let content = &result["content"];
    turns.add_in_sampling().write(ReplyPart::Text(match content["text"].as_str() {
        Some(text) => text.into(),
        None => exact_json(&object! { "role" => "assistant", "content" => content.clone() }),
    }));
}

fn is_sampled(result: &Value) -> bool {
    has_all(result, &["role", "content"])
}

fn pass_over(name: &str, turns: &mut Turns) {
    turns.add().notes.push(Note::passed_over(name));
}

impl Session {
    fn open(&mut self, id: &Value, awaits: Awaits, source: &Value) {
        let (count, named) = self.requests.entry((id.to_string(), awaits)).or_default();
        *named = if *count == 0 || named == source { source.clone() } else { Value::Null };
        *count += 1;
    }

    /// What a request under `id` awaited of these, and its source. They are `Other` and null if none did.
    fn close(&mut self, id: &Value, any_of: &[Awaits]) -> (Awaits, Value) {
        for key in any_of.iter().map(|awaits| (id.to_string(), *awaits)) {
            if let Some((count, source)) = self.requests.remove(&key) {
                if count > 1 {
                    self.requests.insert(key.clone(), (count - 1, source.clone()));
                }
                return (key.1, source);
            }
        }
        (Other, Value::Null)
    }

    pub(super) fn request(&mut self, id: &Value, request: &Value, turns: &mut Turns) -> Result<()> {
        let method = text(&request["method"]);
        let params = &request["params"];
        let source = first(params, &["name", "uri", "taskId"]);
        for (_, answer) in
            members(&params["inputResponses"]).filter(|(_, answer)| is_sampled(answer))
        {
            add_sampled(answer, turns);
        }
        let is_retry = has_any(params, &["inputResponses", "requestState"])
            && self.close(source, &[Retry]).0 == Retry;
        let awaits = match method {
            "tools/call" => ToolResult,
            "resources/read" => Resource,
            "prompts/get" => Prompt,
            "tasks/get" | "tasks/result" => TaskNews,
            _ => Other,
        };
        match method {
            "tools/call" if !is_retry => {
                let call = object_of(["name", "arguments"].map(|key| (key, params[key].clone())));
                turns.add().write(ReplyPart::Text(exact_json(&call)));
            }
            "sampling/createMessage" => {
                let parts = turns.add_in_sampling();
                parts.optional(Origin::SYSTEM, &params["systemPrompt"]);
                let tools = Origin::TOOLS.titled("Tools for sampling");
                self.instructions.add_if_changed(parts, tools, &params["tools"]);
                if !params["messages"].is_null() {
                    content::messages(parts, params, Origin::USER)?;
                }
            }
            "notifications/tasks" | "notifications/tasks/status" => {
                self.task(params, None, turns)?
            }
            _ if awaits != Other => {}
            _ if BOOKKEEPING.contains(&method) => pass_over(method, turns),
            _ => turns.add().notes.push(Note::unknown("method", method)),
        }
        if !id.is_null() || matches!(awaits, ToolResult | Resource | Prompt) {
            self.open(id, awaits, source);
        }
        Ok(())
    }

    pub(super) fn failure(&mut self, id: &Value, error: &Value, turns: &mut Turns) {
        match self.close(id, &[Other, TaskNews, ToolResult, Resource, Prompt]) {
            (Other | TaskNews, _) => pass_over("other response", turns),
            (_, source) => turns.add().value(Origin::of(Role::Tool).named(&source), error),
        }
    }

    pub(super) fn result(&mut self, id: &Value, result: &Value, turns: &mut Turns) -> Result<()> {
        let state = result.get("task").unwrap_or(result);
        if state.get("taskId").is_some() {
            let (awaits, tool) = self.close(id, &[TaskNews, ToolResult, Other]);
            return self.task(state, Some(tool).filter(|_| awaits == ToolResult), turns);
        }
        let known: &[&str] = if text(&result["resultType"]) == "input_required" {
            let (awaits, source) = self.close(id, &[ToolResult, Resource, Prompt]);
            if awaits != Other {
                self.open(&source, Retry, &source);
            }
            self.input_requests(result, turns)?;
            &["inputRequests", "requestState"]
        } else if is_sampled(result) {
            self.close(id, &[Other]);
            add_sampled(result, turns);
            &["role", "model", "stopReason"]
        } else if result["content"].as_array().is_some() || !result["structuredContent"].is_null() {
            let related = &result["_meta"]["io.modelcontextprotocol/related-task"]["taskId"];
            match self.close(id, &[ToolResult, TaskNews]) {
                (TaskNews, task) => self.task_result(&task, result, turns)?,
                (Other, _) if !related.is_null() => self.task_result(related, result, turns)?,
                (_, tool) => turns.tool_result(result, &tool)?,
            }
            &["structuredContent"]
        } else if let Some(contents) = result.get("contents") {
            let (_, uri) = self.close(id, &[Resource]);
            let origin = Origin::of(Role::Tool).typed(EntryType::Retrieval).named(&uri);
            let parts = turns.add();
            content::each(result, "contents", |item| content::resource(parts, item, origin))?;
            if items(contents).is_empty() {
                parts.value(origin, &Value::Null);
            }
            &["contents"]
        } else if result.get("messages").is_some() {
            let (_, name) = self.close(id, &[Prompt]);
            content::messages(turns.add(), result, Origin::USER.named(&name))?;
            &["messages", "description"]
        } else {
            self.close(id, &[Other]);
            pass_over("other response", turns);
            let origin = Origin::SYSTEM.titled("Server instructions");
            self.instructions.add_if_changed(turns.add(), origin, &result["instructions"]);
            self.instructions.add_if_changed(turns.add(), Origin::TOOLS, &result["tools"]);
            &["instructions", "tools"]
        };
        turns.add().check_members(result, &[known, ANY_RESULT, OTHER_RESULTS]);
        Ok(())
    }

    fn input_requests(&mut self, holder: &Value, turns: &mut Turns) -> Result<()> {
        for (_, request) in members(&holder["inputRequests"]) {
            self.request(&Value::Null, request, turns)?;
        }
        Ok(())
    }

    /// A task's state. A call of `tool` has just started it, if that is given.
    fn task(&mut self, state: &Value, tool: Option<Value>, turns: &mut Turns) -> Result<()> {
        let id = &state["taskId"];
        if tool.is_some() {
            self.finished_tasks.remove(&id.to_string());
        }
        if !self.finished_tasks.contains(&id.to_string()) {
            let (_, known) = self.close(id, &[Task]);
            self.open(id, Task, &tool.unwrap_or(known));
        }
        self.input_requests(state, turns)?;
        match (&state["result"], &state["error"]) {
            (Value::Null, Value::Null) => pass_over("task", turns),
            (Value::Null, error) => {
                self.task_result(id, &object! { "structuredContent" => error.clone() }, turns)?;
            }
            (result, _) => {
                self.task_result(id, result, turns).map_err(|error| error.within("result"))?
            }
        }
        Ok(())
    }

    /// A task's result, which polls and notifications may each repeat.
    fn task_result(&mut self, id: &Value, result: &Value, turns: &mut Turns) -> Result<()> {
        let (_, tool) = self.close(id, &[Task]);
        if !self.finished_tasks.insert(id.to_string()) {
            pass_over("task", turns);
            return Ok(());
        }
        turns.add().check_members(result, &[&["content", "structuredContent"], ANY_RESULT]);
        turns.tool_result(result, &tool)
    }

    /// `turn`, with a gap for each result that a model awaited and the log does not hold.
    pub(super) fn finish(mut self, mut turn: Turn) -> Turn {
        self.requests.retain(|(_, awaits), _| !matches!(awaits, Other | TaskNews));
        for (count, source) in self.requests.values() {
            for _ in 0..*count {
                turn.parts.gap(Origin::of(Role::Tool).from(source), NO_RESULT);
            }
        }
        turn
    }
}
