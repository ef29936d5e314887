//! Whether one stored value holds a text, however it is spelled there.

use std::{borrow::Cow, collections::HashSet, iter::successors, ops::Range};

use memchr::memmem::Finder;

use super::{
    Query,
    encodings::Encoding,
    unescape,
    words::{self, UNKNOWN},
};

/// How many levels of escapes within escapes are undone.
const MAX_NESTING: usize = 8;
/// How many characters of a long line are shown on each side of a match.
const CONTEXT: usize = 80;

/// What searching one value has shown.
#[derive(Debug, Default)]
pub(super) struct Outcome {
    pub found: bool,
    /// Some of it is not text, so it may hold what was not found.
    pub opaque: bool,
    /// Each line that has a match, if the query asks for them.
    pub lines: Vec<String>,
}

pub(super) struct Matcher<'a> {
    query: &'a Query,
    /// The folded text; and, if it has spaces, the same with `+` for each, as a form sends it.
    folded: Vec<Finder<'static>>,
    /// The longest part of the folded text that neither a `+` nor an escape such as `\n` can hide.
    anchor: Finder<'static>,
    /// The text as it was typed, in each encoding. Nothing else can be sought in what is not text.
    typed: [Finder<'static>; 3],
    scratch: String,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(query: &'a Query) -> Self {
        let finder = |needle: &[u8]| Finder::new(needle).into_owned();
        let folded = query.case.fold(&query.text, &mut String::new()).to_owned();
        let parts = folded.split(unescape::ESCAPED).flat_map(|part| part.split(' '));
        let anchor = parts.max_by_key(|part| part.len()).unwrap_or("");
        let mut spellings = vec![folded.clone(), folded.replace(' ', "+")];
        spellings.dedup();
        // Of an accent alone nothing is left, and nothing would be found everywhere.
        spellings.retain(|spelling| !spelling.is_empty());
        Self {
            query,
            folded: spellings.iter().map(|spelling| finder(spelling.as_bytes())).collect(),
            anchor: finder(anchor.as_bytes()),
            typed: Encoding::TEXT.map(|encoding| finder(&encoding.encode(&query.text))),
            scratch: String::new(),
        }
    }

    /// Searches a value that is all at hand.
    pub(super) fn whole(&mut self, bytes: &[u8]) -> Outcome {
        let mut outcome = Outcome::default();
        self.window(bytes, Encoding::of(bytes), Cut::default(), &mut outcome);
        outcome.without_repeats()
    }

    /// Searches a long value in windows, which overlap by more than any spelling of the text takes.
    pub(super) fn chunks<E>(
        &mut self,
        chunks: impl Iterator<Item = Result<Vec<u8>, E>>,
    ) -> Result<Outcome, E> {
        let overlap = (self.query.text.len() + 4) << (MAX_NESTING + 2);
        let mut outcome = Outcome::default();
        let mut window = Vec::new();
        let mut encoding = None;
        let mut cut = Cut::default();
        let mut chunks = chunks.peekable();
        while let Some(chunk) = chunks.next().filter(|_| self.query.lines || !outcome.found) {
            let searched = window.len().saturating_sub(overlap);
            if window.is_empty() {
                window = chunk?;
            } else {
                window.drain(..searched);
                window.extend(chunk?);
            }
            cut = Cut { start: cut.start || searched > 0, end: chunks.peek().is_some() };
            let encoding = *encoding.get_or_insert_with(|| Encoding::of(&window));
            self.window(&window, encoding, cut, &mut outcome);
        }
        Ok(outcome.without_repeats())
    }

    fn window(&mut self, bytes: &[u8], encoding: Encoding, cut: Cut, outcome: &mut Outcome) {
        if encoding != Encoding::Binary {
            let text = encoding.decode(bytes);
            // A window's ends may fall within a character.
            let is_text =
                !matches!(&text, Cow::Owned(text) if text.trim_matches(UNKNOWN).contains(UNKNOWN));
            self.spellings(text, cut, outcome);
            if is_text {
                return;
            }
        }
        outcome.opaque = true;
        for (index, encoding) in Encoding::TEXT.into_iter().enumerate() {
            if let Some(at) = self.typed[index].find(bytes) {
                let aligned = if encoding == Encoding::Utf8 { bytes } else { &bytes[at % 2..] };
                self.spellings(encoding.decode(aligned), cut, outcome);
            }
        }
    }

    /// Searches `text`, and then what is left each time that its escapes are undone.
    fn spellings(&mut self, mut text: Cow<str>, cut: Cut, outcome: &mut Outcome) {
        let Query { case, whole_word, lines: wants_lines, .. } = *self.query;
        if whole_word {
            cut.mark(&mut text);
        }
        let mut best = Vec::new();
        for _ in 0..=MAX_NESTING {
            let folded = case.fold(&text, &mut self.scratch);
            let may_hold_it = self.anchor.find(folded.as_bytes()).is_some();
            let mut matches = Vec::new();
            for spelling in self.folded.iter().filter(|_| may_hold_it) {
                let limit = if wants_lines { usize::MAX } else { 1 };
                let mut unfold = case.unfolder(&text);
                let found = occurrences(spelling, folded)
                    .filter(|found| !whole_word || words::is_whole(folded, found.clone()));
                for found in found.take(limit) {
                    matches.push(if wants_lines {
                        unfold(found.start)..unfold(found.end)
                    } else {
                        found
                    });
                }
            }
            // Folding joins a letter with its accent, but the bytes as typed are always a match.
            if matches.is_empty() && !whole_word && !text.is_ascii() {
                matches.extend(occurrences(&self.typed[0], &text).next());
            }
            outcome.found |= !matches.is_empty();
            if outcome.found && !wants_lines {
                return;
            }
            if matches.len() >= best.len() {
                best = Vec::from_iter(matches.into_iter().map(|found| line_of(&text, found)));
            }
            let may_hide_it = may_hold_it || unescape::may_hide_letters(&text);
            match may_hide_it.then(|| unescape::once(&text)).flatten() {
                Some(unescaped) => text = unescaped.into(),
                None => break,
            }
        }
        outcome.lines.extend(best);
    }
}

/// Every place where `needle` starts, since one that is no whole word may overlap one that is.
fn occurrences<'a>(needle: &'a Finder, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let from = move |start: usize| Some(start + needle.find(text.as_bytes().get(start..)?)?);
    successors(from(0), move |last| from(last + 1))
        .filter(|start| text.is_char_boundary(*start))
        .map(|start| start..start + needle.needle().len())
}

/// The line around `found`, with `…` where a long one is cut.
fn line_of(text: &str, found: Range<usize>) -> String {
    let in_line = |character: &char| !['\n', '\r'].contains(character);
    let side = |characters: &mut dyn Iterator<Item = char>| {
        let mut side = Vec::from_iter(characters.take_while(in_line).take(CONTEXT + 1));
        if let Some(last) = side.get_mut(CONTEXT) {
            *last = '…';
        }
        side
    };
    let before = side(&mut text[..found.start].chars().rev()).into_iter().rev();
    let after = side(&mut text[found.end..].chars());
    String::from_iter(before.chain(text[found].chars()).chain(after)).trim().into()
}

/// At which of its ends a window is cut off from the rest of its value.
#[derive(Debug, Clone, Copy, Default)]
struct Cut {
    start: bool,
    end: bool,
}

impl Cut {
    /// Keeps a cut from passing for the end of a word. The neighbouring window sees what is there.
    fn mark(self, text: &mut Cow<str>) {
        if self.start {
            text.to_mut().insert(0, UNKNOWN);
        }
        if self.end {
            text.to_mut().push(UNKNOWN);
        }
    }
}

impl Outcome {
    fn without_repeats(mut self) -> Self {
        if self.lines.len() > 1 {
            let mut seen = HashSet::new();
            self.lines.retain(|line| seen.insert(line.clone()));
        }
        self
    }
}
