//! The MCP server under load on loopback: 64 connections, each alternating between two audiences.

use std::{thread, time::Instant};

use anyhow::{Context, Result, ensure};
use benches::{Bench, Target, compare_memory, listening::Server, process::Lab, row};
use ed25519_dalek::{Signer, SigningKey};

const CONNECTIONS: usize = 64;
const CALLS_A_ROUND: usize = 500;
const TOKEN: &str = "token-of-the-load-run";
const CALL: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_context","_meta":{
    "io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}"#;

fn one_connection(url: &str, first: usize) -> Result<()> {
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    for is_admin in (first..first + CALLS_A_ROUND).map(|call| call % 2 == 1) {
        let mut post = agent
            .post(url)
            .content_type("application/json")
            .header("Accept", "application/json, text/event-stream");
        post = post
            .header("MCP-Protocol-Version", "2026-07-28")
            .header("Mcp-Method", "tools/call")
            .header("Mcp-Name", "get_context");
        if is_admin {
            post = post.header("Authorization", format!("Bearer {TOKEN}"));
        }
        let body = post.send(CALL)?.body_mut().read_to_string()?;
        ensure!(
            body.contains("signature") && body.contains("Example Lane") == is_admin,
            "a response crossed audiences"
        );
    }
    Ok(())
}

/// One round's requests a second, and the server's peak memory so far in MiB.
fn round(server: &Server) -> Result<(f64, f64)> {
    let url = &server.url;
    let start = Instant::now();
    thread::scope(|scope| {
        let clients =
            Vec::from_iter((0..CONNECTIONS).map(|n| scope.spawn(move || one_connection(url, n))));
        clients
            .into_iter()
            .try_for_each(|client| client.join().ok().context("a client panicked")?)
    })?;
    let rate = (CONNECTIONS * CALLS_A_ROUND) as f64 / start.elapsed().as_secs_f64();
    Ok((rate, server.peak_mebibytes()?))
}

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    let mut serve = lab.command("attested serve --listen 127.0.0.1:0");
    serve.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/cli/samples/server.toml"));
    let server = Server::start(serve.env("CTXSEAL_ADMIN_TOKEN", TOKEN))?;
    let (rates, peaks): (Vec<_>, Vec<_>) =
        (0..10).map(|_| round(&server)).collect::<Result<_>>()?;
    drop(server);

    let key = SigningKey::from_bytes(&[7; 32]);
    let signing = Bench::default().time("ed25519", || key.sign(&[0; 160]));
    if let (Some(rate), Some(signing)) = (benches::median(rates), signing.map(f64::recip)) {
        let against = format!("Ed25519 signing on one thread: {signing:.0}/s");
        row(
            "MCP server, 64 connections, clients on the same cores",
            &format!("{rate:.0} requests/s"),
            &against,
            rate / signing,
            Target::None,
        );
    }
    compare_memory(
        "Its peak memory after 320,000 requests",
        peaks[9],
        "after 32,000",
        peaks[0],
        Target::Within(1.25),
    );
    Ok(())
}
