//! The server through the library's own interface, over both transports.

mod http;
mod sources;
mod stdio;

use std::{fs, path::PathBuf};

use ctxseal_mcp::{Config, Server};
use serde_json::{Value, json};
use tempfile::TempDir;

const CONFIG: &str = r#"
issuer = "https://context.example"
ephemeral_key = true
listen = "127.0.0.1:0"
source = [
    { name = "crm", file = "crm.json", pointer = "/account" },
    { name = "payroll", file = "payroll.json", pointer = "/layoffs" },
    { name = "flags", file = "flags.json" },
]

[audience.public]
anonymous = true
allow = ["/account"]
deny = ["/account/discount"]
tools = ["get_context", "list_sources"]

[audience.admin]
token_file = "admin.token"
allow = [""]
tools = ["get_context", "list_sources"]
"#;

/// A configured server, and the folder that it reads.
struct Site {
    folder: TempDir,
    server: Server,
}

impl Site {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        for (name, text) in [
            ("server.toml", CONFIG),
            ("admin.token", "token-of-the-admin\n"),
            ("crm.json", r#"{"name": "Acme", "discount": 15}"#),
            ("payroll.json", "[]"),
            ("flags.json", r#"{"beta": true}"#),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let server = Server::new(Config::read(folder.path().join("server.toml")).unwrap()).unwrap();
        Self { folder, server }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The replies to `input` over stdio.
    fn replies(&self, audience: &str, input: impl AsRef<[u8]>) -> Vec<Value> {
        let mut output = Vec::new();
        self.server.clone().serve_lines(Some(audience), input.as_ref(), &mut output).unwrap();
        serde_json::Deserializer::from_slice(&output).into_iter().map(Result::unwrap).collect()
    }

    fn ask(&self, audience: &str, method: &str, params: Value) -> Value {
        self.replies(audience, request(method, params).to_string()).remove(0)
    }

    /// The context that `tool` gives, or null.
    fn context(&self, audience: &str, tool: &str) -> Value {
        let reply = self.ask(audience, "tools/call", json!({"name": tool}));
        reply["result"]["structuredContent"]["context"].clone()
    }
}

/// A request of MCP 2026-07-28.
fn request(method: &str, mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

/// A batch of two requests, a notification and something that is no message.
fn batch() -> Value {
    json!([
        {"jsonrpc": "2.0", "id": "a", "method": "tools/call", "params": {"name": "get_context"}},
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        {"jsonrpc": "2.0", "id": "b", "method": "ping"},
        7,
    ])
}

fn assert_answers_batch(replies: &Value) {
    assert_eq!(
        replies[0]["result"]["structuredContent"]["context"],
        json!({"account": {"name": "Acme"}})
    );
    assert_eq!([&replies[0]["id"], &replies[1]["id"]], ["a", "b"]);
    assert_eq!((&replies[2]["error"]["code"], &replies[3]), (&json!(-32600), &Value::Null));
}
