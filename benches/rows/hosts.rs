//! `serve` on PostgreSQL: the statements that it sends, and its speed beside SQLite.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use benches::{
    Target::{self, Within},
    listening::Server,
    median,
    process::Lab,
    row, wanted,
};
use ctxseal_store::{Location, Store};
use scratch_postgres::{Database, Relay};

use crate::{
    postgres::Postgres,
    receiver::{self, require_replies},
    spans::{self, SPANS, SPANS_A_REQUEST, TURNS},
};

/// A place for a store.
struct Site {
    flags: String,
    location: Location,
}

impl Site {
    fn in_postgres(lab: &Lab, url: &str) -> Result<Self> {
        let keys = tempfile::tempdir_in(lab.path(""))?.keep();
        let flags = format!("--store {url} --keys {}", keys.display());
        Ok(Self { flags, location: Location::from(url).with_keys(keys) })
    }
}

/// The statements that one request takes. A server's own chores can only add to them.
fn statements(relay: &Relay, server: &Server, request: String) -> Result<f64> {
    relay.take_count();
    spans::send(&server.url, &[request])?;
    Ok(relay.take_count() as f64)
}

fn one_request(lab: &Lab, postgres: &Postgres) -> Result<()> {
    const WORK: &str = "Statements on PostgreSQL for one request of 125 calls";
    if !wanted(WORK) {
        return Ok(());
    }
    let database = postgres.database()?;
    let relay = Relay::to(&database, Duration::ZERO)?;
    let site = Site::in_postgres(lab, relay.url())?;
    let server = receiver::start(lab, &site.flags)?;
    for (call, which) in [(0, "new"), (1, "open")] {
        let cost = |group: usize| {
            let conversations = group * SPANS_A_REQUEST..(group + 1) * SPANS_A_REQUEST;
            statements(
                &relay,
                &server,
                spans::request(conversations.map(|number| spans::chat(number, call))),
            )
        };
        let count = median((0..9).map(cost).collect::<Result<_>>()?).context("no samples")?;
        row(
            &format!("{WORK}, in {which} conversations"),
            &count.to_string(),
            "the limit: 30",
            count / 30.0,
            Within(1.0),
        );
    }
    require_replies(site.location, 18 * SPANS_A_REQUEST)
}

fn two_hosts(lab: &Lab, postgres: &Postgres) -> Result<()> {
    const WORK: &str =
        "Statements for call 200 of a conversation that alternates between two hosts";
    if !wanted(WORK) {
        return Ok(());
    }
    let database = postgres.database()?;
    let relay = Relay::to(&database, Duration::ZERO)?;
    let site = Site::in_postgres(lab, relay.url())?;
    let hosts = [receiver::start(lab, &site.flags)?, receiver::start(lab, &site.flags)?];
    let cost = |call: usize| {
        statements(&relay, &hosts[call % 2], spans::request([spans::chat(0, call)].into_iter()))
    };
    let counts = (0..204).map(cost).collect::<Result<Vec<_>>>()?;
    require_replies(site.location, counts.len())?;
    let around = |call: usize| median(counts[call - 5..call + 4].into()).context("no samples");
    let early = around(10)?;
    let late = around(200)?;
    row(WORK, &late.to_string(), &format!("call 10: {early}"), late / early, Within(1.0));
    Ok(())
}

/// What it takes to record one round of conversations, and then to seal them.
struct Serving {
    seconds: f64,
    host_cpu: f64,
    database_cpu: f64,
}

fn serving(lab: &Lab, postgres: &Postgres, site: &Site, requests: &[String]) -> Result<Serving> {
    let server = receiver::start(lab, &site.flags)?;
    let database_before = postgres.cpu()?;
    let (recording, _) = spans::send(&server.url, requests)?;
    let recording_cpu = server.cpu()?;
    drop(server);

    let store = Store::open_existing(&site.location)?;
    let server = Server::start(
        &mut lab.command(&format!("{} serve --listen 127.0.0.1:0 --idle 1ms", site.flags)),
    )?;
    let start = Instant::now();
    while store.live_episode_count()? > 0 {
        ensure!(start.elapsed() < Duration::from_secs(600), "the conversations were not sealed");
        thread::sleep(Duration::from_millis(50));
    }
    let serving = Serving {
        seconds: recording + start.elapsed().as_secs_f64(),
        host_cpu: recording_cpu + server.cpu()?,
        database_cpu: postgres.cpu()? - database_before,
    };
    require_replies(&site.location, SPANS).map(|()| serving)
}

fn speed(lab: &Lab, postgres: &Postgres) -> Result<()> {
    const WORK: &str = "One `serve` on PostgreSQL, recording and sealing conversations of 7 turns";
    if !wanted(WORK) {
        return Ok(());
    }
    let requests = spans::round(0);
    let on_disk = Site { flags: "--store sqlite".into(), location: lab.path("sqlite").into() };
    let sqlite = serving(lab, postgres, &on_disk, &requests)?;
    let rate = |run: &Serving| TURNS as f64 / run.seconds;
    let each = |cpu: f64| cpu * 1e6 / TURNS as f64;
    let against = format!("on SQLite: {:.0}/s ({:.0} µs)", rate(&sqlite), each(sqlite.host_cpu));
    let measure = |work: &str, url: &str, target: Target| {
        let run = serving(lab, postgres, &Site::in_postgres(lab, url)?, &requests)?;
        let cpu = format!(
            "{:.0} µs CPU a turn, and {:.0} µs in the server",
            each(run.host_cpu),
            each(run.database_cpu)
        );
        row(
            work,
            &format!("{:.0} turns/s ({cpu})", rate(&run)),
            &against,
            run.seconds / sqlite.seconds,
            target,
        );
        anyhow::Ok(())
    };
    let near: Database = postgres.database()?;
    measure(WORK, &near.url(), Within(2.0))?;
    let far = postgres.database()?;
    let relay = Relay::to(&far, Duration::from_millis(1))?;
    measure(&format!("{WORK}, with 1 ms of delay"), relay.url(), Target::None)
}

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    let postgres = Postgres::start()?;
    one_request(&lab, &postgres)?;
    two_hosts(&lab, &postgres)?;
    speed(&lab, &postgres)
}
