//! Which calls are one.

use ctxseal_store::astp_context::{ReplyPart, SeenBy};

use super::*;

#[test]
fn a_call_repeats_another_by_its_id_and_time_even_after_the_seal() {
    let mut scratch = scratch();
    let pay = call(&["U:pay"], "pay(100)");
    assert!(!scratch.record(dated(pay.clone(), "a", 0)).is_repeat);
    assert!(!scratch.record(dated(pay.clone(), "b", 0)).is_repeat);
    // An agent that seeds its random numbers has the same ids in each run.
    assert!(!scratch.record(dated(pay.clone(), "a", 1)).is_repeat);
    scratch.seal_and_check();
    assert!(scratch.record(dated(pay, "a", 0)).is_repeat);
    assert_eq!((scratch.episodes().len(), scratch.holding("pay(100)").len()), (1, 3));
}

#[test]
fn a_response_id_makes_a_repeat_only_with_the_same_reply() {
    let mut scratch = scratch();
    let answered = |question, reply| {
        let mut call = without_labels(call(&[question], reply));
        call.response_id = Some("same for all".into());
        call
    };
    let repeats = [("U:one", "R1"), ("U:one", "R1"), ("U:one", "R2"), ("U:two", "R1")]
        .map(|(question, reply)| scratch.record(answered(question, reply)).is_repeat);
    assert_eq!(repeats, [false, true, false, false]);
}

#[test]
fn of_two_nested_reports_of_a_call_the_inner_is_kept_and_the_outer_gives_its_labels() {
    let mut inner =
        dated(without_labels(call(&["S:added by the library", "U:hi"], "Hello")), "inner", 0);
    inner.parents.push("outer".into());
    let mut guard = dated(without_labels(call(&["U:is this safe?"], "Yes")), "guard", 0);
    guard.parents.push("outer".into());
    let outer = dated(call(&["U:hi"], "Hello"), "outer", 0);
    for is_one_batch in [true, false] {
        let mut scratch = scratch();
        if is_one_batch {
            scratch.record_log(&reports([outer.clone(), guard.clone(), inner.clone()]));
        } else {
            for call in [&guard, &inner, &outer] {
                scratch.record(call.clone());
            }
        }
        let [reply] = &scratch.holding("Hello")[..] else { panic!() };
        assert_eq!(scratch.context(reply.id), ["S:added by the library", "U:hi"]);
        assert_eq!(scratch.store.labels(reply.episode_id).unwrap()["subject"], "u-17");
        assert_eq!(scratch.holding("Yes").len(), 1);
    }
}

#[test]
fn in_a_log_with_no_ids_the_nth_equal_call_is_the_nth_on_record() {
    let mut pay = call(&["U:pay"], "pay(100)");
    pay.seen_by = SeenBy::Log;
    let mut scratch = scratch();
    for (calls, on_record) in [(2, 2), (2, 2), (3, 3), (1, 3)] {
        scratch.record_log(&reports(vec![pay.clone(); calls]));
        scratch.seal_and_check();
        assert_eq!(scratch.holding("pay(100)").len(), on_record);
    }
}

#[test]
fn a_batch_that_failed_leaves_nothing_in_the_cache() {
    let mut scratch = scratch();
    let mut intake = Intake::new(IntakeOptions::default());
    let mut record = |store: &mut Store, call: Call, fails: bool| {
        store.batch(|batch| {
            let recorded = batch.record_all(&mut intake, &reports([call]))?;
            if fails { Err(Error::BadValue("undone")) } else { Ok(recorded) }
        })
    };
    record(&mut scratch.store, call(&["U:one"], "R1"), false).unwrap();
    record(&mut scratch.store, call(&["U:one", "A:R1", "U:two"], "lost"), true).unwrap_err();
    scratch.record(call(&["U:one", "A:R1", "U:other"], "R2"));
    let last =
        record(&mut scratch.store, call(&["U:two", "A:lost", "U:three"], "R3"), false).unwrap();
    assert_eq!(scratch.context(last[0].replies[0]), ["U:two", "?:lost", "U:three"]);
    scratch.seal_and_check();
}

#[test]
fn calls_in_logs_differ_by_their_response_ids_and_by_any_part_of_their_replies() {
    let logged = |response_id: &str, amount: u64| {
        let mut call = dated(call(&["U:pay"], ""), "", 0);
        (call.id, call.seen_by, call.response_id) = (None, SeenBy::Log, Some(response_id.into()));
        call.replies[0].parts =
            vec![ReplyPart::Other(encoding::object! { "type" => "pay", "n" => amount })];
        reports([call])
    };
    let mut scratch = scratch();
    let repeats = [("a", 100), ("a", 100), ("b", 100), ("a", 200)]
        .map(|(response_id, amount)| scratch.record_log(&logged(response_id, amount))[0].is_repeat);
    assert_eq!(repeats, [false, true, false, false]);
}
