use serde_json::json;

use crate::{Site, assert_answers_batch, batch, request};

#[test]
fn stray_arguments_are_a_result_that_the_model_can_read() {
    let reply = Site::new().ask(
        "public",
        "tools/call",
        json!({"name": "get_context", "arguments": {"a": 1}}),
    );
    assert_eq!(reply["result"]["isError"], true, "{reply}");
    assert!(!reply.to_string().contains("Acme"));
}

#[test]
fn a_cursor_that_was_never_given_out_is_invalid() {
    let site = Site::new();
    for cursor in [json!("next"), json!(""), json!(7)] {
        assert_eq!(
            site.ask("public", "tools/list", json!({"cursor": cursor}))["error"]["code"],
            -32602,
            "{cursor}"
        );
    }
    assert!(
        site.ask("public", "tools/list", json!({"cursor": null}))["result"]["tools"].is_array()
    );
}

#[test]
fn every_bad_line_is_answered_and_the_next_is_served() {
    let good = request("tools/list", json!({})).to_string();
    let long = format!("\"{}\"", "x".repeat(17 << 20));
    let lines: [&[u8]; _] = [
        b"{oops",
        b"",
        b"\"\xff\"",
        good.as_bytes(),
        long.as_bytes(),
        b"{\"id\":3}",
        good.as_bytes(),
        b"{\"cut",
    ];
    let replies = Site::new().replies("public", lines.join(&b"\r\n"[..]));
    let outcomes =
        Vec::from_iter(replies.iter().map(|reply| json!([reply["id"], reply["error"]["code"]])));
    let (bad, served) = (json!([null, -32700]), json!([1, null]));
    assert_eq!(json!(outcomes), json!([bad, bad, served, bad, [3, -32600], served, bad]));
}

#[test]
fn a_batch_is_answered_in_the_version_that_has_them() {
    let (site, client) = (Site::new(), json!({"name": "test", "version": "1"}));
    let reply = |version: &str| {
        let params = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": client});
        let initialize =
            json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params});
        site.replies("public", format!("{initialize}\n{}\n", batch())).remove(1)
    };
    assert_answers_batch(&reply("2025-03-26"));
    assert_eq!(reply("2025-06-18")["error"]["code"], -32600);
}
