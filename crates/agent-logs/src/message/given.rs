//! How each sort of part that a model was given becomes entries. The lists say which is read by which.

use astp_context::{EntryType, Role};
use encoding::json::Value;

use super::{
    lists::LABELS,
    parts::{Origin, Parts},
};
use crate::{
    secrets::without_secrets,
    value::*,
    warning::{Cause, Loss, Note},
};

const NO_OUTPUT: Loss = Loss(Cause::MissingResult, "a tool call's output is not there");
const NOT_INCLUDED: Loss = Loss(
    Cause::MissingResult,
    "the provider ran a tool and did not return its results; ask for them with the request's `include`",
);

/// The members that name the call which a result answers.
const CALL_ID: &[&str] = &["tool_use_id", "toolCallId", "call_id", "id"];

/// The origin of the result in `part`. Inside a reply, the provider fetched it.
fn of_result<'a>(part: &'a Value, origin: Origin) -> Origin<'a> {
    let role = if origin.role == Role::Provider { Role::Provider } else { Role::Tool };
    Origin::of(role).named(first(part, &["toolName", "name"])).from(first(part, CALL_ID))
}

impl Parts {
    /// All of a part, without the marks that come and go between one request and the next.
    pub(crate) fn whole(&mut self, part: &Value, origin: Origin) {
        if part.as_object().is_none() {
            return self.value(origin, part);
        }
        let marks = ["cache_control", "internal_chat_message_metadata_passthrough"];
        self.value(origin, &select(part, |key, member| !marks.contains(&key) && !member.is_null()));
    }

    /// An item's id and status may come or go too.
    pub(super) fn whole_item(&mut self, item: &Value, origin: Origin) {
        self.whole(&select(item, |key, _| !matches!(key, "id" | "status")), origin);
    }

    /// Something whose `sort` has no row for its `name`. It is kept, as an input.
    pub(crate) fn unknown(&mut self, sort: &'static str, name: &str, part: &Value, origin: Origin) {
        self.notes.push(Note::unknown(sort, name));
        self.whole(part, origin);
    }

    /// A file, a picture or a sound, in whichever members its API has for these.
    pub(crate) fn file(&mut self, part: &Value, origin: Origin) {
        const DATA: &[&str] = &["file_data", "data", "content", "base64", "blob", "image"];
        const URL: &[&str] = &["image_url", "audio_url", "url", "uri"];
        const NAMES: &[&str] = &["file_url", "file_id", "fileId", "video_id"];
        let mut file = part;
        // Chat Completions has it one level down.
        if part[kind(part)].as_object().is_some() {
            file = &part[kind(part)];
            self.check_members(file, &[DATA, URL, NAMES, &["filename", "detail", "format"]]);
        }
        let origin = origin.file().named(&file["filename"]).from(first(file, NAMES));
        let media_type = match text(&file["format"]) {
            "wav" => Some("audio/wav"),
            "mp3" => Some("audio/mpeg"),
            _ => first(file, &["mime_type", "media_type", "mimeType", "mediaType"]).as_str(),
        };
        match first(file, DATA) {
            _ if !file["text"].is_null() => self.typed_value(origin, media_type, &file["text"]),
            Value::Null => self.url(origin, first(file, URL)),
            url if text(url).contains(':') => self.url(origin, url),
            data => self.base64(origin, media_type, data),
        }
    }

    /// Anthropic's document or image, with the `title` and `context` that a model reads beside it.
    pub(super) fn document(&mut self, block: &Value, origin: Origin) {
        self.sourced(block, origin.file().from(&block["title"]));
    }

    fn sourced(&mut self, block: &Value, origin: Origin) {
        self.optional(origin.titled("title"), &block["title"]);
        let origin = origin.titled(text(&block["title"]));
        let source = &block["source"];
        let media_type = source["media_type"].as_str();
        self.check_members(source, &[&["type", "media_type", "data", "content", "url", "file_id"]]);
        match kind(source) {
            "base64" => self.base64(origin, media_type, &source["data"]),
            "text" => self.typed_value(origin, media_type, &source["data"]),
            "content" => self.content(&source["content"], origin),
            "url" | "file" => self.url(origin.from(&source["file_id"]), &source["url"]),
            other => self.unknown("source type", other, source, origin),
        }
        self.optional(origin, &block["context"]);
    }

    /// A tool's result. Its `content` or `output` may be parts; any other member is the tool's data.
    pub(super) fn result(&mut self, part: &Value, origin: Origin) {
        let id = name(part, CALL_ID).or_else(|| name(part, &["name"]));
        self.results.push((self.list.len(), id.unwrap_or_default()));
        let origin = of_result(part, origin);
        let output = first(part, &["content", "output"]);
        let data = ["result", "response", "server_tool_call_response"].map(|key| part.get(key));
        let may_be_empty = kind(part).ends_with("tool_result")
            || part.get("output").is_some() && kind(part) != "mcp_call";
        if kind(part) == "tool-result" && !output.is_null() {
            match kind(output) {
                "text" | "json" | "error-text" | "error-json" => {
                    self.value(origin, &output["value"])
                }
                "content" => self.content(&output["value"], origin),
                _ => self.value(origin, output),
            }
        } else if let Some(data) = data.into_iter().flatten().next().filter(|_| output.is_null()) {
            self.value(origin, data);
        } else if is_filled(output) || !is_present(&part["error"]) {
            match output {
                Value::Null if !may_be_empty => self.gap(origin, NO_OUTPUT),
                _ => self.content(output, origin),
            }
        }
        self.optional(origin, &part["error"]);
    }

    /// In a `UIMessage` the client ran the tool, though its result stands in the assistant's message.
    pub(super) fn ui_result(&mut self, part: &Value, _: Origin) {
        let call = part.get("toolInvocation").unwrap_or(part);
        let mut origin = of_result(call, Origin::USER);
        origin.title = origin.title.or(kind(part).strip_prefix("tool-"));
        for key in ["approval", "output", "result", "errorText"] {
            if !call[key].is_null() {
                self.value(origin, &call[key]);
            }
        }
    }

    /// A patch's result may be its status alone.
    pub(super) fn patched(&mut self, item: &Value, origin: Origin) {
        self.value(of_result(item, origin), first(item, &["output", "status"]));
    }

    pub(super) fn web_search(&mut self, result: &Value, origin: Origin) {
        if items(&result["content"]).is_empty() {
            self.result(result, origin);
        }
        for hit in items(&result["content"]) {
            self.search_hit(hit, of_result(&Value::Null, origin));
        }
    }

    pub(super) fn web_fetch(&mut self, result: &Value, origin: Origin) {
        let fetched = &result["content"];
        let Some(page) = fetched.get("content") else { return self.result(result, origin) };
        let origin = of_result(&Value::Null, origin).typed(EntryType::External);
        self.sourced(page, origin.named(&fetched["url"]));
    }

    pub(super) fn search_result(&mut self, hit: &Value, origin: Origin) {
        let origin = Origin::of(origin.role).typed(EntryType::Retrieval).from(&hit["source"]);
        self.optional(origin.titled("title"), &hit["title"]);
        self.content(&hit["content"], origin.titled(text(&hit["title"])));
    }

    pub(super) fn search(&mut self, call: &Value, origin: Origin) {
        let origin = origin.typed(EntryType::Retrieval).from(&call["id"]);
        self.optional(origin.titled("sources"), at(call, "action/sources"));
        match &call["results"] {
            Value::Null => self.gap(origin, NOT_INCLUDED),
            Value::Array(hits) if !hits.is_empty() => {
                for hit in hits {
                    self.search_hit(hit, origin);
                }
            }
            other => self.content(other, origin),
        }
    }

    pub(super) fn search_hit(&mut self, hit: &Value, origin: Origin) {
        let origin = origin.typed(EntryType::Retrieval).from(&hit["file_id"]);
        let origin = origin.named(&hit["filename"]).from(&hit["url"]);
        let known = ["text", "file_id", "filename", "url", "attributes", "vector_store_id"];
        if !hit["text"].is_null() {
            self.check_members(hit, &[&known]);
            self.value(origin, &hit["text"]);
        } else if hit.get("file_id").is_some() {
            self.pointer(origin);
        } else {
            self.whole(hit, origin.titled(text(&hit["title"])));
        }
    }

    pub(super) fn code(&mut self, call: &Value, origin: Origin) {
        match &call["outputs"] {
            Value::Null => self.gap(of_result(call, origin), NOT_INCLUDED),
            outputs => self.content(outputs, of_result(call, origin)),
        }
    }

    pub(super) fn picture(&mut self, call: &Value, origin: Origin) {
        if call["result"].is_null() {
            return self.result(&select(call, |key, _| key != "result"), origin);
        }
        self.base64(of_result(call, origin), None, &call["result"]);
        self.optional(of_result(call, origin), &call["error"]);
    }

    pub(super) fn skills(&mut self, call: &Value, origin: Origin) {
        self.optional(Origin::setup(origin.role, "Skills"), at(call, "environment/skills"));
    }

    pub(super) fn safety_checks(&mut self, item: &Value, origin: Origin) {
        let checks = first(item, &["pending_safety_checks", "acknowledged_safety_checks"]);
        self.optional(origin.typed(EntryType::External).titled("safety checks"), checks);
    }

    pub(super) fn screenshot(&mut self, item: &Value, origin: Origin) {
        self.safety_checks(item, origin);
        self.part(&item["output"], of_result(item, origin));
    }

    pub(super) fn video(&mut self, item: &Value, origin: Origin) {
        let video = &item["output"];
        if video.as_object().is_none() {
            return self.result(item, origin);
        }
        self.check_members(video, &[&["frames", "audio"], LABELS]);
        for track in items(&video["frames"]).iter().chain(one_or_more(&video["audio"])) {
            self.file(track, of_result(item, origin));
        }
    }

    /// A summary that takes the place of the turns before it. As an item, it is always the provider's.
    pub(super) fn compaction(&mut self, part: &Value, origin: Origin) {
        let origin = if has_any(part, &["content"]) { origin } else { Origin::of(Role::Provider) };
        for key in ["content", "encrypted_content", "tool_changes"] {
            self.optional(origin.typed(EntryType::External).titled("summary"), &part[key]);
        }
    }

    /// Tools that are added or removed in the middle of a conversation.
    pub(super) fn tools(&mut self, part: &Value, _: Origin) {
        self.whole(&without_secrets(part.get("tools").unwrap_or(part)), Origin::TOOLS);
    }

    pub(super) fn tool_listing(&mut self, block: &Value, origin: Origin) {
        self.whole(block, of_result(block, origin).titled("Tool definitions"));
    }

    /// The provider lists a remote server's tools, also where a client sends the list back.
    pub(super) fn found_tools(&mut self, item: &Value, origin: Origin) {
        let role = if kind(item) == "mcp_list_tools" { Role::Provider } else { origin.role };
        let origin = of_result(item, Origin::of(role)).titled("Tool definitions");
        self.value(origin, &without_secrets(&item["tools"]));
        self.optional(origin, &item["error"]);
    }

    pub(super) fn configuration(&mut self, item: &Value, _: Origin) {
        self.whole_item(&without_secrets(item), Origin::SETTINGS.titled("Configuration"));
    }

    pub(super) fn agent_message(&mut self, item: &Value, origin: Origin) {
        self.content(&item["content"], origin.typed(EntryType::External).named(&item["author"]));
    }

    pub(super) fn reference(&mut self, item: &Value, origin: Origin) {
        self.pointer(origin.from(&item["id"]));
    }
}
