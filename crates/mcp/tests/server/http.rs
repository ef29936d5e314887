use std::{sync::mpsc, thread};

use ctxseal_mcp::{
    Capture,
    attested_context::{DEFAULT_EXTENSION_ID, suite},
};
use serde_json::{Value, json};

use crate::{Site, assert_answers_batch, batch};

const PING: &str = r#"{"jsonrpc": "2.0", "id": 1, "method": "ping"}"#;

/// Serves until the test process ends, and returns the address and port.
fn start(site: &Site) -> String {
    let ((ready, url), server) = (mpsc::channel(), site.server.clone());
    thread::spawn(move || server.serve_http(|url| ready.send(url.to_owned()).unwrap()));
    url.recv().unwrap().replace("http://", "").replace("/mcp", "")
}

fn post(address: &str, headers: &[(&str, &str)], body: &str) -> (u16, Value) {
    let agent =
        ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let post = agent
        .post(format!("http://{address}/mcp"))
        .header("Accept", "application/json, text/event-stream");
    let post = headers.iter().fold(post, |post, (name, value)| post.header(*name, *value));
    let mut response = post.content_type("application/json").send(body).unwrap();
    let body = serde_json::from_reader(response.body_mut().as_reader());
    (response.status().as_u16(), body.unwrap_or_default())
}

#[test]
fn its_own_origin_is_served_and_a_foreign_one_is_not() {
    let site = Site::new();
    let address = start(&site);
    for origin in [
        format!("http://{address}"),
        format!("http://{}", address.replace("127.0.0.1", "localhost")),
    ] {
        assert_eq!(post(&address, &[("Origin", &origin)], PING).0, 200);
    }
    assert_eq!(post(&address, &[("Origin", "http://other.example")], PING).0, 403);
    assert_eq!(post(&address, &[("Host", "other.example")], PING).0, 403);
}

#[test]
fn a_batch_is_answered_in_the_version_that_has_them() {
    let site = Site::new();
    let (address, batch) = (start(&site), batch().to_string());
    assert_answers_batch(&post(&address, &[], &batch).1);
    assert_answers_batch(&post(&address, &[("MCP-Protocol-Version", "2025-03-26")], &batch).1);
    assert_eq!(
        post(&address, &[], r#"[{"jsonrpc": "2.0", "method": "notifications/initialized"}]"#).0,
        202
    );
    for (headers, body, code) in [
        (&[("MCP-Protocol-Version", "2025-06-18")][..], &*batch, -32600),
        (&[], "[]", -32600),
        (&[], "{", -32700),
    ] {
        let (status, reply) = post(&address, headers, body);
        assert_eq!((status, &reply["error"]["code"]), (400, &json!(code)));
    }
}

#[test]
fn a_capture_is_judged_by_the_suite() {
    let site = Site::new();
    let capture = Capture {
        url: format!("http://{}/mcp", start(&site)),
        admin_token: "token-of-the-admin".into(),
        public_token: None,
        tool: None,
        arguments: encoding::object! {},
        admin_tool: Some("list_sources".into()),
        key: None,
        extension_id: DEFAULT_EXTENSION_ID.into(),
    };
    let outcomes = suite::check(&capture.run().unwrap()).unwrap();
    // This site gives public both tools.
    let failed =
        Vec::from_iter(outcomes.iter().filter(|outcome| !outcome.ok).map(|outcome| outcome.id));
    assert_eq!(failed, ["admin-tool-hidden", "admin-call-rejected"]);
}
