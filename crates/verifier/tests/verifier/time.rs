//! Documents and exported logs that an authority stamped, or that the log's witnesses cosigned.

use std::{fs, time::Duration};

use astp_context::{
    EntryType, ProofOfRecord, Role, TimeSource, Transcript,
    astp_core::anchor::{Consistency, DatedCheckpoint},
};
use ctxseal_verifier::{
    Dating, Evidence, Expectations, LogAudit, TimeRoots, Timestamp, report, verify_log,
};
use scratch_authority::{Authority, NAME};
use serde_json::json;
use tlog::rfc6962::Nodes;

use crate::{
    fixture::{self, Conversation, at, codes, verdict},
    recorder::{Log, another_seal, before_and_after, policy, receipt, witness},
};

/// The turns of a fixture are at 10:00:00 on 3 March.
const SOON: &str = "20260303100300";

fn roots(authority: &Authority) -> TimeRoots {
    let mut roots = TimeRoots::pinned().clone();
    roots.add(&fs::read(authority.root()).unwrap()).unwrap();
    roots
}

fn days_later(days: u64) -> Timestamp {
    at().saturating_add(Duration::from_secs(days * 86_400))
}

impl Log {
    fn first(&self, size: usize) -> Self {
        self.edited(|leaves| leaves.truncate(size)).cosigned_by(&[])
    }

    fn stamped(&self, authority: &Authority, time: &str) -> DatedCheckpoint {
        let checkpoint = self.checkpoint();
        let token = authority.stamp_as("stamps", time, checkpoint.note().text().as_bytes());
        DatedCheckpoint {
            checkpoint: checkpoint.to_string(),
            token: Some(token),
            consistency: vec![],
        }
    }

    fn cosigned_at(&self, time: Timestamp) -> DatedCheckpoint {
        let mut checkpoint = self.checkpoint();
        for number in [1, 2] {
            checkpoint.add(witness(number).cosign(&checkpoint, time));
        }
        DatedCheckpoint { checkpoint: checkpoint.to_string(), token: None, consistency: vec![] }
    }

    /// The conversation's export, with `dated`, which is a checkpoint of this log's first `size` leaves.
    fn export_dated(
        &self,
        conversation: &Conversation,
        size: u64,
        mut dated: DatedCheckpoint,
    ) -> ProofOfRecord {
        let tree = self.tree();
        if size != tree.size() {
            let path = tree.consistency(size, tree.size()).unwrap();
            dated.consistency.push(Consistency { size: tree.size(), path });
        }
        let mut export = self.export(conversation);
        export.log.as_mut().unwrap().stamps.push(dated);
        export
    }
}

/// The conversation's export, with a stamp at `time` of the log as it stood just after the seal.
fn stamped(conversation: &Conversation, authority: &Authority, time: &str) -> ProofOfRecord {
    let log = Log::of(conversation).edited(|leaves| leaves.push(another_seal(1)));
    log.export_dated(conversation, 2, log.first(2).stamped(authority, time))
}

#[test]
fn a_stamp_dates_a_document_under_a_known_root_and_never_makes_it_trusted() {
    let authority = Authority::create();
    let export = stamped(&before_and_after().0, &authority, SOON);
    let dated = verdict(&export, &Expectations::new().time_roots(&roots(&authority)));
    let expected =
        json!({"time": "2026-03-03T10:03:00.000Z", "authority": NAME, "delay_seconds": 180});
    assert_eq!(fixture::json(&dated)["existed_by"], expected);
    assert!(dated.ok() && !dated.trusted() && codes(dated.not_checked()).contains(&"revocation"));
    let dating = dated.dating().unwrap();
    let headline = format!("Unchanged since 2026-03-03 10:03:00 UTC, on the word of {NAME}");
    assert_eq!((dating.headline(), dating.is_prompt()), (headline, true));
    assert_eq!(dating.detail(), "That is 3 minutes after the last turn.");

    let unknown = verdict(&export, &Expectations::new());
    assert!(unknown.ok() && unknown.dating().is_none());
    assert!(fixture::json(&unknown)["existed_by"].is_null());
    assert!(codes(unknown.not_checked()).contains(&"unknown_time_root"));
}

#[test]
fn a_stamp_is_prompt_only_within_a_day_after_the_last_turn() {
    let authority = Authority::create();
    let roots = roots(&authority);
    let expectations = Expectations::new().time_roots(&roots);
    let (conversation, ..) = before_and_after();
    for (time, is_prompt, says) in [
        ("20260303095500", true, "under a minute after"),
        ("20260304100000", true, "24 hours after"),
        ("20260304100001", false, "could have been changed for 24 hours"),
        ("20260531100100", false, "could have been changed for 89 days"),
        ("20260303070000", false, "3 hours before the time that it gives"),
    ] {
        let judged = verdict(stamped(&conversation, &authority, time), &expectations);
        let dating = judged.dating().unwrap();
        assert!(dating.is_prompt() == is_prompt && dating.detail().contains(says), "{dating:?}");
        assert_eq!(codes(judged.warnings()).contains(&"dated_late"), !is_prompt);
    }

    let mut attested = ProofOfRecord::attested(fixture::EPISODE, conversation.seal());
    attested.log = stamped(&conversation, &authority, SOON).log;
    let dating = verdict(attested, &expectations).dating().unwrap();
    assert!(dating.delay_seconds().is_none() && !dating.is_prompt());
}

#[test]
fn a_stamp_that_is_not_of_this_document_fails_it() {
    let authority = Authority::create();
    let roots = roots(&authority);
    let (conversation, ..) = before_and_after();
    let log = Log::of(&conversation).edited(|leaves| leaves.push(another_seal(1)));
    let honest = log.first(2).stamped(&authority, SOON);
    let text = log.first(2).checkpoint().note().text().to_owned();
    let with_token = |token| DatedCheckpoint { token, ..honest.clone() };
    let other_history = log.first(2).edited(|leaves| leaves[1] = another_seal(2));
    let mut unlinked = log.export(&conversation);
    unlinked.log.as_mut().unwrap().stamps.push(honest.clone());
    let forgeries = [
        (2, with_token(log.stamped(&authority, SOON).token)),
        (2, with_token(Some(authority.stamp_as("web_server", SOON, text.as_bytes())))),
        (2, with_token(Some(b"not a token".into()))),
        (2, other_history.stamped(&authority, SOON)),
        (1, log.first(1).stamped(&authority, SOON)),
    ];
    let exports = forgeries.map(|(size, dated)| log.export_dated(&conversation, size, dated));
    for export in exports.iter().chain([&unlinked]) {
        for expectations in [Expectations::new(), Expectations::new().time_roots(&roots)] {
            let judged = verdict(export, &expectations);
            assert_eq!((codes(judged.failures()), judged.dating()), (vec!["bad_stamp"], None));
        }
    }
}

#[test]
fn nothing_is_called_unchanged_over_a_later_erasure() {
    let authority = Authority::create();
    let roots = roots(&authority);
    let policy = policy("both");
    let (_, erased, _) = before_and_after();
    let log = Log::of(&erased);
    let headline = |export: &ProofOfRecord, expectations: &Expectations| {
        verdict(export, expectations).dating().unwrap().headline()
    };
    let by_stamp = Expectations::new().time_roots(&roots);
    for (size, claim) in [(2, "Sealed by"), (3, "Sealed by"), (4, "Unchanged since")] {
        let export =
            log.export_dated(&erased, size, log.first(size as usize).stamped(&authority, SOON));
        assert!(headline(&export, &by_stamp).starts_with(claim), "{size}");
    }
    let mut unlogged = log.export_dated(&erased, 4, log.stamped(&authority, SOON));
    unlogged.log.as_mut().unwrap().erasures.pop();
    assert!(headline(&unlogged, &by_stamp).starts_with("Sealed by"));

    let by_witnesses = Expectations::new().policy(&policy);
    let mut export = log.export(&erased);
    assert!(headline(&export, &by_witnesses).starts_with("Unchanged since"));
    let earlier = log.first(2).cosigned_by(&[1, 2]).export(&erased);
    export.log.as_mut().unwrap().seal = earlier.log.unwrap().seal;
    assert!(headline(&export, &by_witnesses).starts_with("Sealed by"));
}

#[test]
fn a_logs_witnesses_date_a_seal_by_their_earliest_quorum_and_within_a_day() {
    let policy = policy("both");
    let expectations = Expectations::new().policy(&policy);
    let (conversation, ..) = before_and_after();
    let log = Log::of(&conversation).edited(|leaves| leaves.push(another_seal(1)));
    let log = log.cosigning_at(days_later(89));
    let late = verdict(log.export(&conversation), &expectations);
    assert!(late.trusted() && !late.dating().unwrap().is_prompt() && late.existed_by().is_none());

    let export = log.export_dated(&conversation, 2, log.first(2).cosigned_at(at()));
    let dating = verdict(&export, &expectations).dating().unwrap();
    assert_eq!(
        (dating.time(), &*dating.authority(), dating.is_prompt()),
        (at(), "w1 and w2", true)
    );
    assert!(verdict(&export, &Expectations::new()).dating().is_none());
}

#[test]
fn several_episodes_are_dated_by_the_worst_of_them() {
    let authority = Authority::create();
    let roots = roots(&authority);
    let episode = |number, time: Option<&str>| {
        let mut conversation = Conversation::of(astp_context::Uuid::from_u128(number));
        conversation.user("Hello.");
        conversation.reply("Hello.");
        let export = match time {
            Some(time) => stamped(&conversation, &authority, time),
            None => conversation.export(),
        };
        Transcript::new(export, Vec::new(), |_| false)
    };
    let delay = |times: [Option<&str>; 2]| {
        let episodes = vec![episode(1, times[0]), episode(2, times[1])];
        let evidence = Evidence::new(episodes, at(), "e.html");
        let judged = verdict(evidence, &Expectations::new().time_roots(&roots));
        assert!(judged.ok());
        judged.dating().map(|dating| (dating.delay_seconds().unwrap(), dating.is_prompt()))
    };
    assert_eq!(delay([Some(SOON), Some("20260303100100")]), Some((180, true)));
    assert_eq!(delay([Some(SOON), Some("20260305100000")]), Some((172_800, false)));
    assert_eq!(delay([Some("20260303090000"), Some("20260303120000")]), Some((-3600, false)));
    assert_eq!(delay([Some(SOON), None]), None);
}

#[test]
fn a_receipts_stamp_must_cover_every_erasure() {
    let authority = Authority::create();
    let roots = roots(&authority);
    let (_, erased, _) = before_and_after();
    let log = Log::of(&erased);
    let judged = |size| {
        let export =
            log.export_dated(&erased, size, log.first(size as usize).stamped(&authority, SOON));
        let mut receipt = receipt(&log, &erased);
        receipt.log.stamps = export.log.unwrap().stamps;
        verdict(receipt, &Expectations::new().time_roots(&roots))
    };
    assert_eq!(
        judged(4).existed_by().unwrap().detail(),
        "That is 3 minutes after the last erasure."
    );
    assert_eq!(codes(judged(3).failures()), ["bad_stamp"]);
}

#[test]
fn an_audit_counts_by_day_and_within_a_span() {
    let authority = Authority::create();
    let roots = roots(&authority);
    let policy = policy("none");
    let log =
        Log::of(&before_and_after().1).edited(|leaves| leaves.extend((1..=296).map(another_seal)));
    let log = log.cosigned_by(&[]);
    let audit = |stamps: &[(u64, DatedCheckpoint)], from, until| {
        let mut tiles = log.files();
        let fetch = |path: &str| {
            let lines = stamps.iter().filter(|(size, _)| DatedCheckpoint::file(*size) == path);
            let lines = String::from_iter(lines.map(|(_, dated)| format!("{}\n", json!(dated))));
            if lines.is_empty() { tiles(path) } else { Ok(lines.into()) }
        };
        let mut audit = LogAudit::new(&policy);
        (audit.time_roots, audit.from, audit.until) = (&roots, from, until);
        verify_log(fetch, &audit).unwrap()
    };
    let mut stamps = vec![
        (2, log.first(2).stamped(&authority, SOON)),
        // A later checkpoint was dated before this one, and so dates its leaves.
        (3, log.first(3).stamped(&authority, "20260309100000")),
        (256, log.first(256).cosigned_at(days_later(1))),
        (290, log.first(290).stamped(&authority, "20260401000000")),
    ];
    let counts =
        |sealed: u64, erased: u64| json!({"sealed": sealed, "erased": erased, "forgotten": 0});
    let whole = fixture::json(audit(&stamps, None, None));
    let days = json!({"2026-03-03": counts(2, 0), "2026-03-04": counts(252, 2), "2026-04-01": counts(34, 0)});
    assert_eq!((&whole["days"], &whole["undated"]), (&days, &counts(10, 0)));

    let span = audit(&stamps, Some(days_later(1)), Some(days_later(28)));
    assert_eq!((span.sealed.len(), span.sealed[0].index, span.days.len()), (252, 4, 1));
    assert_eq!(span.undated.sealed, 10);

    stamps[3].1 = log.first(290).edited(|leaves| leaves.swap(0, 1)).stamped(&authority, SOON);
    let forged = audit(&stamps, None, None);
    assert_eq!((codes(&forged.failures), forged.days.len()), (vec!["bad_stamp"], 0));
}

#[test]
fn an_erasure_in_a_replys_context_counts_as_one_of_the_reply_would() {
    let authority = Authority::create();
    let roots = roots(&authority);
    let mut before = Conversation::new();
    let question = before.turn(Role::User, "I am Zoë.");
    let reply = before.call(&[&question], "Hello.");
    let mut after = before.clone();
    after.erase(question.turn_id);
    let log = Log::of(&after);
    let proof = |conversation: &Conversation| {
        let mut proof = conversation.context_proof(&reply, &[&question]);
        proof.log = log.export_dated(conversation, 2, log.first(2).stamped(&authority, SOON)).log;
        proof
    };
    let dated = verdict(proof(&after), &Expectations::new().time_roots(&roots));
    assert!(dated.dating().unwrap().headline().starts_with("Sealed by"));
    let exported = ctxseal_verifier::ExportedLog::read(log.files()).unwrap();
    let hiding = verdict(proof(&before), &Expectations::new().log(&exported));
    assert_eq!(codes(hiding.failures()), ["hidden_erasure"]);
}

#[test]
fn nothing_is_called_unchanged_over_a_tombstone_that_was_rewritten() {
    let authority = Authority::create();
    let roots = roots(&authority);
    let mut conversation = Conversation::new();
    let reply = conversation.reply("Hello.");
    conversation.erase(reply);
    let log = Log::of(&conversation);
    let size = log.tree().size();
    let mut proof = conversation.message_proof(reply);
    proof.log = log.export_dated(&conversation, size, log.stamped(&authority, SOON)).log;
    let expectations = Expectations::new().time_roots(&roots);
    let headline = verdict(&proof, &expectations).dating().unwrap().headline();
    assert!(headline.starts_with("Unchanged since"));

    proof.tombstone.as_mut().unwrap().erased_by = "the customer".into();
    let headline = verdict(&proof, &expectations).dating().unwrap().headline();
    assert!(headline.starts_with("Sealed by"));
}

/// Whether the page for `document` is green, and what the stamp in it is said to show.
fn colour(document: impl serde::Serialize, roots: &TimeRoots) -> (bool, Dating) {
    let text = fixture::json(document).to_string();
    let report = report(&text, &Expectations::new().time_roots(roots)).unwrap();
    (report.to_string().contains("verdict independent"), report.verdict().dating().unwrap())
}

/// Gives the first reply this time, and seals that.
fn date_reply(conversation: &mut Conversation, time: Timestamp, source: TimeSource) {
    let reply = &mut conversation.messages[0];
    reply.written_at = time;
    reply.time_source = source;
    conversation.episode.segments[0].content_hash = reply.hash().0;
}

#[test]
fn no_edit_of_an_inputs_time_source_changes_how_a_record_is_dated() {
    let authority = Authority::create();
    let roots = roots(&authority);
    let old = "2025-12-04T10:00:00Z".parse().unwrap();
    for (input_at, reply_at, reply_source, is_green, says) in [
        (at(), at(), TimeSource::Given, true, "3 minutes after the last turn."),
        (old, at(), TimeSource::Recorded, false, "could have been changed for 89 days"),
        (old, at(), TimeSource::Given, false, "could have been changed for 89 days"),
        // An old log, whose system prompt came with no time.
        (at(), old, TimeSource::Given, false, "89 days after the last turn"),
        (days_later(9), at(), TimeSource::Given, false, "its times are wrong"),
    ] {
        let mut conversation = Conversation::new();
        conversation.given(EntryType::External, "Hello.").provided_at = input_at;
        conversation.reply("Hello.");
        date_reply(&mut conversation, reply_at, reply_source);
        let mut export = stamped(&conversation, &authority, SOON);
        let honest = colour(&export, &roots);
        assert!(honest.0 == is_green && honest.1.detail().contains(says), "{honest:?}");
        for source in [TimeSource::Given, TimeSource::Recorded] {
            export.stored.as_mut().unwrap().context_entries[0].side.time_source = Some(source);
            assert_eq!(colour(&export, &roots), honest);
        }
    }
}

#[test]
fn a_fresh_turn_does_not_make_old_ones_green() {
    let authority = Authority::create();
    let roots = roots(&authority);
    let mut conversation = Conversation::new();
    let question = conversation.turn(Role::User, "Hello.");
    conversation.episode.entries[0].provided_at = "2025-12-04T10:00:00Z".parse().unwrap();
    let reply = conversation.call(&[&question], "Hello.");
    conversation.user("One more.");
    let export = stamped(&conversation, &authority, SOON);
    let mut context = conversation.context_proof(&reply, &[&question]);
    context.log = export.log.clone();
    for (is_green, dating) in [colour(&export, &roots), colour(&context, &roots)] {
        assert!(!is_green && dating.detail().contains("89 days after the first"), "{dating:?}");
        assert_eq!(dating.delay_seconds(), Some(180));
    }
}

#[test]
fn cutting_old_replies_from_a_file_does_not_make_it_green() {
    let authority = Authority::create();
    let roots = roots(&authority);
    let mut conversation = Conversation::new();
    conversation.user("Hello.");
    conversation.reply("Hello.");
    date_reply(&mut conversation, "2025-12-04T10:00:00Z".parse().unwrap(), TimeSource::Given);
    let mut export = stamped(&conversation, &authority, SOON);
    export.messages.clear();
    let (is_green, dating) = colour(&export, &roots);
    assert!(!is_green && dating.delay_seconds().is_none());
}
