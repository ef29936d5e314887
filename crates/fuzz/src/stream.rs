//! The streaming reader beside the plain one.

use std::collections::BTreeSet;

use astp_context::{Entry, ProofOfRecord};
use ctxseal_verifier::{Expectations, verify, verify_reader};
use encoding::json::{self, Error, ErrorKind, Sieve};

/// Reading in pieces of any size gives the same record, verdict, error and place as reading whole.
pub fn stream(bytes: &[u8]) {
    let text = str::from_utf8(bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|byte| *byte == b'\n').count();
        Error::from(ErrorKind::NotUtf8).from_line(line)
    });
    let whole = text.clone().and_then(json::from_str_noting_unknown);
    for window in [1 + bytes.len() % 61, 700 + bytes.len() % 4000] {
        assert_eq!(in_pieces(bytes, window), whole);
    }

    let expectations = Expectations::new().explain(true);
    let whole = text.map_err(Into::into).and_then(|text| verify(text, &expectations));
    let streamed = verify_reader(bytes, None, &expectations);
    assert_eq!(
        streamed.map_err(|error| error.to_string()),
        whole.map_err(|error| error.to_string())
    );
}

fn in_pieces(bytes: &[u8], window: usize) -> Result<(ProofOfRecord, BTreeSet<String>), Error> {
    let mut taken = Vec::new();
    let (mut proof, unknown): (ProofOfRecord, _) =
        Sieve::new(bytes, window, usize::MAX)?.read(|array| {
            if array.path() == ["stored", "context_entries"] {
                array.take(|run: Vec<Entry>| run, |run| taken.extend(run));
            }
        })?;
    if let Some(stored) = &mut proof.stored {
        stored.context_entries.splice(..0, taken);
    }
    Ok((proof, unknown))
}
