//! A store of each released schema version opens whole. These fixtures never change.

use std::{fs, path::Path};

use ctxseal_store::*;

#[test]
fn a_store_of_schema_version_1_opens_whole() -> Result<(), Box<dyn std::error::Error>> {
    let (folder, fixtures) =
        (tempfile::tempdir()?, Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures"));
    fs::copy(fixtures.join("schema-1.db"), folder.path().join("ctxseal.db"))?;
    let mut store = Store::open_existing(&folder)?;
    let report = store.check()?;
    assert_eq!(report.failures, []);
    assert_eq!(
        [
            report.episodes,
            report.sealed,
            report.entries,
            report.contents_rehashed,
            report.links,
            report.memberships,
            report.declarations
        ],
        [2, 1, 5, 3, 2, 2, 2]
    );

    let [sealed, open] = &store.episodes()?[..] else { panic!("two episodes") };
    let exported =
        encoding::json::from_str(&fs::read_to_string(fixtures.join("schema-1-export.json"))?)?;
    assert_eq!(store.export(sealed.episode_id, Profile::Full)?, exported);
    assert_eq!(store.find("My kettle")?.len(), 1);
    store.seal(open.episode_id, Posture::None)?;
    assert_eq!(store.check()?.failures, []);
    Ok(())
}
