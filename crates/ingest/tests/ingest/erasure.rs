//! What was erased stays erased, though it is sent or logged again.

use std::time::{Duration, Instant};

use crate::fixture::{Folder, call, requests, send, session, transcript};

#[test]
fn a_person_erased_by_another_process_stays_erased_when_the_history_comes_again() {
    for restarts_first in [false, true] {
        let folder = Folder::new();
        let hers =
            |second, words| call(second, words).session("zoe-chat").subject("zoe@example.com");
        let mut live = folder.live();
        let episode_id = send(&mut live, &[hers(1, "i-am-zoe > Hi-zoe")])[0].episode_id.unwrap();
        if restarts_first {
            live = folder.live();
        }
        folder.erase("zoe");
        folder.store().label(episode_id, &[], &["session", "subject"]).unwrap();

        send(&mut live, &[hers(1, "i-am-zoe > Hi-zoe"), hers(2, "i-am-zoe > Hi-zoe")]);
        send(&mut live, &[hers(3, "i-am-zoe Hi-zoe thanks > Bye")]);
        live.seal_idle(Instant::now() + Duration::from_secs(1800)).unwrap();
        send(&mut live, &[hers(4, "i-am-zoe Hi-zoe thanks > Bye")]);
        assert_eq!(folder.episodes(), ["- - thanks Bye"]);
        drop(live);
        assert!(!folder.holds("zoe"));
    }
}

#[test]
fn after_a_restart_an_erased_turn_is_known_by_its_place() {
    let calls = session(&["SYS a > B", "SYS a B zoe > Dzoe", "SYS a B zoe Dzoe e > F"]);
    for last in ["SYS a B zoe Dzoe e F g > H", "SYS zoe Dzoe e F g > H"] {
        let folder = Folder::new();
        send(&mut folder.live(), &calls);
        folder.erase("zoe");
        let receipts = send(&mut folder.live(), &[call(4, last).session("s")]);
        assert_eq!(folder.episodes(), ["SYS a B - - e F g H"]);
        assert!(receipts[0].warnings[0].ends_with("not recorded: 2"), "{receipts:?}");
    }
}

#[test]
fn a_grown_log_adds_its_tail_and_nothing_that_was_erased() {
    let windows = ["zoe", "zoe Bzoe c", "c D zoe", "zoe F g"];
    for (before, after) in [
        (transcript("zoe Bzoe c D zoe"), transcript("zoe Bzoe c D zoe F g")),
        (requests(&["zoe Bzoe c D zoe"]), requests(&["zoe Bzoe c D zoe", "zoe Bzoe c D zoe F g"])),
        (requests(&windows[..3]), requests(&windows)),
    ] {
        let folder = Folder::new();
        folder.merge(&before, |_| {});
        folder.erase("zoe");
        folder.merge(&after, |_| {});
        assert_eq!(folder.episodes(), ["- - c D - F g"], "{after}");
        assert!(!folder.holds("zoe"));
    }
}
