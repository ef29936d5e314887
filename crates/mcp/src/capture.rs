//! Capturing a transcript, over plain HTTP: an SDK's client may answer from its cache.

use std::time::Duration;

use attested_context::{PublicKey, Value, suite::Transcript};
use encoding::{json, object};
use ureq::Agent;

use crate::{About, Error};

const PROTOCOL_VERSION: &str = "2026-07-28";

/// How to capture the seven documents from a running server. It holds tokens, and so has no `Debug`.
#[derive(Clone)]
pub struct Capture {
    /// The server's MCP endpoint.
    pub url: String,
    /// The admin audience's bearer token.
    pub admin_token: String,
    /// The public audience's, if it is not anonymous.
    pub public_token: Option<String>,
    /// The context tool; by default the first that public is shown.
    pub tool: Option<String>,
    /// Its arguments.
    pub arguments: Value,
    /// The admin-only tool; by default the first that only admin is shown.
    pub admin_tool: Option<String>,
    /// The issuer's key; by default the one that discovery publishes.
    pub key: Option<PublicKey>,
    /// The extension's id.
    pub extension_id: String,
}

impl Capture {
    /// Makes the six requests. A transcript that would hold a token is refused.
    pub fn run(&self) -> Result<Transcript, Error> {
        let agent = ctxseal_http::client(Duration::from_secs(30));
        let mut id = 0;
        let mut ask = |token, method, tool| {
            id += 1;
            self.exchange(&agent, token, id, method, tool)
        };
        let admin = Some(&*self.admin_token);
        let public = self.public_token.as_deref();

        let discover = ask(public, "server/discover", None)?;
        let public_list = ask(public, "tools/list", None)?;
        let admin_list = ask(admin, "tools/list", None)?;
        let public_tools = tool_names(&public_list);
        let tool = self.tool.as_deref().or(public_tools.first().copied());
        let tool = tool.ok_or("public is shown none; name one").about("the context tool")?;
        let admin_only =
            tool_names(&admin_list).into_iter().find(|name| !public_tools.contains(name));
        let Some(admin_tool) = self.admin_tool.as_deref().or(admin_only) else {
            return Err("admin is shown none that public is not; name one")
                .about("the admin-only tool");
        };
        let full = ask(admin, "tools/call", Some((tool, self.arguments.clone())))?;
        let denied = ask(public, "tools/call", Some((tool, self.arguments.clone())))?;
        let rejected = ask(public, "tools/call", Some((admin_tool, object! {})))?;
        let extensions = &discover["response"]["result"]["capabilities"]["extensions"];
        let key = match &self.key {
            Some(key) => key.clone(),
            None => PublicKey::from_extensions(extensions, &self.extension_id).about(format!(
                "the key in discovery, under the extension {}",
                self.extension_id
            ))?,
        };

        let documents = [discover, public_list, admin_list, full, denied, rejected, key.to_jwk()];
        let transcript = Transcript::new(documents, &self.extension_id);
        for (file, document) in transcript.files() {
            let text = document.to_string();
            if admin.iter().chain(&public).any(|token| !token.is_empty() && text.contains(token)) {
                let cause = "it would hold a bearer token, so nothing is written; is the token an ordinary word?";
                return Err(cause).about(file);
            }
        }
        Ok(transcript)
    }

    fn exchange(
        &self,
        agent: &Agent,
        token: Option<&str>,
        id: u64,
        method: &str,
        call: Option<(&str, Value)>,
    ) -> Result<Value, Error> {
        let client = object! { "name" => "ctxseal", "version" => env!("CARGO_PKG_VERSION") };
        let extensions = object! { &self.extension_id => object! {} };
        let meta = object! {
            "io.modelcontextprotocol/protocolVersion" => PROTOCOL_VERSION,
            "io.modelcontextprotocol/clientInfo" => client,
            "io.modelcontextprotocol/clientCapabilities" => object! { "extensions" => extensions },
        };
        let mut post = agent
            .post(&self.url)
            .content_type("application/json")
            .header("Accept", "application/json, text/event-stream");
        post = post.header("MCP-Protocol-Version", PROTOCOL_VERSION).header("Mcp-Method", method);
        if let Some(token) = token {
            post = post.header("Authorization", format!("Bearer {token}"));
        }
        let params = match call {
            Some((name, arguments)) => {
                post = post.header("Mcp-Name", name);
                object! { "_meta" => meta, "name" => name, "arguments" => arguments }
            }
            None => object! { "_meta" => meta },
        };
        let request =
            object! { "jsonrpc" => "2.0", "id" => id, "method" => method, "params" => params };
        let mut answer = post.send(request.to_string()).about(method)?;
        let body =
            answer.body_mut().with_config().limit(256 << 20).read_to_string().about(method)?;
        let messages = match answer.body().mime_type() {
            Some("text/event-stream") => event_data(&body),
            _ => vec![body],
        };
        let response = messages
            .iter()
            .filter_map(|text| json::parse(text).ok())
            .find(|message| message["id"] == id.into() && message.get("method").is_none());
        let audience = if token == Some(&self.admin_token) { "admin" } else { "public" };
        let response =
            response.ok_or(format!("HTTP {} with no JSON-RPC response", answer.status()));
        let response = response.about(format_args!("{method} as {audience}"))?;
        Ok(object! { "request" => request, "response" => response })
    }
}

fn tool_names(list: &Value) -> Vec<&str> {
    let tools = list["response"]["result"]["tools"].as_array().into_iter().flatten();
    tools.filter_map(|tool| tool["name"].as_str()).collect()
}

/// The data of each server-sent event.
fn event_data(stream: &str) -> Vec<String> {
    let lines: Vec<_> = stream.lines().collect();
    lines
        .split(|line| line.is_empty())
        .map(|event| event.iter().filter_map(|line| line.strip_prefix("data:")).collect())
        .collect()
}
