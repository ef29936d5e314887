//! Attested Context: keys, signing, the server and the suite.

use std::{collections::VecDeque, io::Read, net::TcpStream, time::Duration};

use attested_context::{SigningKey, key};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;

use crate::{
    sandbox::Sandbox,
    server::{Server, TOKEN, agent},
};

#[test]
fn our_server_is_captured_and_gets_12_of_12() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.capture(&sandbox);
    assert!(!server.stop().contains(TOKEN));
    let report = sandbox.ok("attested check --transcripts transcript");
    assert!(report.contains("12/12") && report.contains(env!("CARGO_PKG_VERSION")), "{report}");
    assert_eq!(
        sandbox.json(
            "verify transcript/call-denied.json --key transcript/issuer-key.json --max-age 1h"
        )["trusted"],
        true
    );

    let rejected = sandbox.read("transcript/call-admin-rejected.json");
    for leak in ["Not for 14 Example Lane", "See /account/billing_address"] {
        sandbox
            .write("transcript/call-admin-rejected.json", rejected.replace("Unknown tool", leak));
        assert!(
            sandbox
                .exits(1, "attested check --transcripts transcript")
                .0
                .contains("carries context")
        );
    }
    let full = sandbox.read("transcript/call-full.json");
    sandbox.write("transcript/call-full.json", full.replace(": 15", ": 16"));
    assert!(
        sandbox
            .exits(1, "attested check --transcripts transcript")
            .0
            .contains("call-full.json: `bundle_hash` does not recompute")
    );
    sandbox.write("transcript/call-full.json", full.replace(": 15", ": 1.5"));
    assert!(
        sandbox.exits(2, "attested check --transcripts transcript").0.contains("CANNOT EVALUATE")
    );
    sandbox.exits(2, "verify transcript/call-full.json");
    assert_eq!(sandbox.json("attested check --self-test")["ok"], true);
}

#[test]
fn the_server_guards_its_door() {
    let (sandbox, agent) = (Sandbox::new(), agent());
    sandbox.write("server.toml", format!("max_body_bytes = 400\n{}", sandbox.read("server.toml")));
    let server = Server::start(&sandbox);
    let call = |tool: &str, headers: &[_]| server.call(&agent, tool, headers);
    assert_eq!(call("get_context", &[("Authorization", "Bearer wrong")]).0, 401);
    assert_eq!(call("get_context", &[("Origin", "https://elsewhere.example")]).0, 403);
    assert_eq!(call("list_sources", &[]), call("no_such_tool", &[]));
    assert_eq!(call(&"x".repeat(400), &[]).0, 413);

    sandbox.write("account.json", r#"{"name": "Renamed", "plan": {"discount_percent": 1}}"#);
    assert!(call("get_context", &[]).1.contains("Renamed"));
    sandbox.write("account.json", r#"{"name": "Renamed", "plan": {"discount": 1}}"#);
    let (_, body) = call("get_context", &[]);
    assert!(body.contains("unavailable") && !body.contains("discount"), "{body}");
    assert!(server.stop().contains("/account/plan/discount_percent"));
}

#[test]
fn the_server_sheds_1030_silent_connections_and_still_answers() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let address = server.url.replace("http://", "").replace("/mcp", "");
    let mut silent = VecDeque::new();
    for _ in 0..1030 {
        silent.push_back(TcpStream::connect(&address).unwrap());
        if silent.len() > 512 {
            let mut oldest = silent.pop_front().unwrap();
            oldest.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
            assert_eq!(oldest.read(&mut [0]).unwrap(), 0);
        }
    }
    assert_eq!(server.call(&agent(), "get_context", &[]).0, 200);
}

#[test]
fn no_response_crosses_audiences_over_64_connections() {
    let sandbox = Sandbox::new();
    let (server, bearer) = (Server::start(&sandbox), format!("Bearer {TOKEN}"));
    let (server, headers) = (&server, &[("Authorization", &*bearer)]);
    std::thread::scope(|scope| {
        for connection in 0..64 {
            scope.spawn(move || {
                let agent = agent();
                for is_admin in (connection..connection + 6).map(|request| request % 2) {
                    let (_, body) = server.call(&agent, "get_context", &headers[..is_admin]);
                    assert!(
                        body.contains("Kettles")
                            && body.contains("Example Lane") == (is_admin == 1),
                        "{body}"
                    );
                }
            });
        }
    });
}

#[test]
fn nothing_withheld_is_in_the_bytes_that_public_receives() {
    for mut rng in (0..12).map(StdRng::seed_from_u64) {
        let (mut source, mut allow, mut deny, mut visible) = (json!({}), vec![], vec![], vec![]);
        for outer in 0..rng.random_range(1..5) {
            let whole = rng.random_bool(0.5);
            allow.extend(whole.then(|| format!("/account/o~1{outer}")));
            for inner in 0..rng.random_range(1..4) {
                let (marker, named) = (format!("<{outer}.{inner}>"), rng.random_bool(0.5));
                source[format!("o/{outer}")][format!("key{marker}")] = json!([{"value": marker}]);
                (if whole { &mut deny } else { &mut allow })
                    .extend(named.then(|| format!("/account/o~1{outer}/key{marker}")));
                visible.push((marker, whole != named));
            }
        }
        let sandbox = Sandbox::new();
        sandbox.write("account.json", source.to_string());
        let config = sandbox
            .read("server.toml")
            .replace(r#"["/account/name", "/account/plan"]"#, &json!(allow).to_string());
        sandbox.write(
            "server.toml",
            config.replace(r#"["/account/plan/discount_percent"]"#, &json!(deny).to_string()),
        );
        Server::start(&sandbox).capture(&sandbox);
        let received = ["discover", "tools-list-public", "call-denied", "call-admin-rejected"]
            .map(|name| sandbox.read(&format!("transcript/{name}.json")));
        for (marker, visible) in visible {
            assert_eq!(received.concat().contains(&marker), visible, "{marker}");
        }
    }
}

#[test]
fn a_configuration_fault_is_reported_by_name() {
    let sandbox = Sandbox::new();
    let (config, serve) =
        (sandbox.read("server.toml"), "attested serve server.toml --listen 127.0.0.1:0");
    sandbox.write("float.json", r#"{"rate": 1.5}"#);
    let test_key =
        SigningKey::from_bytes(&arp::Content::text(key::TEST_KEY_SEED).hash().unwrap().0);
    sandbox.write("test.pem", &*key::private_to_pem(&test_key));
    for (from, to, status, message) in [
        (
            "account.json",
            "float.json",
            2,
            "source crm (float.json): at /account/rate: outside the L0 subset",
        ),
        (
            "/account/name",
            "/account/nmae",
            2,
            "audience public: the pointer \"/account/nmae\" matches nothing",
        ),
        ("deny =", "denny =", 2, "line 13: unknown field `denny`"),
        ("CTXSEAL_ADMIN_TOKEN", "CTXSEAL_UNSET", 2, "audience admin: the variable"),
        ("ephemeral_key = true", "key = 'test.pem'", 1, "test key"),
    ] {
        sandbox.write("server.toml", config.replace(from, to));
        sandbox.refuses(status, serve, message);
    }
    sandbox.refuses(
        1,
        "attested sign account.json --source crm --issuer i --key test.pem",
        "test key",
    );
}

#[test]
fn a_signed_result_is_trusted_only_under_its_key() {
    let sandbox = Sandbox::new();
    sandbox.ok("keygen issuer.pem");
    sandbox.ok("keygen -o other.pem --jwk");
    sandbox.refuses(2, "keygen issuer.pem --public new.pub", "exists");
    sandbox.ok("attested sign account.json --source crm --issuer i --key issuer.pem \
         --deny /billing_address -o result.json");
    assert!(!sandbox.read("result.json").contains("billing_address"));
    assert_eq!(
        sandbox.json("verify result.json --key other.pem.pub --key issuer.pem.pub")["trusted"],
        true
    );
    assert_eq!(sandbox.json("verify result.json")["trusted"], false);
    assert_eq!(sandbox.failures("result.json --key other.pem.pub"), ["bad_signature"]);
    assert_eq!(
        sandbox.failures("result.json --key issuer.pem.pub --extension other"),
        ["unsigned"]
    );
    sandbox.refuses(2, "verify result.json --key issuer.pem", "a private one");
    sandbox.refuses(
        2,
        "attested sign account.json --source crm --issuer i --key issuer.pem -o ./issuer.pem",
        "is an input",
    );
    sandbox.write(
        "wrapped.json",
        format!(
            r#"{{"content": [], "structuredContent": {{}}, "result": {}}}"#,
            sandbox.read("result.json")
        ),
    );
    sandbox.exits(1, "verify wrapped.json --key issuer.pem.pub");
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&sandbox.path("issuer.pem").metadata().unwrap())
            & 0o777,
        0o600
    );
}
