//! How the reader's copy differs from the turn that it is most like.

use encoding::Uuid;

use super::conversation::Conversation;
use crate::proof::Proof;

/// How many characters of each text are quoted.
const QUOTED: usize = 30;

#[derive(Debug)]
pub(crate) struct Difference {
    pub(super) turn: Uuid,
    pub(super) how: How,
}

#[derive(Debug)]
pub(super) enum How {
    /// In a way that no reader sees, in words that follow "your copy".
    Unseen(&'static str),
    /// First at this place, from 1, where each goes on with these words.
    Text { line: usize, column: usize, in_copy: String, in_record: String },
    /// First at this byte, from 1.
    Byte(usize),
}

impl Difference {
    /// `None` unless most of `copy` is in a turn that the intact `proof` shows.
    pub(crate) fn find(copy: &[u8], proof: &Proof) -> Option<Self> {
        let conversations = Conversation::all_in(proof);
        let turns = conversations.iter().flat_map(Conversation::turns);
        let turns =
            Vec::from_iter(turns.filter_map(|placed| placed.turn.id.zip(placed.turn.bytes())));

        let mut decoded = String::new();
        let is_text =
            std::io::Read::read_to_string(&mut encoding::decode(copy), &mut decoded).is_ok();
        let bare_copy = bare(&decoded);
        for &(turn, bytes) in turns.iter().filter(|_| is_text) {
            if let Ok(sealed) = str::from_utf8(bytes)
                && bare(sealed) == bare_copy
            {
                return Some(Self { turn, how: How::Unseen(unseen(copy, &decoded, sealed)) });
            }
        }

        let (turn, sealed) = turns.into_iter().max_by_key(|(_, sealed)| in_common(copy, sealed))?;
        let is_alike = 2 * in_common(copy, sealed) >= copy.len().min(sealed.len()).max(1);
        is_alike.then(|| Self { turn, how: first_difference(copy, sealed) })
    }
}

fn bare(text: &str) -> String {
    text.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n")
}

fn unseen(copy: &[u8], decoded: &str, sealed: &str) -> &'static str {
    let without_line_break = |text: &str| text.trim_end_matches(['\r', '\n']).to_owned();
    if copy != decoded.as_bytes() || sealed.starts_with('\u{feff}') {
        "has the same text, saved in another encoding or with another byte order mark"
    } else if without_line_break(decoded) == without_line_break(sealed)
        && decoded.len() > sealed.len()
    {
        "has an extra line break at its end, and is otherwise the same"
    } else if without_line_break(decoded) == without_line_break(sealed) {
        "lacks a line break at its end, and is otherwise the same"
    } else if decoded.trim() == sealed.trim() {
        "has other blank space at its start or end, and is otherwise the same"
    } else {
        "has the same text with other line endings"
    }
}

fn same_at_start(copy: &[u8], sealed: &[u8]) -> usize {
    copy.iter().zip(sealed).take_while(|(left, right)| left == right).count()
}

/// How many bytes are the same at the start and at the end, blank space there aside.
fn in_common(copy: &[u8], sealed: &[u8]) -> usize {
    let start = same_at_start(copy, sealed);
    let backwards = |bytes: &'_ [u8]| bytes[start..].trim_ascii_end().len() + start;
    let ends = copy[start..backwards(copy)]
        .iter()
        .rev()
        .zip(sealed[start..backwards(sealed)].iter().rev());
    start + ends.take_while(|(left, right)| left == right).count()
}

fn first_difference(copy: &[u8], sealed: &[u8]) -> How {
    let same = same_at_start(copy, sealed);
    let (Ok(copy), Ok(sealed)) = (str::from_utf8(copy), str::from_utf8(sealed)) else {
        return How::Byte(same + 1);
    };
    let before = &copy[..copy.floor_char_boundary(same)];
    let word = before.trim_end_matches(char::is_alphanumeric).len();
    let start = word.max(before.floor_char_boundary(same.saturating_sub(QUOTED / 2)));
    let quote =
        |text: &str| text[start..].chars().take(QUOTED).collect::<String>().replace('\n', "↵");
    How::Text {
        line: before.split('\n').count(),
        column: before.rsplit('\n').next().unwrap_or_default().chars().count() + 1,
        in_copy: quote(copy),
        in_record: quote(sealed),
    }
}
