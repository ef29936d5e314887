//! The order of signals in seals of `ordering_version` 1 (§5.8.1). RP-007 is a rule of the reader,
//! so its test is in `ctxseal-verifier`.

use astp_core::{
    Digest,
    encoding::sha3,
    legacy::{SignalOrder, Spine},
    protocol::SpineRoot,
};

use crate::{
    fixture::{EPISODE, content, signals},
    reproducibility::assert_hex,
};

const SEALED: [&str; 2] = [
    "863ded60b9adce9cf3703b8892c5bf5263fa09153a81aa21778517789f9aa2c2",
    "1dda20e990cf757302e67f96173703a2a0f846feb2c6c0f34870a2e173aeed33",
];

struct Stored {
    version: usize,
    segments: Vec<(u64, Digest)>,
    signals: Vec<Digest>,
    sealed: SpineRoot,
}

impl Stored {
    fn published(version: usize) -> Self {
        let segments = (0..7).map(|index| (index, content(index))).collect();
        Self { version, segments, signals: signals(), sealed: SEALED[version].parse().unwrap() }
    }

    fn with_spine<T>(&self, read: impl FnOnce(Spine) -> T) -> T {
        let episode_id = (self.version == 1).then(|| EPISODE.to_string());
        read(Spine {
            episode_id: episode_id.as_deref(),
            segments: &self.segments,
            signals: &self.signals,
        })
    }

    fn resolve(&self, annotation: Option<&[Digest]>) -> SignalOrder {
        self.with_spine(|spine| spine.resolve(self.sealed, annotation).unwrap())
    }

    /// Whether the seal reproduces, and whether the annotation is admissible.
    fn outcome(&self, annotation: Option<&[Digest]>) -> (bool, Option<bool>) {
        let order = self.resolve(annotation);
        (order.root == self.sealed, order.annotation_is_admissible)
    }
}

fn sealed_order() -> [Digest; 5] {
    [100, 103, 101, 102, 104].map(content)
}

#[test]
fn rp_005_an_admissible_annotation_reproduces_the_seal_without_a_search() {
    for version in [0, 1] {
        assert_eq!(Stored::published(version).outcome(Some(&sealed_order())), (true, Some(true)));
    }
    // No search would find the order of so many.
    let mut many = Stored { signals: (100..130).map(content).collect(), ..Stored::published(1) };
    many.sealed = many.with_spine(|spine| spine.root().unwrap());
    let annotation = many.signals.clone();
    many.signals.reverse();
    assert_eq!(many.outcome(Some(&annotation)), (true, Some(true)));
    assert!(many.resolve(None).gave_up);
}

#[test]
fn rp_006_an_annotation_is_checked_never_trusted() {
    let mut stored = Stored::published(1);
    let (wrong, mut foreign) = ([100, 101, 103, 102, 104].map(content), sealed_order());
    foreign[4] = sha3("x");
    assert_eq!(stored.outcome(Some(&wrong)), (true, Some(false)));
    assert_eq!(stored.outcome(Some(&foreign)), (true, Some(false)));
    stored.segments[0].1 = sha3("t");
    assert_eq!(stored.outcome(Some(&sealed_order())), (false, Some(false)));
}

#[test]
fn rp_008_absence_of_an_annotation_carries_no_adverse_inference() {
    let stored = Stored::published(1);
    assert_eq!(stored.outcome(None), (true, None));
    let order = Stored { sealed: sha3("x").into(), ..stored }.resolve(None);
    assert_hex(order.root, "2ff4e255c1e7470aa8a30a8b1fbde6cecb690e1d4ffaefb31a0ae26b6fce44ba");
    assert!(!order.gave_up);
}
