//! One spelling for each text, so that a byte search finds all the others.

use unicode_normalization::{
    IsNormalized, UnicodeNormalization,
    char::{canonical_combining_class, is_combining_mark},
    is_nfkc_quick,
};

/// Whether upper and lower case are told apart, and accents with them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Case {
    Matters,
    Ignored,
}

impl Case {
    /// `text` in NFKC, which all four normal forms share, and without case or accents if those are ignored.
    pub(super) fn fold<'a>(self, text: &'a str, folded: &'a mut String) -> &'a str {
        if self == Self::Matters && text.is_ascii() {
            return text;
        }
        folded.clear();
        let mut rest = text;
        while !rest.is_empty() {
            // The last ASCII letter of a run may be the base of an accent that follows it.
            let ascii = ascii_prefix(rest.as_bytes());
            let plain = if ascii == rest.len() { ascii } else { ascii.saturating_sub(1) };
            let other = rest.bytes().skip(ascii).take_while(|byte| !byte.is_ascii()).count();
            folded.push_str(&rest[..plain]);
            self.fold_unicode(&rest[plain..ascii + other], folded);
            rest = &rest[ascii + other..];
        }
        if self == Self::Ignored {
            folded.make_ascii_lowercase();
        }
        folded
    }

    fn fold_unicode(self, text: &str, folded: &mut String) {
        match self {
            Self::Matters if is_nfkc_quick(text.chars()) == IsNormalized::Yes => {
                folded.push_str(text)
            }
            Self::Matters => folded.extend(text.nfkc()),
            Self::Ignored => {
                let letters = text.nfkd().filter(|character| !is_accent(*character)).nfc();
                for letter in letters.flat_map(caseless) {
                    match plain_spelling(letter) {
                        Some(plain) => folded.push_str(plain),
                        None => folded.push(letter),
                    }
                }
            }
        }
    }

    /// Turns rising offsets in the folded `text` into offsets in `text` itself.
    pub(super) fn unfolder(self, text: &str) -> impl FnMut(usize) -> usize {
        let mut original = 0;
        let mut folded = 0;
        let mut scratch = String::new();
        move |offset| {
            while folded < offset && original < text.len() {
                let rest = &text[original..];
                let next = rest.char_indices().skip(1).find(|(_, next)| !joins_the_last(*next));
                let letter = &rest[..next.map_or(rest.len(), |(at, _)| at)];
                folded += self.fold(letter, &mut scratch).len();
                original += letter.len();
            }
            original
        }
    }
}

/// An accent, or the vowel or final consonant of a Hangul syllable.
pub(super) fn joins_the_last(character: char) -> bool {
    is_combining_mark(character) || ('\u{1160}'..='\u{11ff}').contains(&character)
}

/// Going through upper case joins `ß` with `ss` and `ς` with `σ`.
fn caseless(character: char) -> impl Iterator<Item = char> {
    character.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase)
}

/// The classes 7 to 9 are no accents: they make other letters, in Indic scripts and in kana.
fn is_accent(character: char) -> bool {
    !matches!(canonical_combining_class(character), 0 | 7..=9)
}

/// How people type the letters that Unicode does not split into a base and an accent.
fn plain_spelling(letter: char) -> Option<&'static str> {
    Some(match letter {
        'æ' => "ae",
        'đ' | 'ð' => "d",
        'ħ' => "h",
        'ł' => "l",
        'ø' => "o",
        'œ' => "oe",
        'þ' => "th",
        _ => return None,
    })
}

fn ascii_prefix(bytes: &[u8]) -> usize {
    const BLOCK: usize = 64;
    let blocks = bytes.as_chunks::<BLOCK>().0.iter().take_while(|block| block.is_ascii()).count();
    blocks * BLOCK + bytes[blocks * BLOCK..].iter().take_while(|byte| byte.is_ascii()).count()
}
