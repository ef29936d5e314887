//! `run`, with a base URL that only a `.env` file has.

use std::{cell::RefCell, fs};

use ctxseal_proxy::{Run, Upstream};
use ctxseal_store::Location;

/// Its path climbs, so whatever happens it reaches no upstream.
const SCRIPT: &str = r#"exec 3<>"/dev/tcp/127.0.0.1/${CTXSEAL_PROXY##*:}"
printf 'GET /proxy/gemini/../x HTTP/1.0\r\nhost: localhost\r\n\r\n' >&3
cat <&3 >/dev/null"#;

/// The warnings of a run whose script is in a folder beneath this file.
fn warnings(name: &str, text: &str, upstreams: Vec<Upstream>) -> String {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("src/agent.sh");
    fs::create_dir(folder.path().join("src")).unwrap();
    fs::write(&script, SCRIPT).unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    let mut run = Run::new("bash", vec![script.into()]);
    run.upstreams = upstreams;
    let said = RefCell::new(String::new());
    let store = Location::from(folder.path().join("store"));
    run.record(&store, |warning| *said.borrow_mut() += warning).unwrap();
    said.take()
}

#[test]
fn a_call_that_may_be_meant_for_a_gateway_does_not_go_to_the_built_in_provider() {
    let gateway = "GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:9";
    let typed = "\u{feff}export GOOGLE_GEMINI_BASE_URL = \"http://127.0.0.1:9\" # ours\r\n";
    for (name, text) in [(".env", gateway), (".env.local", typed)] {
        assert!(warnings(name, text, Vec::new()).contains("--upstream gemini=URL"), "{text}");
    }
    let chosen = vec![Upstream::new("gemini", "http://127.0.0.1:9").unwrap()];
    for (name, text, upstreams) in [
        (".env", gateway, chosen),
        (".env.example", gateway, Vec::new()),
        (".env", "# GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:9", Vec::new()),
        (".env", "GOOGLE_GEMINI_BASE_URL=https://generativelanguage.googleapis.com/", Vec::new()),
        (".env", "OPENAI_BASE_URL=http://127.0.0.1:9", Vec::new()),
    ] {
        assert!(warnings(name, text, upstreams).contains("the path does not stay"), "{text}");
    }
}
