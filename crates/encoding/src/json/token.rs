//! The tokens of RFC 8259, read from a string.

use std::borrow::Cow;

use super::{BYTES_PER_VALUE, Error, ErrorKind, MAX_DEPTH, MAX_VALUES, Number, number::Repr};

const ONES: u64 = u64::MAX / 255;

/// The length of the leading run with no `"`, `\` or control character, found a word at a time.
#[inline(always)]
pub(super) fn plain_run(bytes: &[u8]) -> usize {
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES << 7);
    let (words, tail) = bytes.as_chunks();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let special =
            below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5C), 1);
        if special != 0 {
            return index * 8 + special.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|byte| !matches!(byte, ..0x20 | b'"' | b'\\')).count()
}

/// Refuses more values than a text of this `length` may have.
#[inline]
pub(super) fn admit(values: usize, length: usize) -> Result<(), Error> {
    if values > MAX_VALUES.max(length / BYTES_PER_VALUE) {
        return Err(ErrorKind::TooManyValues.into());
    }
    Ok(())
}

pub(super) struct Tokens<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    /// How many values were built.
    values: usize,
    /// How many lone surrogates were replaced with U+FFFD, if they are to be.
    pub(super) replacements: Option<usize>,
}

impl<'a> Tokens<'a> {
    /// Runs `read` over `text`, and gives an error the line where reading stopped.
    pub(super) fn over<T>(
        text: &'a str,
        read: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut tokens = Self::resume(text, 0, 0);
        read(&mut tokens).map_err(|error| {
            let read = text.as_bytes()[..tokens.at].trim_ascii_end();
            let at_end = tokens.rest().is_empty();
            let read = if at_end { read } else { &text.as_bytes()[..tokens.at] };
            error.from_line(1 + memchr::memchr_iter(b'\n', read).count())
        })
    }

    /// Starts at the byte `at`, inside `depth` brackets.
    pub(super) fn resume(text: &'a str, at: usize, depth: usize) -> Self {
        Self { text, at, depth, values: 0, replacements: None }
    }

    pub(super) fn at(&self) -> usize {
        self.at
    }

    pub(super) fn depth(&self) -> usize {
        self.depth
    }

    pub(super) fn values(&self) -> usize {
        self.values
    }

    /// Counts a value that is about to be built.
    #[inline]
    pub(super) fn count_value(&mut self) -> Result<(), Error> {
        self.values += 1;
        self.admit(self.values)
    }

    /// Refuses to hold more values than this text may have.
    #[inline]
    pub(super) fn admit(&self, values: usize) -> Result<(), Error> {
        admit(values, self.text.len())
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// Runs `read`, and returns the text that it consumed.
    pub(super) fn span(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<&'a str, Error> {
        self.peek();
        let start = self.at;
        read(self)?;
        Ok(&self.text[start..self.at])
    }

    /// Skips whitespace and shows the next byte.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> Option<u8> {
        let (bytes, mut at) = (self.text.as_bytes(), self.at);
        loop {
            match bytes.get(at) {
                Some(b' ' | b'\t' | b'\r') => at += 1,
                // Indentation is a quarter of a typical proof; step over it a word at a time.
                Some(b'\n') => {
                    let word =
                        bytes[at + 1..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word));
                    at += 1 + (word ^ (ONES * 0x20)).trailing_zeros() as usize / 8;
                }
                next => {
                    self.at = at;
                    return next.copied();
                }
            }
        }
    }

    /// Steps over `"name":` if that is next, as it is when a struct's members come in order.
    #[inline(always)]
    pub(super) fn eat_key(&mut self, name: &str) -> bool {
        let found = self.peek() == Some(b'"')
            && self.rest()[1..]
                .strip_prefix(name.as_bytes())
                .is_some_and(|rest| rest.starts_with(b"\":"));
        self.at += if found { name.len() + 3 } else { 0 };
        found
    }

    #[cold]
    pub(super) fn expected(&self, what: &'static str) -> Error {
        if self.rest().is_empty() { ErrorKind::Truncated } else { ErrorKind::Syntax(what) }.into()
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.rest().first() == Some(&byte);
        self.at += usize::from(found);
        found
    }

    pub(super) fn end(&mut self) -> Result<(), Error> {
        self.peek().map_or(Ok(()), |_| Err(self.expected("nothing after the value")))
    }

    #[inline(always)]
    pub(super) fn literal(&mut self, word: &'static str) -> Result<(), Error> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected("a value")) }
    }

    /// Steps over `word` if that is next.
    #[inline(always)]
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        let found = self.rest().starts_with(word.as_bytes());
        self.at += if found { word.len() } else { 0 };
        found
    }

    /// Steps into the array or object whose bracket was just peeked.
    #[inline]
    pub(super) fn open(&mut self) -> Result<(), Error> {
        if self.depth == MAX_DEPTH {
            return Err(ErrorKind::TooDeep.into());
        }
        self.depth += 1;
        self.at += 1;
        Ok(())
    }

    /// Steps to item `index`, or past the `close` bracket if there is none.
    #[inline(always)]
    pub(super) fn has_item(&mut self, index: usize, close: u8) -> Result<bool, Error> {
        self.peek();
        if self.eat(close) {
            self.depth -= 1;
            Ok(false)
        } else if index == 0 || self.eat(b',') {
            Ok(true)
        } else {
            Err(self.expected("a comma or a closing bracket"))
        }
    }

    /// Reads a key and its colon. `None` is a key with a lone surrogate.
    #[inline]
    pub(super) fn key(&mut self) -> Result<Option<Cow<'a, str>>, Error> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        let key = self.string()?;
        self.peek();
        if self.eat(b':') { Ok(key) } else { Err(self.expected("a colon")) }
    }

    /// Reads the string whose quote was just peeked. `None` is a string with a lone surrogate.
    #[inline(always)]
    pub(super) fn string(&mut self) -> Result<Option<Cow<'a, str>>, Error> {
        self.at += 1;
        let run = self.run();
        if self.eat(b'"') { Ok(Some(run.into())) } else { self.escaped_string(run) }
    }

    #[inline(always)]
    fn run(&mut self) -> &'a str {
        let start = self.at;
        self.at += plain_run(self.rest());
        &self.text[start..self.at]
    }

    #[inline(never)]
    fn escaped_string(&mut self, start: &str) -> Result<Option<Cow<'a, str>>, Error> {
        let mut text = String::from(start);
        let mut decodable = true;
        while !self.eat(b'"') {
            if !self.eat(b'\\') {
                return Err(
                    self.expected("a closing quote before the line break or control character")
                );
            }
            match (self.escape()?, &mut self.replacements) {
                (Some(character), _) => text.push(character),
                (None, Some(replacements)) => {
                    *replacements += 1;
                    text.push(char::REPLACEMENT_CHARACTER);
                }
                (None, None) => decodable = false,
            }
            text.push_str(self.run());
        }
        Ok(decodable.then_some(text.into()))
    }

    fn escape(&mut self) -> Result<Option<char>, Error> {
        let character = match self.rest().first() {
            Some(b'u') => return self.unicode_escape(),
            Some(&byte @ (b'"' | b'\\' | b'/')) => byte.into(),
            Some(b'b') => '\x08',
            Some(b'f') => '\x0C',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            _ => return Err(self.expected("an escape; a backslash itself is written twice")),
        };
        self.at += 1;
        Ok(Some(character))
    }

    fn unicode_escape(&mut self) -> Result<Option<char>, Error> {
        let unit = |bytes: &[u8]| {
            bytes
                .get(..4)?
                .iter()
                .try_fold(0, |unit, &digit| Some(unit * 16 + char::from(digit).to_digit(16)?))
        };
        let first =
            unit(&self.rest()[1..]).ok_or_else(|| self.expected("four hexadecimal digits"))?;
        self.at += 5;
        if let 0xD800..0xDC00 = first
            && let Some(second @ 0xDC00..0xE000) = self.rest().strip_prefix(b"\\u").and_then(unit)
        {
            self.at += 6;
            return Ok(char::from_u32(0x1_0000 + ((first - 0xD800) << 10) + (second - 0xDC00)));
        }
        Ok(char::from_u32(first))
    }

    pub(super) fn number(&mut self) -> Result<Number, Error> {
        let start = self.at;
        let negative = self.eat(b'-');
        if !self.eat(b'0') {
            self.digits(if negative { "a digit" } else { "a value" })?;
        }
        let integer_end = self.at;
        if self.eat(b'.') {
            self.digits("a digit")?;
        }
        if self.eat(b'e') || self.eat(b'E') {
            let _signed = self.eat(b'+') || self.eat(b'-');
            self.digits("a digit")?;
        }
        let text = &self.text[start..self.at];
        Ok(Number(if self.at == integer_end {
            text.parse().map_or_else(|_| Repr::LongInteger(text.into()), Repr::Integer)
        } else {
            Repr::Double(text.parse().or(Err(ErrorKind::NumberOutOfRange))?)
        }))
    }

    fn digits(&mut self, what: &'static str) -> Result<(), Error> {
        let count = self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count == 0 { Err(self.expected(what)) } else { Ok(()) }
    }
}
