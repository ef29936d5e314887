//! The part of JSON-RPC that the SDK leaves out, for both transports: batches, and text that is no JSON.

use serde_json::{Value, json};

/// The one version of MCP that has batches.
pub(crate) const BATCHING: &str = "2025-03-26";
/// Each reply to a batch is held until the last is made, and may hold the whole context.
const MAX_BATCH_LENGTH: usize = 32;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

pub(crate) enum Received {
    One(Value),
    Batch(Vec<Value>),
}

/// What a client sent, or the error to send back.
pub(crate) fn read(text: &[u8], may_batch: bool) -> Result<Received, Value> {
    let refuse = |code, message: &str| Err(error(&Value::Null, code, message));
    match serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)) {
        Err(_) => refuse(PARSE_ERROR, "Parse error"),
        Ok(Value::Array(_)) if !may_batch => {
            refuse(INVALID_REQUEST, &format!("Only protocol version {BATCHING} has batches"))
        }
        Ok(Value::Array(messages)) if !(1..=MAX_BATCH_LENGTH).contains(&messages.len()) => {
            refuse(INVALID_REQUEST, &format!("A batch holds from 1 to {MAX_BATCH_LENGTH} messages"))
        }
        Ok(Value::Array(messages)) => {
            Ok(Received::Batch(messages.into_iter().map(keep_cursor).collect()))
        }
        Ok(message) => Ok(Received::One(keep_cursor(message))),
    }
}

/// The SDK takes a cursor that is no string for none, and would list the tools instead of refusing it.
fn keep_cursor(mut message: Value) -> Value {
    if let Some(cursor) = message.pointer_mut("/params/cursor").filter(|cursor| !cursor.is_null()) {
        *cursor = cursor.as_str().unwrap_or_default().into();
    }
    message
}

/// The reply to JSON that is no message.
pub(crate) fn invalid(message: &Value) -> Value {
    let id = Some(&message["id"]).filter(|id| id.is_string() || id.is_number());
    error(id.unwrap_or(&Value::Null), INVALID_REQUEST, "Invalid request")
}

fn error(id: &Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}
