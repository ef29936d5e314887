//! Who may call, how much, and where to.

use std::io::Write;

use ctxseal_proxy::{Config, Upstream};
use flate2::{Compression, write::GzEncoder};

use crate::{
    rig::Rig,
    samples::{CHAT, event},
};

#[test]
fn a_web_page_cannot_use_it() {
    let rig = Rig::new();
    for header in [
        "origin: https://page.example\n",
        "origin: http://localhost\n",
        "sec-fetch-site: cross-site\n",
    ] {
        assert_eq!(rig.post(CHAT.path, header, CHAT.request).head().status(), 403, "{header}");
    }
    let mut rebound = rig.connect();
    rebound.write_message("GET /proxy/mock/v1/models HTTP/1.1", "host: page.example\n", "");
    assert_eq!(rebound.head().status(), 403);
    rig.assert_upstream_was_not_called();
    // Node's `fetch` sends this one.
    rig.complete(rig.post(CHAT.path, "sec-fetch-mode: cors\n", CHAT.request), CHAT.response);
}

#[test]
fn off_loopback_it_needs_a_token_in_its_own_header() {
    let everywhere = [0, 0, 0, 0].into();
    let rig = Rig::with(|config| config.address = everywhere);
    assert_eq!(rig.post(CHAT.path, "", CHAT.request).head().status(), 401);

    let rig = Rig::with(|config| config.tokens.add_lines("right\nreader ann read").unwrap());
    for (header, status) in [
        ("", 401),
        ("ctxseal-token: wrong\n", 401),
        ("authorization: Bearer right\n", 401),
        ("ctxseal-token: reader\n", 403),
    ] {
        assert_eq!(rig.post(CHAT.path, header, CHAT.request).head().status(), status, "{header}");
    }
    rig.assert_upstream_was_not_called();
    rig.complete(rig.post(CHAT.path, "ctxseal-token: right\n", CHAT.request), CHAT.response);
}

#[test]
fn a_request_never_chooses_where_it_goes() {
    let rig = Rig::new();
    for (path, status) in [
        ("/proxy/other/v1/models", 404),
        ("/proxy/mock@localhost/v1/models", 404),
        ("/session/s/v1/models", 404),
        ("/proxy/mock/../admin", 400),
        ("/proxy/mock/v1/%2e%2E%2fadmin", 400),
    ] {
        assert_eq!(rig.send(&format!("GET {path}"), "", "").head().status(), status, "{path}");
    }
    rig.assert_upstream_was_not_called();
    let _client = rig.send("GET /proxy/mock//localhost/x", "", "");
    assert_eq!(rig.accept().head().first_line(), "GET //localhost/x HTTP/1.1");
}

#[test]
fn upstreams_are_read_as_users_type_them() {
    let built_in = Config::default().upstreams;
    assert_eq!(
        built_in.iter().map(|upstream| (upstream.name(), upstream.url())).collect::<Vec<_>>(),
        [
            ("openai", "https://api.openai.com"),
            ("anthropic", "https://api.anthropic.com"),
            ("gemini", "https://generativelanguage.googleapis.com")
        ]
    );
    for text in [
        "http://localhost",
        "a/b=http://localhost",
        "a=localhost:8000",
        "a=ftp://localhost",
        "a=http://localhost:port",
        "a=http://user:secret@localhost",
        "a=http://localhost/?key=secret",
    ] {
        assert!(!text.parse::<Upstream>().unwrap_err().to_string().contains("secret"), "{text}");
    }
    for (base, path, target) in [
        ("/v1/", "/v1/models", "/v1/models"),
        ("/v1", "/models", "/v1/models"),
        ("/api", "/v1/models", "/api/v1/models"),
    ] {
        let rig = Rig::with(|config| {
            config
                .upstreams
                .push(format!(" Mock = {}{base}", config.upstreams[0].url()).parse().unwrap());
        });
        let _client = rig.send(&format!("GET /proxy/mock{path}"), "", "");
        assert_eq!(rig.accept().head().first_line(), format!("GET {target} HTTP/1.1"));
    }
}

#[test]
fn a_websocket_gets_426() {
    let rig = Rig::new();
    let mut client =
        rig.send("GET /proxy/mock/v1/responses", "connection: Upgrade\nupgrade: WebSocket\n", "");
    assert_eq!(client.head().status(), 426);
    assert_eq!(rig.warnings(), "");
}

#[test]
fn a_long_body_is_refused_before_it_is_read_and_so_is_one_that_grows() {
    let rig = Rig::with(|config| config.max_body_bytes = 1000);
    let mut client = rig.connect();
    client.write(
        "POST /proxy/mock/v1/messages HTTP/1.1\r\nhost: localhost\r\ncontent-length: 1001\r\n\r\n",
    );
    assert_eq!(client.head().status(), 413);
    let mut packed = GzEncoder::new(Vec::new(), Compression::best());
    packed.write_all(&[b' '; 100_000]).unwrap();
    assert_eq!(
        rig.post(CHAT.path, "content-encoding: gzip\n", packed.finish().unwrap()).head().status(),
        413
    );
    rig.assert_upstream_was_not_called();
}

#[test]
fn one_call_too_many_is_refused_until_another_ends() {
    let few_calls = Rig::with(|config| config.max_open_calls = 8);
    let few_bytes = Rig::with(|config| config.max_body_bytes = 1000);
    let request = format!("{:1000}", CHAT.request);
    for rig in [few_calls, few_bytes] {
        let open: Vec<_> = (0..8).map(|_| rig.begin(CHAT.path, "", &request)).collect();
        assert_eq!(rig.post(CHAT.path, "", &request).head().status(), 503);
        assert!(rig.metrics().contains("proxy_open_calls 8"));
        drop(open);
        rig.wait_for_calls_to_end();
        rig.complete(rig.post(CHAT.path, "", &request), CHAT.response);
    }
}

#[test]
fn no_key_is_kept_even_if_the_provider_quotes_it() {
    const KEY: &str = "made-up-key-of-the-tests";
    let rig = Rig::new();
    let names = [
        "authorization",
        "x-api-key",
        "api-key",
        "x-goog-api-key",
        "cookie",
        "x-novel",
        "ctxseal-token",
    ];
    let headers = names.map(|name| format!("{name}: {KEY}\n")).concat();
    let error = format!(r#"{{"error":{{"message":"Incorrect key: {KEY}"}}}}"#);
    for path in [CHAT.path, "/v1/completions"].map(|path| format!("{path}?key={KEY}")) {
        rig.complete(rig.post(&path, &headers, CHAT.request), CHAT.response);
        rig.complete(rig.post(&path, &headers, CHAT.request), &error);
        rig.complete(rig.post(&path, "", CHAT.request), &format!("<p>No such key: {KEY}</p>"));
        let (mut client, mut upstream) = rig.begin(&path, &headers, CHAT.request);
        upstream.write_message("HTTP/1.1 401 No", "connection: close\n", &error);
        assert_eq!(client.message().1, error.as_bytes());
        let (mut client, upstream) = rig.begin(&path, &headers, CHAT.request);
        drop(upstream);
        assert!(!String::from_utf8(client.message().1).unwrap().contains(KEY));
    }
    let (mut client, mut upstream) = rig.begin(CHAT.path, &headers, CHAT.stream_request());
    upstream.answer(event(&error));
    client.message();
    let (_, refusal) = rig.send(&format!("POST /proxy/{KEY}/?key={KEY}"), &headers, "").message();
    assert!(!String::from_utf8(refusal).unwrap().contains(KEY));
    assert!(!rig.all_that_is_kept().contains(KEY));
}

#[test]
fn a_key_that_a_body_quotes_is_not_kept() {
    const KEY: &str = "made/up+key-1";
    let rig = Rig::new();
    let escaped = KEY.replace('/', "\\/");
    let image = format!(r#"{{"type":"image_url","image_url":"https://files.example/?k={KEY}"}}"#);
    let read = format!(
        r#"{{"user":"{KEY}","messages":[{{"role":"user","content":["It is {escaped}.",{image}]}},
        {{"role":"assistant","tool_calls":[{{"function":{{"arguments":"{{\"a\":\"{KEY}\"}}"}}}}]}}]}}"#
    );
    let reply = format!(r#"{{"choices":[{{"message":{{"content":"Yours is {escaped}."}}}}]}}"#);
    for (query, header) in [
        ("", format!("authorization: Bearer {KEY}\n")),
        ("", format!("helicone-auth: Bearer {KEY}\n")),
        ("?api_key=made%2Fup%2Bkey-1", String::new()),
    ] {
        for body in [&read, &read[..read.len() - 1], &format!(r#"{{"prompt":"{escaped}"}}"#)] {
            rig.complete(rig.post(&format!("{}{query}", CHAT.path), &header, body), &reply);
        }
    }
    assert!(!rig.all_that_is_kept().contains("up+key-1"));
    assert!(rig.has_turn("It is [key withheld].") && rig.has_turn("Yours is [key withheld]."));
    assert!(rig.warnings().contains("quotes its API key"));
}
