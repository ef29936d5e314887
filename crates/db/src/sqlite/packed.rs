//! A tombstone's audit record in a quarter of the room, since retention writes one for every turn.
//!
//! It is the record's JSON with ids and hashes as raw bytes, and each stock phrase as one byte.
//! The markers are control characters, which JSON never has raw. Stores depend on their values.

use encoding::{Digest, Uuid};

/// 32 bytes follow.
const HASH: u8 = 0;
/// 16 bytes follow.
const ID: u8 = 1;
/// One byte follows: which of the earlier ids this is.
const SAME_ID: u8 = 2;
/// The marker of the first of [`PHRASES`].
const PHRASE: u8 = 3;

const PHRASES: [&str; 16] = [
    r#"{"audit_id":""#,
    r#"","chain_key":""#,
    r#"","delta_sequence":"#,
    r#","delta_type":"CODICIL_APPEND","agent_id":""#,
    r#"","session_id":""#,
    r#"","human_actor":null,"wall_clock_time":""#,
    r#"Z","episode_time":"#,
    r#","forward_delta":"{\"codicil_id\":\""#,
    r#"\",\"content_hash\":\""#,
    r#"\",\"entry_id\":\""#,
    r#"\",\"message_id\":\""#,
    r#"\",\"tombstone_hash\":\""#,
    r#"\"}","reverse_delta":"{}","affected_nodes":[""#,
    r#""],"trigger_context":"api_call","explicit_reason":null,"caught_by":"SYSTEM""#,
    r#","detection_window_open":false,"prior_audit_hash":""#,
    r#"","record_hash":""#,
];

pub(super) fn pack(mut json: &str) -> Vec<u8> {
    let (mut packed, mut ids) = (Vec::new(), Vec::new());
    while let Some(next) = json.chars().next() {
        let length = if let Some(index) = PHRASES.iter().position(|own| json.starts_with(own)) {
            packed.push(PHRASE + index as u8);
            PHRASES[index].len()
        } else if let Some(hash) = opening::<Digest>(json, 64) {
            packed.push(HASH);
            packed.extend(hash.0);
            64
        } else if let Some(id) = opening::<Uuid>(json, 36) {
            match ids.iter().position(|earlier| *earlier == id).map(u8::try_from) {
                Some(Ok(index)) => packed.extend([SAME_ID, index]),
                _ => {
                    packed.push(ID);
                    packed.extend(ids.push_mut(id).as_bytes());
                }
            }
            36
        } else {
            packed.extend(&json.as_bytes()[..next.len_utf8()]);
            next.len_utf8()
        };
        json = &json[length..];
    }
    packed
}

/// The value that `text` opens with, if it is written just as it would be written again.
fn opening<T: std::str::FromStr + ToString>(text: &str, length: usize) -> Option<T> {
    let is_plain = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'-');
    let text = text.get(..length).filter(|text| text.bytes().all(is_plain))?;
    text.parse().ok().filter(|value: &T| value.to_string() == text)
}

/// The JSON again, unless `packed` is damaged.
pub(super) fn unpack(mut packed: &[u8]) -> Option<String> {
    let (mut json, mut ids) = (Vec::new(), Vec::new());
    while let Some(&byte) = packed.split_off_first() {
        let text = match byte {
            HASH => Digest(packed.split_off(..32)?.try_into().ok()?).to_string(),
            ID => ids.push_mut(Uuid::from_slice(packed.split_off(..16)?).ok()?).to_string(),
            SAME_ID => ids.get(usize::from(*packed.split_off_first()?))?.to_string(),
            PHRASE..b' ' => PHRASES.get(usize::from(byte - PHRASE))?.to_string(),
            _ => {
                json.push(byte);
                continue;
            }
        };
        json.extend(text.bytes());
    }
    String::from_utf8(json).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_json_comes_back_as_it_was() {
        let id = "add7e550-5c1f-4b0e-9d53-7a41c2e86b19";
        let lookalikes = [id.to_uppercase(), "a".repeat(65), "-".repeat(64), "Zoë\\u0001".into()];
        let many = String::from_iter((0..600).map(|n| format!("{},", Uuid::from_u128(n % 300))));
        let json = [PHRASES.concat(), id.repeat(2), lookalikes.join(" "), many].concat();
        let packed = pack(&json);
        assert!(packed.len() < json.len() / 3);
        assert_eq!(unpack(&packed), Some(json));
        assert_eq!(unpack(&[ID, 7]).or(unpack(&[SAME_ID, 0])).or(unpack(&[31])), None);
    }
}
