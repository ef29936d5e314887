//! Each way of tampering with a chain is caught at the first affected record.

use astp_protocol::{
    Timestamp, Uuid,
    audit::{Break, Event, Record, Stamp, verify_chain},
};

fn broken_by(change: fn(&mut Vec<Record>)) -> Option<(u64, Break)> {
    let mut chain: Vec<Record> = Vec::new();
    for n in 0..4_u64 {
        let at = Timestamp::from_millis(n).unwrap();
        let stamp = Stamp {
            audit_id: Uuid::from_u64_pair(0, n),
            agent_id: "a",
            session_id: Uuid::nil(),
            at,
        };
        let event = Event::new("chain", "NOTE", encoding::object! { "n" => n });
        chain.push(event.after(chain.last(), stamp).unwrap());
    }
    change(&mut chain);
    verify_chain("chain", &chain).err().map(|error| (error.position, error.cause))
}

#[test]
fn tampering_is_reported_at_the_first_affected_record() {
    assert_eq!(broken_by(|chain| drop(chain.remove(1))), Some((2, Break::Sequence)));
    assert_eq!(broken_by(|chain| chain.swap(2, 3)), Some((3, Break::Sequence)));
    assert_eq!(broken_by(|chain| chain[2].chain_key.push('x')), Some((3, Break::ForeignKey)));
    assert_eq!(
        broken_by(|chain| chain[1].human_actor = Some(String::new())),
        Some((2, Break::RecordHash))
    );
    assert_eq!(broken_by(|chain| chain[0].forward_delta.push(' ')), Some((1, Break::NotCanonical)));
    let rehashed = |chain: &mut Vec<Record>| {
        chain[1].agent_id.push('x');
        chain[1].record_hash = chain[1].hash();
    };
    assert_eq!(broken_by(rehashed), Some((3, Break::PriorHash)));
}

#[test]
fn a_whole_an_empty_and_a_shortened_chain_all_verify() {
    assert_eq!(
        [broken_by(|_| ()), broken_by(Vec::clear), broken_by(|chain| chain.truncate(2))],
        [None; 3]
    );
}
