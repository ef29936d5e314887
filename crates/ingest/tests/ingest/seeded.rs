//! Many conversations at once, with their calls shuffled and retried.

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};

use crate::fixture::{Folder, call, send};

#[test]
fn every_turn_is_recorded_once_in_its_own_conversation() {
    for seed in 0..2 {
        let mut random = StdRng::seed_from_u64(seed);
        let (mut calls, mut expected) = (Vec::new(), Vec::new());
        for number in 0..30 {
            // Those with a session may trim; the others repeat the whole of a history of common words.
            let (has_session, mut words) = (number % 2 == 0, vec![format!("i-am-{number}")]);
            let window = if has_session { random.random_range(1..5) * 2 + 1 } else { usize::MAX };
            for round in 0..random.random_range(1..8) {
                let variety = if has_session { round } else { random.random_range(0..2) };
                words.extend((round > 0).then(|| format!("q{variety}")));
                let input = words[words.len().saturating_sub(window)..].join(" ");
                words.push(format!("A{variety}"));
                let next = call(calls.len() as u64 + 1, &format!("SYS {input} > A{variety}"));
                calls.push(if has_session { next.session(&number.to_string()) } else { next });
            }
            words.push("SYS".into());
            words.sort();
            expected.push(words);
        }
        calls.extend_from_within(..calls.len() / 2);
        calls.shuffle(&mut random);

        let folder = Folder::new();
        for run in calls.chunks(60) {
            send(&mut folder.live(), run);
        }
        let mut found: Vec<Vec<String>> =
            folder.episodes().iter().map(|own| own.split(' ').map(Into::into).collect()).collect();
        found.iter_mut().for_each(|words| words.sort());
        found.sort();
        expected.sort();
        assert_eq!(found, expected, "seed {seed}");
    }
}

#[test]
fn a_history_too_long_to_scan_is_matched_like_a_short_one() {
    let words = Vec::from_iter((0..400).flat_map(|round| [format!("q{round}"), "Ok".into()]));
    let calls = (0..400_usize).map(|round| {
        let input = words[(2 * round).saturating_sub(4)..=2 * round].join(" ");
        call(round as u64 + 1, &format!("SYS {input} > Ok")).session("s")
    });
    let folder = Folder::new();
    Vec::from_iter(calls).chunks(300).for_each(|run| _ = send(&mut folder.live(), run));
    assert_eq!(folder.episodes(), [format!("SYS {}", words.join(" "))]);
}
