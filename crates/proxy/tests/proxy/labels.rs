//! Conversations, subjects and agents, from headers and paths.

use crate::{rig::Rig, samples::CHAT};

/// The labels of the episode that one call makes.
fn labels(prefix: &str, headers: &str) -> String {
    let rig = Rig::new();
    rig.complete(
        rig.send(&format!("POST {prefix}/proxy/mock{}", CHAT.path), headers, CHAT.request),
        CHAT.response,
    );
    let labels: Vec<_> =
        rig.episodes()[0].labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
    labels.join(" ")
}

#[test]
fn ours_come_before_the_gateways_and_those_before_the_clients() {
    for (prefix, headers, expected) in [
        ("", "X-Claude-Code-Session-Id: c\n", "session=c"),
        ("", "thread-id: t\nx-client-request-id: r\n", "session=t"),
        (
            "",
            "thread-id: t\nx-litellm-session-id: l\nx-litellm-end-user-id: u\n",
            "session=l subject=u",
        ),
        (
            "",
            "Helicone-Session-Id: h\nHelicone-User-Id: u\nCtxseal-Session:\n",
            "session=h subject=u",
        ),
        ("/session/caf%C3%A9%2F1", "Helicone-Session-Id: h\n", "session=café/1"),
        (
            "/session/p",
            "Ctxseal-Session: s\nCtxseal-Subject: Zoë\nCtxseal-Service: x\n",
            "service=x session=s subject=Zoë",
        ),
    ] {
        assert_eq!(labels(prefix, headers), expected);
    }
}

#[test]
fn a_subagent_is_another_agent_of_the_same_conversation() {
    for (parent, child) in [
        (
            "x-claude-code-session-id: s\n",
            "x-claude-code-session-id: s\nx-claude-code-agent-id: sub\n",
        ),
        ("thread-id: s\n", "thread-id: sub\nx-codex-parent-thread-id: s\n"),
        ("thread-id: s\n", "thread-id: sub\nx-codex-parent-thread-id: between\nsession-id: s\n"),
        ("ctxseal-session: s\n", "ctxseal-session: s\nctxseal-agent: sub\n"),
    ] {
        let rig = Rig::new();
        for headers in [parent, child] {
            rig.complete(rig.post(CHAT.path, headers, CHAT.request), CHAT.response);
        }
        assert_eq!(rig.episodes().len(), 1);
        let turns = rig.turns();
        assert_eq!(turns.last().unwrap().0.agent, "sub");
        assert_ne!(turns[0].0.agent, "sub");
    }
}

#[test]
fn two_subjects_are_refused() {
    let rig = Rig::new();
    let headers = "ctxseal-subject: ann\nctxseal-subject: bob\n";
    assert_eq!(rig.post(CHAT.path, headers, CHAT.request).head().status(), 400);
    rig.assert_upstream_was_not_called();
}
