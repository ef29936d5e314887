//! Finding one episode among 100,000 by a label, against finding it by its content.

use benches::{Bench, Target::Faster, compare, process::content};
use ctxseal_store::*;

const EPISODES: usize = 100_000;

/// Each episode is a short exchange, with a session and a subject.
fn fill(batch: &Batch) -> Result<(), Error> {
    for n in 0..EPISODES {
        let episode = batch.begin("agent", None)?;
        let session = Label::new("session", &Uuid::from_u128(n as u128).to_string())?;
        let subject = Label::new("subject", &format!("customer-{n}@example.com"))?;
        batch.label(episode, &[session, subject], &[])?;
        let mut recorder = batch.recorder(episode)?;
        for turn in 2 * n..2 * n + 2 {
            let given = Provision::new(EntryType::External, "agent");
            recorder.provide(&Prepared::captured(given, content(turn))?)?;
            recorder.message(&NewMessage::new("agent", &content(2 * EPISODES + turn)))?;
        }
        batch.seal(episode, Posture::AllExternal)?;
    }
    Ok(())
}

pub(crate) fn run() -> anyhow::Result<()> {
    let mut bench = Bench::default();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    Store::open(&folder)?.batch(fill)?;
    let store = Store::open_existing(&folder)?;
    let wanted = EPISODES / 2;

    let mut selector = Selector::default();
    selector.labels.push(format!("subject=customer-{wanted}@example.com").parse()?);
    let by_label = || Vec::from_iter(store.select(&selector).map(|it| it.unwrap().episode_id));
    let by_content = || {
        let query = ctxseal_store::Query::new(&content(2 * wanted)[..20]);
        let found = store.search(&query, &Selector::default()).unwrap();
        Vec::from_iter(found.entries.iter().map(|found| found.place.episode_id))
    };
    assert!(by_label().len() == 1 && by_label() == by_content());
    compare(
        "One episode among 100,000, by label",
        bench.time("by label", by_label),
        "`find`",
        bench.time("by content", by_content),
        Faster(10.0),
    );
    Ok(())
}
