//! Reading a tombstone's audit record as schema 2 packed it, for the migration.
//!
//! It is the record's JSON with ids and hashes as raw bytes, and each stock phrase as one byte.
//! The markers are control characters, which JSON never has raw.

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

/// The JSON again, unless `packed` is damaged.
pub(super) fn unpack(mut packed: &[u8]) -> Option<Vec<u8>> {
    let mut json = Vec::new();
    let mut ids = Vec::new();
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
    Some(json)
}
