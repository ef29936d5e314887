//! Who may do what.

use std::fs;

use ctxseal_store::Selector;
use ctxseal_ui::{Config, Error, Server};

use crate::fixture::Site;

/// Each route that needs a session, and whether it needs the role `erase`. They are taken from the source, so
/// that no new one goes untried.
fn routes() -> Vec<(&'static str, &'static str, bool)> {
    let erasing = [
        "POST /seal",
        "POST /erase",
        "GET /erase/*",
        "POST /erase/*",
        "POST /holds",
        "POST /release",
    ];
    let table =
        include_str!("../../src/routes.rs").lines().filter_map(|line| line.strip_prefix("    (\""));
    let routes = Vec::from_iter(table.map(|line| {
        let route = line.split('"').next().unwrap();
        let (method, path) = route.split_once(' ').unwrap();
        (method, path, erasing.contains(&route))
    }));
    assert_eq!(routes.iter().filter(|route| route.2).count(), erasing.len());
    routes
}

#[test]
fn every_route_needs_a_session_and_its_role() {
    let mut site = Site::new();
    let (episode, _) = site.conversation("c-1", "a private question");
    let form = format!("episode={episode}&name=case&sure=on&authority=a&request=r");
    for token in ["", "wrong", "bare", "w", "m", "r", "e"] {
        for (method, path, needs_erase) in routes() {
            let path = path.replace('*', &episode.to_string());
            let client = site.client(token);
            let answer =
                if method == "GET" { client.get(&path) } else { client.post(&path, &form) };
            let refusal = match token {
                "e" => None,
                "r" => needs_erase.then_some(403),
                _ => Some(401),
            };
            let status = Some(answer.status).filter(|status| matches!(status, 401 | 403 | 500..));
            assert_eq!(status, refusal, "{token}: {method} {path}");
            assert!(refusal.is_none() || !answer.body.contains("private"));
            assert_eq!(answer.header("cache-control"), "no-store");
            assert!(answer.header("content-security-policy").starts_with("default-src 'none'"));
        }
        assert_eq!(site.store.holds().unwrap(), []);
    }
}

#[test]
fn a_change_needs_a_post_from_our_origin_and_every_request_our_host() {
    let site = Site::new();
    let client = site.client("e");
    for (method, path, _) in routes().into_iter().chain([("POST", "/sign-in", false)]) {
        let named = [("host", "other.example"), ("origin", "http://other.example")];
        assert_eq!(client.send(method, path, &named, "").status, 403, "{path}");
        for origin in ["null", "http://other.example", "http://127.0.0.1:1"]
            .iter()
            .filter(|_| method == "POST")
        {
            assert_eq!(
                client.send(method, path, &[("origin", origin)], "token=e").status,
                403,
                "{path}"
            );
            assert_eq!(client.send(method, path, &[], "token=e").status, 403, "{path}");
        }
    }
    assert_eq!(client.get("/holds?name=case&since=2020-01-01").status, 200);
    assert_eq!(site.store.holds().unwrap(), []);
}

#[test]
fn a_session_follows_its_line_in_the_file_and_ends_at_signing_out() {
    let site = Site::new();
    let cookie = site.stranger().post("/sign-in", "token=e").header("set-cookie").to_owned();
    assert!(cookie.ends_with("; HttpOnly; SameSite=Strict"), "{cookie}");

    let [reader, eraser] = ["r", "e"].map(|token| site.client(token));
    fs::write(site.folder.path().join("tokens"), "e privacy read").unwrap();
    assert_eq!(reader.get("/").status, 401);
    assert_eq!(eraser.post("/erase", "").status, 403);
    assert_eq!(eraser.get("/").status, 200);
    eraser.submit("/sign-out", "");
    assert_eq!(eraser.get("/").status, 401);
}

#[test]
fn signing_in_takes_no_lasting_token_from_a_url_and_leads_to_no_other_site() {
    let site = Site::new();
    assert_eq!(site.stranger().get("/sign-in?token=e").header("set-cookie"), "");
    let next = |path: &str| site.stranger().submit("/sign-in", &format!("token=r&next={path}"));
    assert_eq!(next("/holds"), "/holds");
    for path in ["//other.example", "/%5Cother.example", "https://other.example", "/%09/other"] {
        assert_eq!(next(path), "/");
    }
}

#[test]
fn off_loopback_it_needs_tokens() {
    let mut config = Config::default();
    config.listen = "0.0.0.0:0".parse().unwrap();
    assert!(matches!(Server::start("unused", config), Err(Error::TokensRequired(_))));
}

#[test]
fn each_look_at_content_is_audited_under_the_readers_name() {
    let mut site = Site::new();
    let (episode, turns) = site.conversation("c-1", "a needle");
    let client = site.client("r");
    client.get("/");
    client.get(&format!("/conversations/{episode}"));
    client.get(&format!("/replies/{}", turns[2]));
    client.get(&client.submit("/search", "text=needle"));
    client.get(&format!("/files/{}", turns[1]));
    client.post("/excerpt", &format!("turn={}", turns[1]));
    let draft = client.submit("/hand-over", &format!("episode={episode}"));
    client.get(&draft);
    client.post(&draft, "");

    let accesses = site.store.accesses(&Selector::default(), None).unwrap();
    assert!(accesses.iter().all(|access| access.by == "support" && access.episode_id == episode));
    let actions = Vec::from_iter(accesses.iter().map(|access| access.action.as_str()));
    assert_eq!(
        actions,
        ["opened", "opened", "searched", "exported", "exported", "opened", "exported"]
    );
}
