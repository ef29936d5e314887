//! Our MCP server, started on loopback.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use serde_json::json;

use crate::sandbox::Sandbox;

pub(crate) const TOKEN: &str = "token-of-the-test-admin";

pub(crate) struct Server {
    child: Child,
    pub url: String,
}

impl Server {
    pub(crate) fn start(sandbox: &Sandbox) -> Self {
        let mut command = sandbox.command("attested serve server.toml --listen 127.0.0.1:0");
        let mut child =
            command.env("CTXSEAL_ADMIN_TOKEN", TOKEN).stderr(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self { url: line.strip_prefix("listening at ").expect(&line).into(), child }
    }

    pub(crate) fn capture(&self, sandbox: &Sandbox) {
        let captured = sandbox
            .command(format!("attested capture {} -o transcript", self.url))
            .env("CTXSEAL_ADMIN_TOKEN", TOKEN)
            .output()
            .unwrap();
        assert!(captured.status.success(), "{captured:?}");
    }

    /// Calls a tool, and returns the status and the body.
    pub(crate) fn call(
        &self,
        agent: &ureq::Agent,
        tool: &str,
        headers: &[(&str, &str)],
    ) -> (u16, String) {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let params = json!({"name": tool, "_meta": meta});
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let standard = [
            ("Accept", "application/json, text/event-stream"),
            ("MCP-Protocol-Version", "2026-07-28"),
            ("Mcp-Method", "tools/call"),
            ("Mcp-Name", tool),
        ];
        let post = standard
            .iter()
            .chain(headers)
            .fold(agent.post(&self.url), |post, (name, value)| post.header(*name, *value));
        let mut response = post.content_type("application/json").send(request.to_string()).unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }

    /// Asks it to stop, requires a clean exit, and returns what it logged.
    pub(crate) fn stop(mut self) -> String {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -TERM {}", self.child.id())])
                .status()
                .unwrap()
                .success()
        );
        assert!(self.child.wait().unwrap().success());
        std::io::read_to_string(self.child.stderr.take().unwrap()).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _already_stopped = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub(crate) fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent()
}
