//! Telling invisible characters that hide or reorder text from those that ordinary writing uses.

use encoding::{Run, runs};
use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};

/// More direction marks in a row than any formatter writes could spell out a message.
const MAX_MARKS_IN_A_ROW: usize = 4;

/// The tags that turn a black flag into that of England, Scotland or Wales.
const FLAGS: [&str; 3] = [
    "\u{e0067}\u{e0062}\u{e0065}\u{e006e}\u{e0067}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}",
];

/// Cuts `text` into what is shown as its reader saw it, and what must be spelled out.
pub(super) fn pieces(text: &str) -> Vec<Run<'_>> {
    let mut pieces = Vec::new();
    for line in text.split_inclusive('\n') {
        let is_honest = marks_are_honest(line);
        let mut start = 0;
        for (at, mark) in line.match_indices(is_direction_mark) {
            add_unmarked(&line[start..at], &mut pieces);
            pieces.push(if is_honest { Run::Visible(mark) } else { Run::Invisible(mark) });
            start = at + mark.len();
        }
        add_unmarked(&line[start..], &mut pieces);
    }
    pieces
}

/// Whether any of `text` must be spelled out.
pub(super) fn is_in(text: &str) -> bool {
    pieces(text).iter().any(|piece| matches!(piece, Run::Invisible(_)))
}

/// Whether `character` could change the direction of the text around it.
pub(super) fn sets_direction(character: char) -> bool {
    is_direction_mark(character)
        || matches!(bidi_class(character), BidiClass::R | BidiClass::AL | BidiClass::AN)
}

fn add_unmarked<'a>(text: &'a str, pieces: &mut Vec<Run<'a>>) {
    let mut before = None;
    for run in runs(text) {
        let (Run::Visible(characters) | Run::Invisible(characters)) = run;
        pieces.push(if is_ordinary(before, characters) { Run::Visible(characters) } else { run });
        before = characters.chars().next_back();
    }
}

/// Whether these invisible characters are part of ordinary writing, after the character `before`.
fn is_ordinary(before: Option<char>, run: &str) -> bool {
    // Thai and Lao, Burmese, and Khmer.
    let scripts = ['\u{e00}'..='\u{eff}', '\u{1000}'..='\u{109f}', '\u{1780}'..='\u{17ff}'];
    let is_written_without_spaces = |letter| scripts.iter().any(|script| script.contains(&letter));
    match run {
        "\u{feff}" => matches!(before, None | Some('"')),
        "\u{ad}" => before.is_some_and(char::is_alphabetic),
        "\u{200b}" => before.is_some_and(is_written_without_spaces),
        _ => before == Some('🏴') && FLAGS.contains(&run),
    }
}

fn is_direction_mark(character: char) -> bool {
    matches!(character,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether a line's direction marks leave each word and number readable as it was written.
fn marks_are_honest(line: &str) -> bool {
    if !line.contains(is_direction_mark) {
        return true;
    }
    let mut in_a_row = line.split(|character| !is_direction_mark(character));
    if in_a_row.any(|marks| marks.chars().count() > MAX_MARKS_IN_A_ROW)
        || line.contains('\u{202e}')
        || !isolates_are_closed(line)
    {
        return false;
    }

    let levels = ParagraphBidiInfo::new(line, None).levels;
    let mut letters = Vec::new();
    let mut digits = Vec::new();
    let mut has_right_to_left = false;
    for (at, character) in line.char_indices().filter(|(_, found)| !is_direction_mark(*found)) {
        match bidi_class(character) {
            BidiClass::R | BidiClass::AL if levels[at].is_ltr() => return false,
            BidiClass::R | BidiClass::AL => has_right_to_left = true,
            BidiClass::L => letters.push(at),
            BidiClass::EN | BidiClass::AN => digits.push(at),
            _ => {}
        }
    }
    // A price may put its currency first. Only right-to-left writing gives cause to swap two words or two
    // numbers, and nothing does to reorder one.
    let pairs = letters.windows(2).chain(digits.windows(2));
    let mut swapped = pairs.filter(|pair| change_places(pair[0], pair[1], &levels));
    swapped.all(|pair| has_right_to_left && !splits_a_word(&line[pair[0]..pair[1]]))
}

/// Whether `text` is a letter or a digit, and then marks that stand inside its word or number.
fn splits_a_word(text: &str) -> bool {
    let is_inside = |found: char| is_direction_mark(found) || matches!(found, '.' | ',' | ':');
    text.contains(is_direction_mark) && text.chars().skip(1).all(is_inside)
}

/// An isolate that is left open, or closed twice, would reach into the sentence around the text.
fn isolates_are_closed(line: &str) -> bool {
    let depth = line.chars().try_fold(0_usize, |depth, character| match character {
        '\u{2066}'..='\u{2068}' => Some(depth + 1),
        '\u{2069}' => depth.checked_sub(1),
        _ => Some(depth),
    });
    depth == Some(0)
}

/// Two characters change places if the lowest level from one to the other is right-to-left.
fn change_places(first: usize, second: usize, levels: &[Level]) -> bool {
    levels[first..=second].iter().min().is_some_and(|level| level.is_rtl())
}
