//! Adding a link and resuming an episode, among 100,000 links against among 10,000.

use astp_links::{LinkType, NewLink};
use benches::{Bench, Target::Within, compare};
use ctxseal_store::{Error, Store, Uuid};

/// Each episode continues the one before, in runs of ten, and refers to nine more.
fn store_of(links: usize, folder: &tempfile::TempDir) -> Result<(Store, Vec<Uuid>), Error> {
    let mut store = Store::open(folder.path().join(links.to_string()))?;
    let episodes = store.batch(|batch| {
        let episodes: Vec<_> =
            (0..links / 10).map(|_| batch.begin("agent", None)).collect::<Result<_, _>>()?;
        for (index, source) in episodes.iter().enumerate() {
            for back in 1..=10 {
                let link_type = if back == 1 && index % 10 != 0 {
                    LinkType::ContinuesFrom
                } else {
                    LinkType::References
                };
                batch.add_link(
                    &NewLink::new(
                        *source,
                        link_type,
                        episodes[(index + episodes.len() - back) % episodes.len()],
                    ),
                    "agent",
                )?;
            }
        }
        Ok::<_, Error>(episodes)
    })?;
    Ok((store, episodes))
}

pub(crate) fn run() -> anyhow::Result<()> {
    // The system's scratch folder may be memory, where syncing is free.
    let mut bench = Bench::default();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let mut times = Vec::new();
    for links in [10_000, 100_000] {
        let (mut store, episodes) = store_of(links, &folder)?;
        let mut ends_of_runs = episodes.iter().skip(9).step_by(10).cycle();
        let resume = bench.time(&format!("resume among {links}"), || {
            assert_eq!(store.resume(*ends_of_runs.next().unwrap()).unwrap().len(), 9)
        });
        let mut pairs = episodes.array_windows().cycle();
        let add = bench.time(&format!("add among {links}"), || {
            let [source, target] = pairs.next().unwrap();
            store.add_link(&NewLink::new(*source, LinkType::References, *target), "agent").unwrap()
        });
        times.push((add, resume));
    }
    compare(
        "Adding a link, durably, among 100,000",
        times[1].0,
        "among 10,000",
        times[0].0,
        Within(2.0),
    );
    compare(
        "Resuming an episode among 100,000 links",
        times[1].1,
        "among 10,000",
        times[0].1,
        Within(2.0),
    );
    Ok(())
}
