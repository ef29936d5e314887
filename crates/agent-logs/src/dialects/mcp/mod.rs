//! MCP traffic: JSON-RPC messages in both directions, or a tool result by itself.

mod content;
mod requests;

use encoding::{json::Value, object};
use requests::Awaits;
pub(crate) use requests::{Requests, finish};

use crate::{
    Error,
    calls::request::setting,
    dialects::protocols,
    entry::Origin,
    segment, session,
    sink::Sink,
    table::Outcome,
    time,
    value::{self, at, each, first, has_any},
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

/// What a logger puts beside the messages that it wraps.
#[rustfmt::skip]
const WRAPPER: &[&str] = &[
    "request", "response", "message", "id", "type", "direction", "from", "to", "level", "server",
    "jsonrpc", "method",
];

/// Whether `value` is a JSON-RPC message, alone or in a logger's wrapper, or a bare result.
pub(crate) fn is_message(value: &Value) -> bool {
    let is_bare_result = value.get("role").is_none()
        && value["content"].as_array().is_some()
        && has_any(value, &["structuredContent", "_meta", "resultType", "isError"]);
    let messages = [value, &value["request"], &value["response"], &value["message"]];
    is_bare_result || messages.iter().any(|own| own.get("jsonrpc").is_some())
}

/// Whether `value` could be one, in a log that is known to be MCP's.
pub(crate) fn could_be_message(value: &Value) -> bool {
    value.get("type").is_none()
        && has_any(value, &["method", "result", "error", "content", "response"])
}

fn enter(sink: &mut Sink) {
    let conversation = match sink.file.mcp.conversation {
        Some(conversation) => conversation,
        None => sink.enter(sink.file.mcp.session.clone()),
    };
    sink.file.mcp.conversation = Some(conversation);
    sink.resume(conversation);
}

pub(crate) fn read(value: &Value, sink: &mut Sink) -> Outcome {
    protocols::check_one_reading(value, sink)?;
    session::of(value).into_iter().for_each(|session| requests::turn_to(session, sink));
    enter(sink);
    if value.as_array().is_some() {
        each(value, |own| read(own, sink))
    } else if !first(value, &WRAPPER[..3]).is_null() {
        // Another program would take such a value for the message, not for its wrapper.
        if !first(value, &["result", "content", "structuredContent"]).is_null() {
            return Err(Error::shape(
                "expected a JSON-RPC message or a wrapper around one, not both",
            ));
        }
        sink.time_line(value)?;
        sink.check_members(value, &[WRAPPER, time::MEMBERS]);
        let mut present = WRAPPER[..3].iter().filter(|key| !value[key].is_null());
        present.try_for_each(|key| read(&value[key], sink).map_err(|error| error.within(key)))
    } else if let Some(method) = value["method"].as_str() {
        request(method, &value["id"], &value["params"], sink)
            .map_err(|error| error.within("params"))
    } else if !value["error"].is_null() && value["result"].is_null() {
        failure(&value["id"], &value["error"], sink);
        Ok(())
    } else if value.get("result").is_some() {
        result(&value["id"], &value["result"], sink).map_err(|error| error.within("result"))
    } else if value["content"].as_array().is_some() {
        result(&Value::Null, value, sink)
    } else {
        Err(Error::shape("expected a JSON-RPC message, with `method`, `result` or `error`"))
    }
}

fn request(method: &str, id: &Value, params: &Value, sink: &mut Sink) -> Outcome {
    let source = first(params, &["name", "uri", "taskId"]);
    for (_, answer) in value::members(&params["inputResponses"]).filter(|(_, own)| is_sampled(own))
    {
        content::sampled(answer, sink);
    }
    let is_retry = has_any(params, &["inputResponses", "requestState"])
        && sink.file.mcp.close(source, &[Awaits::Retry]).is_some();
    let awaits = match method {
        "tools/call" => Awaits::ToolResult,
        "resources/read" => Awaits::Resource,
        "prompts/get" => Awaits::Prompt,
        "tasks/get" | "tasks/result" => Awaits::TaskNews,
        _ => Awaits::Other,
    };
    match method {
        "tools/call" if !is_retry => {
            let (name, arguments) = (params["name"].clone(), params["arguments"].clone());
            segment::whole(&object! { "name" => name, "arguments" => arguments }, sink);
        }
        "sampling/createMessage" => content::sampling_request(params, sink)?,
        "notifications/tasks" | "notifications/tasks/status" => task(params, None, sink)?,
        _ if awaits != Awaits::Other => {}
        _ if BOOKKEEPING.contains(&method) => sink.pass_over(method),
        _ => sink.unknown("method", method),
    }
    if !id.is_null() || matches!(awaits, Awaits::ToolResult | Awaits::Resource | Awaits::Prompt) {
        sink.file.mcp.open(id, awaits, source);
    }
    Ok(())
}

fn failure(id: &Value, error: &Value, sink: &mut Sink) {
    use Awaits::{Other, Prompt, Resource, TaskNews, ToolResult};
    match sink.file.mcp.close(id, &[Other, TaskNews, ToolResult, Resource, Prompt]) {
        Some((ToolResult | Resource | Prompt, source)) => {
            sink.value(Origin::TOOL_OUTPUT.named(&source), error)
        }
        _ => sink.pass_over("other response"),
    }
}

fn is_sampled(result: &Value) -> bool {
    result.get("role").is_some() && result.get("content").is_some()
}

fn result(id: &Value, result: &Value, sink: &mut Sink) -> Outcome {
    use Awaits::{Other, Prompt, Resource, Retry, TaskNews, ToolResult};
    let mut close = |any_of: &[Awaits]| sink.file.mcp.close(id, any_of);
    let source =
        |closed: Option<(Awaits, Value)>| closed.map(|(_, source)| source).unwrap_or_default();
    let state = result.get("task").unwrap_or(result);

    if state.get("taskId").is_some() {
        let started_by =
            close(&[TaskNews, ToolResult, Other]).filter(|(awaits, _)| *awaits == ToolResult);
        return task(state, started_by.map(|(_, tool)| tool), sink);
    }
    let members: &[&str] = if result["resultType"].as_str() == Some("input_required") {
        if let Some((_, source)) = close(&[ToolResult, Resource, Prompt]) {
            sink.file.mcp.open(&source, Retry, &source);
        }
        input_requests(result, sink)?;
        &["inputRequests", "requestState"]
    } else if is_sampled(result) {
        close(&[Other]);
        content::sampled(result, sink);
        &["role", "content", "model", "stopReason"]
    } else if result["content"].as_array().is_some() || !result["structuredContent"].is_null() {
        let related = &result["_meta"]["io.modelcontextprotocol/related-task"]["taskId"];
        match close(&[ToolResult, TaskNews]) {
            Some((TaskNews, task)) => task_result(&task, result, sink)?,
            None if !related.is_null() => task_result(related, result, sink)?,
            closed => {
                content::tool_result(result, Origin::TOOL_OUTPUT.named(&source(closed)), sink)?
            }
        }
        &["content", "structuredContent"]
    } else if let Some(contents) = result.get("contents") {
        let uri = source(close(&[Resource]));
        let origin = Origin::RETRIEVAL.named(&uri);
        if contents.as_array() == Some(&[]) {
            sink.value(origin, &Value::Null);
        }
        each(contents, |own| content::resource(own, origin, sink))
            .map_err(|error| error.within("contents"))?;
        &["contents"]
    } else if result.get("messages").is_some() {
        let name = source(close(&[Prompt]));
        content::messages(result, Origin::EXTERNAL.named(&name), sink)?;
        &["messages", "description"]
    } else {
        close(&[Other]);
        sink.pass_over("other response");
        setting("Server instructions", &result["instructions"], sink);
        setting("Tool definitions", &result["tools"], sink);
        &["instructions", "tools"]
    };
    sink.check_members(result, &[members, ANY_RESULT, OTHER_RESULTS]);
    Ok(())
}

fn input_requests(holder: &Value, sink: &mut Sink) -> Outcome {
    value::members(&holder["inputRequests"]).try_for_each(|(_, own)| match own["method"].as_str() {
        Some(method) => request(method, &Value::Null, &own["params"], sink),
        None => Ok(()),
    })
}

/// A task's state. A call of `tool` has just started it, if that is given.
fn task(state: &Value, tool: Option<Value>, sink: &mut Sink) -> Outcome {
    let id = &state["taskId"];
    if tool.is_some() {
        sink.file.mcp.finished_tasks.remove(&id.to_string());
    }
    if !sink.file.mcp.finished_tasks.contains(&id.to_string()) {
        let known = sink.file.mcp.close(id, &[Awaits::Task]).map(|(_, tool)| tool);
        sink.file.mcp.open(id, Awaits::Task, &tool.or(known).unwrap_or_default());
    }
    input_requests(state, sink)?;
    match (at(state, "result"), at(state, "error")) {
        (Value::Null, Value::Null) => sink.pass_over("task"),
        (Value::Null, error) => {
            task_result(id, &object! { "structuredContent" => error.clone() }, sink)?
        }
        (result, _) => task_result(id, result, sink).map_err(|error| error.within("result"))?,
    }
    Ok(())
}

/// A task's result, which polls and notifications may each repeat.
fn task_result(id: &Value, result: &Value, sink: &mut Sink) -> Outcome {
    let tool = sink.file.mcp.close(id, &[Awaits::Task]).map(|(_, tool)| tool).unwrap_or_default();
    if sink.file.mcp.finished_tasks.insert(id.to_string()) {
        sink.check_members(result, &[&["content", "structuredContent"], ANY_RESULT]);
        return content::tool_result(result, Origin::TOOL_OUTPUT.named(&tool), sink);
    }
    sink.pass_over("task");
    Ok(())
}
