//! Several recorders, seals and attempts within one batch.

use std::io::{self, Read};

use ctxseal_store::*;

use crate::fixture::*;

#[test]
fn g1_a_recorder_cannot_write_after_a_seal_in_its_own_batch() {
    type Write = fn(&mut Recorder) -> Result<(), Error>;
    let writes: [Write; 5] = [
        |recorder| recorder.provide(&entry("late")).map(drop),
        |recorder| recorder.provide_stream(given(), 4, &b"late"[..]).map(drop),
        |recorder| recorder.message(&NewMessage::new("agent", "late")).map(drop),
        |recorder| recorder.message(&note("agent", "late")).map(drop),
        |recorder| recorder.message(&signal("late")).map(drop),
    ];
    let (_folder, mut store, episode) = open();
    for write in writes {
        let late = store.batch(|batch| {
            batch.record(episode, |recorder| {
                batch.seal(episode, Posture::None)?;
                write(recorder)
            })
        });
        assert!(matches!(late, Err(Error::Sealed(_))), "{late:?}");
    }
    assert_eq!(store.episode(episode).unwrap().seal, None);
    assert_sound(&store);
}

#[test]
fn g1_a_stream_that_seals_its_own_episode_is_refused() {
    struct Sealing<'a>(&'a Batch<'a>, Uuid);
    impl Read for Sealing<'_> {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            self.0.seal(self.1, Posture::None).map(|_| 0).map_err(io::Error::other)
        }
    }
    let (_folder, mut store, episode) = open();
    let late = store.batch(|batch| {
        batch.recorder(episode)?.provide_stream(given(), 0, Sealing(batch, episode))
    });
    assert!(matches!(late, Err(Error::Sealed(_))), "{late:?}");
}

#[test]
fn a_seal_inside_a_record_covers_what_was_written_before_it() {
    let (_folder, mut store, episode) = open();
    let seal = store.batch(|batch| {
        batch.record(episode, |recorder| {
            recorder.provide(&entry("first"))?;
            batch.seal(episode, Posture::None)
        })
    });
    assert_eq!(seal.unwrap().context_entry_count, 1);
    assert_sound(&store);
}

#[test]
fn nested_records_of_one_episode_keep_their_order() {
    let (_folder, mut store, episode) = open();
    let nested = store.batch(|batch| {
        batch.record(episode, |outer| {
            outer.provide(&entry("1"))?;
            batch.record(episode, |inner| {
                inner.message(&NewMessage::new("agent", "2"))?;
                inner.provide(&entry("3"))
            })?;
            outer.provide(&entry("4"))?;
            outer.message(&NewMessage::new("agent", "5"))
        })
    });
    nested.unwrap();
    store.seal(episode, Posture::None).unwrap();
    assert_eq!(texts(&store, episode), ["1", "2", "3", "4", "5"]);
    assert_sound(&store);
}

#[test]
fn interleaved_recorders_leave_one_audit_record_for_each_episode() {
    let (_folder, mut store, first) = open();
    let second = store.begin("agent").unwrap();
    let before = store.check().unwrap().audit_records;
    let interleaved = store.batch(|batch| {
        let mut held = batch.recorder(first)?;
        for turn in ["a", "b", "c"] {
            held.provide(&entry(turn))?;
            batch.recorder(second)?.provide(&entry(&turn.to_uppercase()))?;
        }
        Ok::<_, Error>(())
    });
    interleaved.unwrap();
    assert_eq!([texts(&store, first), texts(&store, second)], [["a", "b", "c"], ["A", "B", "C"]]);
    assert_eq!(store.check().unwrap().audit_records, before + 2);
    assert_sound(&store);
}

#[test]
fn a_failed_attempt_undoes_only_its_own_writes() {
    let (_folder, mut store, episode) = open();
    let grouped = store.batch(|batch| {
        let mut recorder = batch.recorder(episode)?;
        recorder.provide(&entry("before"))?;
        let failed = batch.attempt(|| {
            batch.begin("stranger", None)?;
            batch.remember(&[1; 16], b"undone")?;
            batch.attempt(|| recorder.provide(&entry("undone")))?;
            batch.seal(episode, Posture::None)?;
            recorder.provide(&entry("refused"))
        });
        assert!(matches!(failed, Err(Error::Sealed(_))));
        let ignored =
            batch.attempt(|| Ok(recorder.provide_stream(given(), 9, &b"short"[..]).is_err()));
        assert!(matches!(ignored, Err(Error::BatchFailed)));

        batch
            .attempt(|| recorder.provide(&entry("after")).and(batch.remember(&[2; 16], b"kept")))?;
        Ok::<_, Error>([batch.recall(&[1; 16])?, batch.recall(&[2; 16])?])
    });
    assert_eq!(grouped.unwrap(), [None, Some(b"kept".into())]);
    assert_eq!(texts(&store, episode), ["before", "after"]);
    assert_eq!(store.episodes().unwrap().len(), 1);
    assert_sound(&store);
}

#[test]
fn an_attempt_does_not_revive_a_batch_that_had_failed() {
    let (_folder, mut store, episode) = open();
    let revived = store.batch(|batch| {
        assert!(batch.recorder(episode)?.provide_stream(given(), 9, &b"short"[..]).is_err());
        assert!(batch.attempt(|| batch.begin("", None)).is_err());
        Ok(())
    });
    assert!(matches!(revived, Err(Error::BatchFailed)));
}
