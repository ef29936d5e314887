//! Keeping, reading, proving and erasing what agents wrote.

use ctxseal_store::{
    astp_context::{Before, InputsHash, MessageProof, TimeSource, commit},
    *,
};

use crate::fixture::*;

const PROMISE: &str = "You will have your refund by Friday.";

fn of_kind(kind: MessageKind, text: &str) -> NewMessage<'_> {
    let mut message = NewMessage::new("agent", text);
    message.kind = kind;
    message
}

#[test]
fn a_conversation_reads_back_in_the_order_written() {
    let (_folder, mut store, episode) = open();
    let written = store.record(episode, |recorder| {
        recorder.message(&of_kind(MessageKind::Signal, "0"))?;
        recorder.provide(&entry("1"))?;
        recorder.message(&of_kind(MessageKind::Signal, "2"))?;
        recorder.provide(&entry("3"))?;
        recorder.message(&of_kind(MessageKind::Ephemeral, "4"))?;
        recorder.provide(&Prepared::incomplete(given())?)?;
        recorder.message(&of_kind(MessageKind::Signal, "6"))?;
        recorder.message(&NewMessage::new("agent", "7"))?;
        recorder.message(&unkept("agent", "8"))?;
        recorder.provide(&entry("9"))
    });
    written.unwrap();
    store.seal(episode, Posture::DeclaredOnly).unwrap();
    assert_eq!(texts(&store, episode), ["0", "1", "2", "3", "4", "-", "6", "7", "-", "9"]);

    let turns = store.conversation(episode).unwrap();
    for (number, turn) in turns.iter().enumerate() {
        let mut differs =
            |text: &str| store.batch(|batch| batch.differs(turn.id, text.as_bytes())).unwrap();
        assert!(!differs(&number.to_string()));
        assert_eq!(differs("other"), turn.kind != TurnKind::Gap);
        let alone = store.turn(turn.id).unwrap();
        assert_eq!(serde_json::json!(alone), serde_json::json!(turn));
    }
    assert_eq!(store.episode(episode).unwrap().messages, 6);
    assert_eq!(store.export(episode, Profile::Full).unwrap().messages.len(), 6);
    assert_sound(&store);
}

#[test]
fn the_closing_segment_is_no_turn() {
    let (_folder, mut store, episode) = open();
    store.provide(episode, given(), "unanswered").unwrap();
    store.seal(episode, Posture::None).unwrap();
    assert_eq!(texts(&store, episode), ["unanswered"]);
}

#[test]
fn a_message_binds_what_its_author_was_given_since_it_last_spoke() {
    let (_folder, mut store, episode) = open();
    let to = |agent| Provision::new(EntryType::External, agent);
    store.provide(episode, to("Zoë"), "answered by a plain segment").unwrap();
    store.message(episode, "Zoë", "plain").unwrap();
    let first = store.provide(episode, to("Zoe\u{308}"), "first").unwrap();
    let others = store.provide(episode, to("agent"), "not hers").unwrap();
    let busy = store.record(episode, |recorder| {
        recorder.message(&note("Zoë", "a thought"))?;
        (0..40)
            .map(|_| recorder.message(&NewMessage::new("agent", "busy")))
            .collect::<Result<Vec<_>, _>>()
    });
    let second = store.provide(episode, to("Zoë"), "second").unwrap();
    let reply = store.message(episode, "Zoë", "reply").unwrap();
    store.seal(episode, Posture::None).unwrap();

    let inputs =
        |id| store.prove_message(id, Disclosure::Commitment).unwrap().message.unwrap().before;
    let busy = busy.unwrap();
    assert_eq!(inputs(reply), Before::Inputs(InputsHash::of(&[first, second])));
    assert_eq!(
        [inputs(busy[0]), inputs(busy[1])],
        [InputsHash::of(&[others]), InputsHash::of(&[])].map(Before::Inputs)
    );
    assert_eq!(store.turn(first).unwrap().entry.unwrap(), store.entries(episode).unwrap()[1]);

    let mut export = store.export(episode, Profile::Full).unwrap();
    export.stored.as_mut().unwrap().context_entries.swap(1, 3);
    assert_eq!(export.check().intact_root(), None);
}

#[test]
fn a_revealed_message_fails_with_another_text_author_time_or_position() {
    let (_folder, mut store, episode) = open();
    store.message(episode, "agent", "Hello.").unwrap();
    let promise = store.message(episode, "agent", PROMISE).unwrap();
    let root = store.seal(episode, Posture::None).unwrap().episode_root_hash.0;
    let proof = store.prove_message(promise, Disclosure::Content).unwrap();
    assert_eq!(
        (proof.check().intact_root(), proof.content.as_deref()),
        (Some(root), Some(PROMISE.as_bytes()))
    );

    let changes: [fn(&mut MessageProof); 4] = [
        |proof| proof.content = Some("No refund.".into()),
        |proof| proof.message.as_mut().unwrap().author = "other".into(),
        |proof| {
            proof.message.as_mut().unwrap().written_at = "2026-03-03T00:00:00Z".parse().unwrap()
        },
        |proof| {
            proof.message.as_mut().unwrap().sequence_index = Some(0);
            proof.segment.sequence_index = 0;
        },
    ];
    for change in changes {
        let mut changed = proof.clone();
        change(&mut changed);
        assert_eq!(changed.check().intact_root(), None);
    }
    let sealed_only = store.prove_message(promise, Disclosure::Commitment).unwrap();
    assert!(sealed_only.salt.is_none() && sealed_only.content.is_none());
}

#[test]
fn a_plain_segment_of_an_earlier_release_is_proven_but_not_read_or_erased() {
    let folder = Folder::of_schema_1();
    let mut store = Store::open_existing(folder.path()).unwrap();
    let episode = store.episodes().unwrap().remove(0);
    let plain = store
        .segments(episode.episode_id)
        .unwrap()
        .iter()
        .find(|row| !row.ephemeral)
        .unwrap()
        .node_id;
    assert_eq!(store.resolve(Kind::Turn, &plain.to_string()[..13]).unwrap(), plain);

    let proof = store.prove_message(plain, Disclosure::Salt).unwrap();
    assert_eq!(proof.check().intact_root(), Some(episode.seal.unwrap().episode_root_hash.0));
    assert_eq!(store.prove_message(plain, Disclosure::Content).unwrap_err().code(), "no_content");
    assert_eq!(store.copy_content(plain, Vec::new()).unwrap_err().code(), "no_content");
    let mut whole = Selector::default();
    whole.episodes = vec![episode.episode_id];
    assert!(store.erase_episodes(&whole, &erasure()).unwrap().unsalted_hashes.contains(&plain));
}

#[test]
fn a_message_that_is_not_kept_is_salted_and_can_be_proven_and_erased() {
    let (folder, mut store, episode) = open();
    let id = store.record(episode, |recorder| recorder.message(&unkept("agent", PROMISE))).unwrap();
    let signal = store.record(episode, |recorder| recorder.message(&signal("x"))).unwrap();
    let root = store.seal(episode, Posture::None).unwrap().episode_root_hash.0;
    assert_sound(&store);
    let salt = salt_of(&folder, id);
    assert!(
        folder.holds(salt) && !folder.holds(PROMISE) && !folder.holds(encoding::sha3(PROMISE).0)
    );
    assert_eq!(store.content(id).unwrap(), None);
    assert_eq!(store.prove_message(id, Disclosure::Content).unwrap_err().code(), "no_content");
    assert_eq!(store.prove_message(signal, Disclosure::Salt).unwrap_err().code(), "not_in_spine");

    let mut proof = store.prove_message(id, Disclosure::Salt).unwrap();
    proof.content = Some(PROMISE.into());
    assert_eq!(proof.check().intact_root(), Some(root));
    assert_eq!(store.erase(&[id], &erasure()).unwrap().messages, [id]);
    assert!(!folder.holds(salt));
    assert_sound(&store);
}

fn salt_of(folder: &Folder, message_id: Uuid) -> [u8; 32] {
    let db = ctxseal_db::Db::open(&folder.location()).unwrap();
    let _snapshot = db.begin_read().unwrap();
    *db.find_node(message_id).unwrap().unwrap().kept().salt(&db).unwrap().unwrap().expose()
}

#[test]
fn an_erased_message_leaves_a_tombstone_and_nothing_to_test_a_guess_against() {
    for (kind, sealed_first) in
        MessageKind::ALL.iter().flat_map(|&kind| [(kind, false), (kind, true)])
    {
        let (folder, mut store, episode) = open();
        let kept = store.message(episode, "agent", "Hello.").unwrap();
        let id =
            store.record(episode, |recorder| recorder.message(&of_kind(kind, PROMISE))).unwrap();
        let salt = salt_of(&folder, id);
        let before = sealed_first.then(|| store.seal(episode, Posture::None).unwrap());
        assert_eq!(
            store.search(&Query::new("refund"), &Selector::default()).unwrap().messages[0]
                .place
                .message_id,
            id
        );
        assert!(folder.holds(PROMISE) && folder.holds(salt));

        assert_eq!(store.erase(&[id, id], &erasure()).unwrap().messages, [id]);
        assert_eq!(store.erase(&[id], &erasure()).unwrap(), Erased::default());
        assert_sound(&store);
        let seal = before.unwrap_or_else(|| store.seal(episode, Posture::None).unwrap());
        let export = store.export(episode, Profile::Full).unwrap();
        assert_eq!(export.check().intact_root(), Some(seal.episode_root_hash.0));
        assert_eq!(
            export.codicils.as_ref().unwrap()[0].message_tombstone().unwrap().message_id,
            id
        );

        let exported = serde_json::to_string(&export).unwrap();
        let plain_hashes = [encoding::sha3(PROMISE), commit(None, PROMISE.as_bytes()).unwrap().0];
        for secret in plain_hashes.into_iter().chain([encoding::Digest(salt)]) {
            let hex = secret.to_string();
            assert!(!folder.holds(secret.0) && !folder.holds(&hex) && !exported.contains(&hex));
        }
        let turn = store.turn(id).unwrap();
        assert!(!folder.holds(PROMISE));
        assert_eq!(turn.erasure.unwrap().erasure_request_id, "dsr-1");
        assert_eq!(store.content(kept).unwrap().unwrap(), b"Hello.");
        if kind == MessageKind::Segment {
            assert!(store.prove_message(id, Disclosure::Commitment).unwrap().tombstone.is_some());
            assert_eq!(store.prove_message(id, Disclosure::Salt).unwrap_err().code(), "no_content");
        }
    }
}

#[test]
fn a_title_is_disclosed_and_erased_with_the_content() {
    let (folder, mut store, episode) = open();
    let mut titled = given();
    titled.title = Some("jane-doe.pdf".into());
    let id = store.provide(episode, titled, "x").unwrap();
    store.seal(episode, Posture::None).unwrap();
    let title = |disclosure| store.prove(id, disclosure).unwrap().entry.side.title;
    assert_eq!(
        [title(Disclosure::Salt), title(Disclosure::Content)],
        [None, Some("jane-doe.pdf".into())]
    );
    store.erase(&[id], &erasure()).unwrap();
    assert!(!folder.holds("jane-doe") && store.turn(id).unwrap().title.is_none());
    assert_sound(&store);
}

#[test]
fn a_time_is_marked_as_given_or_recorded_and_recorded_ones_never_fall() {
    let (_folder, mut store, episode) = open();
    let early = entry("prepared early");
    std::thread::sleep(std::time::Duration::from_millis(5));
    let written = store.record(episode, |recorder| {
        let mut dated = NewMessage::new("agent", "dated");
        dated.at = Some("2026-03-03T09:00:00Z".parse().unwrap());
        recorder.message(&dated)?;
        recorder.message(&NewMessage::new("agent", "undated"))?;
        recorder.provide(&early)
    });
    assert_eq!(
        store.turn(written.unwrap()).unwrap().entry.unwrap().side.time_source,
        Some(TimeSource::Recorded)
    );
    let turns = store.conversation(episode).unwrap();
    assert_eq!(Vec::from_iter(turns.iter().map(|turn| turn.time_is_recorded)), [false, true, true]);
    assert!(turns.is_sorted_by_key(|turn| turn.at));
}
