//! Digests that the specifications publish. They are typed in here, never generated, so that
//! `--write` cannot bless a wrong one.

use anyhow::{Result, ensure};

use super::Construction;

/// File, case and digest.
const PUBLISHED: &[(&str, &str, &str)] = &[
    ("astp/anchor", "TL-001", "31ed0b8b98715bbef656a67914fb7110518ed3beaf69384e149aa189e5edf04f"),
    ("astp/keys", "KH-001", "9c89f70dbe51caa4f5f89baf476cb4dfdaf10927577c6ac9154ebe952a33fc88"),
    ("astp/content", "CC-001", "9fbce78d71635571ef48ac04c99f1f340ac5141749f62bde5a77b425192d0baf"),
    ("astp/content", "CC-002", "f94cc9f2c956d78e7a1c9c17ac6ae74580da6a8cb8256d923f012afa8b0e501a"),
    (
        "astp/content",
        "CM-007 plain",
        "4ae9d00037107b8d1ed647f47bf2e4c97311929b4c5d6dd2a57b678fffb5c772",
    ),
    ("astp/entry", "entry 1", "b08d864e0d6d41321cecbd90483ee1396ece80368f72ca496f772dfd04f85663"),
    ("astp/entry", "entry 2", "a4dabb6716c72fc11c6e2a3cc2569c67c807c7b4c2aa882fb0dfb7ac4ef3f885"),
    ("astp/entry", "entry 3", "4f45678a1893131e24d4afddd1350fbfcc7ce3f7cb5fe4ec893c76e58ff92704"),
    ("astp/entry", "entry 4", "e88d185230ffbe206d333f59f4156fb7337b5ced90083e9b704727c73dea0397"),
    ("astp/entry", "entry 5", "956432ad9964673fced63541a9e1e6c3bf864ac5452a3d9f393bf60c6b8a5572"),
    ("astp/entry", "entry 6", "0dbaaff8a22a5d772c49350bb94fc6fa825a635660fb128c2420bdff070d4cc3"),
    ("astp/entry", "entry 7", "eb174452baa2d2eb6ba47329dec7af36150cc07c669cd3fc92c5cb696102a643"),
    (
        "astp/manifest",
        "7 entries, declared_only",
        "94e7681209cb0315427622aee9b22abf832e5e35ba653cf7e692faa413e75df7",
    ),
    (
        "astp/manifest",
        "7 entries, all_external",
        "68c1bc568cd1b4967dc8214a450dbb2e8a185841cddd76c5472451dfa70dcf92",
    ),
    (
        "astp/manifest",
        "0 entries, none",
        "66be9e2d4febffe1afb2afb2e388aec945777f4f8b1ef58c1a5a234ea9eedb5d",
    ),
    (
        "astp/manifest",
        "0 entries, declared_only",
        "0bcf1339549cd0673d1776d198b856dba92987798b0ba9c9838ee1a936076e7d",
    ),
    (
        "astp/tree",
        "published spine",
        "4420e38a22409317822ac14e3d5bc8069e6556c0fc08928290f76d23396daa01",
    ),
    (
        "astp/hash-set",
        "published signals",
        "70dbc8e8f2e87b63e49187979b14ad56ba11219b42be132015c23dcad36acb43",
    ),
    (
        "astp/hash-set",
        "no exclusions",
        "ddea405cc1729ebf63d93b16d723873ad02f9f64af3cc159bf86e5f999b02ce1",
    ),
    (
        "astp/episode-root",
        "CM-010",
        "f0511b4d1be172554b9f87ec64d400d24a1409f1742ad72f628bf5ab7b7d33f0",
    ),
    (
        "astp/episode-root",
        "ER3-001",
        "22675041b1af6243fe8c72f318ca853a6e775073355c718116c9ac0d19fe0e88",
    ),
    (
        "astp/episode-root",
        "CM-001",
        "490fb1f566a5ef75640f54d6d5550bd7706073809902d18348a870f188fd6882",
    ),
    (
        "astp/link-signal",
        "published similarity",
        "9209b44b88cca5da9b8575a89e0d4c5a63c641135e93032adf865f69dd6eb78e",
    ),
    (
        "astp/link-signal",
        "published overlap",
        "147b6bbd193ebe6b1eaa442d4b01d15a1d219b9df8b00f5bc4086b60a79f76cc",
    ),
    (
        "astp/link",
        "published link",
        "97967277af70d5328154ed159ccdb0ab458c62c0c945b92e5769e44189fbc4d9",
    ),
    (
        "astp/tombstone",
        "CM-006",
        "05dac249ff0fcbd8f9022f3e57e173821541b20f0b2af54d1f65d168276ef384",
    ),
];

pub(super) fn check(constructions: &[Construction]) -> Result<()> {
    for (file, name, published) in PUBLISHED {
        let mut cases = constructions
            .iter()
            .filter(|construction| construction.file == *file)
            .flat_map(|construction| &construction.cases);
        let generated = cases.find(|case| case.name == *name).and_then(|case| case.digest);
        ensure!(
            generated == Some(published.parse()?),
            "{file}, {name}: generated {generated:?}, but the published digest is {published}"
        );
    }
    Ok(())
}
