//! Pages of the web interface among 100,000 conversations, against the same among 1,000.

use anyhow::{Context, Result, ensure};
use benches::{Bench, Target::Within, compare};
use ctxseal_store::{
    Intake, IntakeOptions, Store, Uuid,
    astp_context::{Call, Given, Part, Reply, Report, Role},
};
use ctxseal_ui::{Config, Server};

/// A call that opens conversation `number`.
fn call(number: usize) -> Report {
    let mut call = Call::new("agent");
    call.model = Some("model".into());
    call.labels.session = Some(format!("session-{number}").into());
    call.labels.subject = Some(format!("customer-{number}").into());
    call.setup.push(Given::text(Role::System, "You answer for an airline."));
    call.history
        .push(Part::Given(Given::text(Role::User, format!("Where is my bag, number {number}?"))));
    call.replies.push(Reply::text("It is on its way."));
    Report::Call(Box::new(call))
}

/// Records `count` conversations, and gives the one in the middle.
fn fill(store: &mut Store, count: usize) -> Result<Uuid> {
    let mut episodes = Vec::new();
    for first in (0..count).step_by(1000) {
        let calls = Vec::from_iter((first..first + 1000).map(call));
        let recorded = store
            .batch(|batch| batch.record_all(&mut Intake::new(IntakeOptions::default()), &calls))?;
        episodes.extend(recorded.iter().filter_map(|call| call.episode_id));
    }
    Ok(episodes[count / 2])
}

/// The seconds of the first list page, of one in the middle, and of a conversation.
fn time_pages(bench: &mut Bench, count: usize) -> Result<[Option<f64>; 3]> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let middle = fill(&mut Store::open(&folder)?, count)?;
    let mut config = Config::default();
    config.listen.set_port(0);
    let server = Server::start(&folder, config)?;
    let link = server.link();
    std::thread::spawn(|| server.run_until(std::future::pending()));

    let client = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let signed_in = client.get(&link).call()?;
    let cookie =
        signed_in.headers()["set-cookie"].to_str()?.split(';').next().context("no cookie")?;
    let (site, _) = link.split_once("/sign-in").context("no link")?;
    let fetch = |path: &str| {
        client
            .get(format!("{site}{path}"))
            .header("cookie", cookie)
            .call()?
            .body_mut()
            .read_to_string()
    };

    let paths = ["/".into(), format!("/?after={middle}"), format!("/conversations/{middle}")];
    for path in &paths {
        ensure!(fetch(path)?.contains("Where is my bag"), "{path} shows no conversation");
    }
    Ok(paths.map(|path| bench.time(&format!("{count} {path}"), || fetch(&path).unwrap())))
}

pub(crate) fn run() -> Result<()> {
    let mut bench = Bench::default();
    let small = time_pages(&mut bench, 1000)?;
    let large = time_pages(&mut bench, 100_000)?;
    for (index, page) in
        ["The first list page", "A list page in the middle", "A conversation"].iter().enumerate()
    {
        let work = format!("{page} of `ui`, among 100,000 conversations");
        compare(&work, large[index], "Among 1,000", small[index], Within(2.0));
    }
    Ok(())
}
