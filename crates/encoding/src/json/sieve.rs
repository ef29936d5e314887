//! Reading a document that is too long to hold, by taking the items out of its long arrays.
//!
//! Only an item that reads without fault is ever taken out, and never the last. Whatever is wrong with
//! the document is therefore still in the rest, where the plain reader finds it.

use std::{collections::BTreeSet, io::Read};

use serde::de::DeserializeOwned;

use super::{
    Error,
    deserialize::read,
    read::skip,
    runs::{MAX_RUNS, followed_item, runs},
    token::{Tokens, admit},
    window::Window,
};

/// No token needs this many bytes past where its reading stopped, to be known whole or wrong.
const LOOKAHEAD: usize = 16;

/// One document, read from a stream a window at a time.
///
/// ```
/// use std::collections::BTreeMap as Map;
///
/// let document = r#"{"sales": [{"sum": 1}, {"sum": 2}, {"sum": 4}]}"#;
/// let (mut sieve, mut count) = (encoding::json::Sieve::new(document.as_bytes(), 16, 64)?, 0);
/// let (rest, _unknown): (Map<String, Vec<Map<String, u8>>>, _) = sieve.read(|array| {
///     array.take(|sales: Vec<Map<String, u8>>| sales.len(), |run| count += run)
/// })?;
/// assert_eq!((count, rest["sales"].len()), (2, 1));
/// # Ok::<(), encoding::json::Error>(())
/// ```
#[derive(Debug)]
pub struct Sieve<R> {
    window: Window<R>,
    at: usize,
    depth: usize,
    /// The keys that lead to where reading stands.
    path: Vec<String>,
    cuts: Vec<Cut>,
    /// The values and bytes that were taken out.
    values_cut: usize,
    bytes_cut: usize,
    unknown: BTreeSet<String>,
}

/// Where the first items of an array were.
#[derive(Debug)]
struct Cut {
    at: usize,
    path: Vec<String>,
    items: usize,
    lines: usize,
}

/// An array that a [`Sieve`] has reached, and that lies in no other array.
#[derive(Debug)]
pub struct Array<'a, R> {
    sieve: &'a mut Sieve<R>,
    outcome: &'a mut Result<(), Stop>,
}

#[derive(Debug)]
enum Stop {
    /// The text that is held has a fault.
    Fault,
    Unreadable(Error),
}

impl<R: Read> Array<'_, R> {
    /// The keys that lead to it.
    pub fn path(&self) -> Vec<&str> {
        self.sieve.path.iter().map(String::as_str).collect()
    }

    /// Takes its leading objects out, in runs. `T` must be what the document's own type reads them as.
    ///
    /// `digest` is given each run, across threads under the `rayon` feature, and also runs that turn
    /// out to be none. `keep` is given the digests of the true ones, in order.
    pub fn take<T: DeserializeOwned, U: Send>(
        self,
        digest: impl Fn(Vec<T>) -> U + Sync,
        keep: impl FnMut(U),
    ) {
        *self.outcome = self.sieve.take(digest, keep);
    }
}

impl<R: Read> Sieve<R> {
    /// Reads the first `window` bytes. At most `limit` bytes of the document are ever held.
    pub fn new(reader: R, window: usize, limit: usize) -> Result<Self, Error> {
        let mut window = Window::new(reader, window, limit);
        window.fill_to(1)?;
        let (path, cuts, unknown) = Default::default();
        Ok(Self { window, at: 0, depth: 0, path, cuts, values_cut: 0, bytes_cut: 0, unknown })
    }

    /// The text that is held: at first how the document begins, and after [`Self::read`] its rest.
    pub fn text(&self) -> &str {
        &self.window.text
    }

    /// The whole text, with nothing taken out.
    pub fn whole(mut self) -> Result<String, Error> {
        self.window.fill_to(usize::MAX).map(|()| self.window.text)
    }

    /// Offers each array to `visit`, and reads the rest of the document as a `T`.
    ///
    /// The unknown members, or the error and its place, are those that
    /// [`from_str_noting_unknown`](super::from_str_noting_unknown) gives for the whole. The
    /// exception is the limit on values, which the items taken must keep for the text read so far.
    pub fn read<T: DeserializeOwned>(
        &mut self,
        mut visit: impl FnMut(Array<R>),
    ) -> Result<(T, BTreeSet<String>), Error> {
        match self.walk(&mut visit).and_then(|()| self.step(|tokens| tokens.end())) {
            Ok(()) => {}
            Err(Stop::Fault) => self.window.drain()?,
            Err(Stop::Unreadable(error)) => return Err(error),
        }
        let mut stopped_at = 0;
        let rest = Tokens::over(&self.window.text, |tokens| {
            let rest = read(tokens, &mut self.unknown).and_then(|rest| tokens.end().map(|()| rest));
            stopped_at = tokens.at();
            rest
        });
        let before = self.cuts.iter().filter(|cut| cut.at <= stopped_at);
        let restore = |error: Error, cut: &Cut| {
            error.from_line(1 + cut.lines).after_items(&cut.path, cut.items)
        };
        Ok((rest.map_err(|error| before.fold(error, restore))?, std::mem::take(&mut self.unknown)))
    }

    fn walk(&mut self, visit: &mut impl FnMut(Array<R>)) -> Result<(), Stop> {
        let mut index = 0;
        match self.step(|tokens| Ok(tokens.peek()))? {
            Some(b'{') => {
                self.step(|tokens| tokens.open())?;
                while self.step(|tokens| tokens.has_item(index, b'}'))? {
                    let key = self.step(|tokens| Ok(tokens.key()?.map(String::from)))?;
                    self.path.push(key.ok_or(Stop::Fault)?);
                    self.walk(visit)?;
                    self.path.pop();
                    index += 1;
                }
            }
            Some(b'[') => {
                self.step(|tokens| tokens.open())?;
                let mut outcome = Ok(());
                visit(Array { sieve: self, outcome: &mut outcome });
                outcome?;
                while self.step(|tokens| tokens.has_item(index, b']'))? {
                    self.step(skip)?;
                    index += 1;
                }
            }
            _ => self.step(skip)?,
        }
        Ok(())
    }

    fn take<T: DeserializeOwned, U: Send>(
        &mut self,
        digest: impl Fn(Vec<T>) -> U + Sync,
        mut keep: impl FnMut(U),
    ) -> Result<(), Stop> {
        self.step(|tokens| Ok(tokens.peek()))?;
        let (at, size, cut) = (self.at, self.window.size, self.cuts.len());
        self.cuts.push(Cut { at, path: self.path.clone(), items: 0, lines: 0 });
        // Looking at the next item brings all of it into the window, so each round takes at least that.
        while self.look(|tokens| followed_item::<T>(tokens, &mut BTreeSet::new()))?.0.is_some() {
            self.window.fill_to(at + size / 2).map_err(Stop::Unreadable)?;
            let (text, mut end) = (&self.window.text, at);
            let count = ((text.len() - at) / size.div_ceil(MAX_RUNS)).min(MAX_RUNS);
            for run in runs(text, at, self.depth, count, &digest) {
                self.cuts[cut].items += run.items;
                self.cuts[cut].lines += run.lines;
                self.window.lines_cut += run.lines;
                self.values_cut += run.items + run.values;
                self.unknown.extend(run.unknown);
                keep(run.digest);
                end = run.end;
            }
            admit(self.values_cut, self.bytes_cut + text.len()).map_err(Stop::Unreadable)?;
            self.bytes_cut += end - at;
            self.window.text.drain(at..end);
        }
        // A document that repeats one key could otherwise fill memory with empty cuts.
        self.cuts.pop_if(|cut| cut.items == 0);
        Ok(())
    }

    /// Runs `read` where reading stands, and moves on to where it ended.
    fn step<T>(&mut self, read: impl Fn(&mut Tokens) -> Result<T, Error>) -> Result<T, Stop> {
        let value;
        (value, self.at, self.depth) = self.look(read)?;
        Ok(value)
    }

    /// Runs `read` where reading stands, with more text until the end of the window cannot have misled it.
    fn look<T>(
        &mut self,
        read: impl Fn(&mut Tokens) -> Result<T, Error>,
    ) -> Result<(T, usize, usize), Stop> {
        loop {
            let length = self.window.text.len();
            let mut tokens = Tokens::resume(&self.window.text, self.at, self.depth);
            let outcome = read(&mut tokens);
            if self.window.ended || tokens.at() + LOOKAHEAD <= length {
                return Ok((outcome.or(Err(Stop::Fault))?, tokens.at(), tokens.depth()));
            }
            let doubled = length.saturating_add(length - self.at + 1);
            self.window.fill_to(doubled).map_err(Stop::Unreadable)?;
        }
    }
}
