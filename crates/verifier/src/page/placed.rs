//! A turn in its place on a page, with how it bears on the other turns there.

use askama::Template;
use astp_context::{EntryType, Role};

use super::{
    article::Article,
    text::Name,
    turn::{Body, Turn, TurnKind},
};
use crate::words::count;

/// The most stretches of turns that a list names.
pub(super) const LISTED: usize = 12;

pub(super) struct Placed<'a> {
    pub turn: Turn<'a>,
    /// Whether a context binds its role.
    pub role_is_sealed: bool,
    /// How many turns, from this one on, stand in an order that nothing sealed.
    pub unordered: usize,
    pub remarks: Vec<Remark<'a>>,
    /// What a reply had before it.
    pub context: Option<Context>,
}

/// What is said above a turn's content. Each number is that of another turn.
pub(super) enum Remark<'a> {
    Fills(usize),
    FilledBy(usize),
    CopyOf(usize),
    /// Another agent wrote these words there.
    WordsOf(&'a str, usize),
    HeldByProvider,
    /// It shares its time with an input, and nothing sealed says which came first.
    Tied,
    Left(Vec<Stretch>),
    NotSent(Vec<Stretch>),
    CameBack(Vec<Stretch>),
    ModelWas(String),
}

pub(super) struct Context {
    pub length: u64,
    pub stretches: Vec<Stretch>,
    pub shows_absence: bool,
}

/// Turns that follow each other among those of one agent.
#[derive(Clone)]
pub(super) struct Stretch {
    pub first: usize,
    pub last: usize,
    pub length: usize,
    /// What they are, or how they stood in a context.
    pub words: String,
    /// For turns that are only counted: the reply under which they are listed. `last` ends them.
    pub listed_under: Option<usize>,
}

impl Stretch {
    pub(super) fn of(number: usize, words: String) -> Self {
        Self { first: number, last: number, length: 1, words, listed_under: None }
    }
}

/// Links to the turns of the conversation with this number.
#[derive(Clone, Copy)]
pub(super) struct Links(pub usize);

impl Links {
    pub(super) fn anchor(self, number: usize) -> String {
        format!("turn-{}-{number}", self.0)
    }

    pub(super) fn to(self, number: &usize) -> String {
        format!("<a href=\"#{}\">turn {number}</a>", self.anchor(*number))
    }

    fn stretch(self, stretch: &Stretch) -> String {
        let Stretch { first, last, length, words, listed_under } = stretch;
        let mut html = match listed_under {
            Some(reply) => {
                let turns = count(*length, "turn", "turns");
                format!("{turns} ending with {}, as listed under {}", self.to(last), self.to(reply))
            }
            None if first == last => self.to(first),
            None if last - first + 1 == *length => {
                format!("{} to {}", self.to(first), self.to(last))
            }
            None => {
                format!("this agent's {length} turns from {} to {}", self.to(first), self.to(last))
            }
        };
        if !words.is_empty() {
            html += &format!(" ({})", Name(words));
        }
        html
    }

    /// The first few of `stretches`, and how many turns the others have.
    pub(super) fn list(self, stretches: &[Stretch]) -> String {
        let (named, others) = stretches.split_at(stretches.len().min(LISTED));
        let named = Vec::from_iter(named.iter().map(|stretch| self.stretch(stretch))).join(", ");
        match others.iter().map(|stretch| stretch.length).sum::<usize>() {
            0 => named,
            more => format!("{named} and {more} more"),
        }
    }
}

#[derive(Template)]
#[template(path = "placed.html", blocks = ["remarks", "context"])]
struct Surroundings<'a> {
    placed: &'a Placed<'a>,
    links: Links,
}

impl<'a> From<Turn<'a>> for Placed<'a> {
    fn from(turn: Turn<'a>) -> Self {
        Self { turn, role_is_sealed: false, unordered: 0, remarks: Vec::new(), context: None }
    }
}

impl Placed<'_> {
    /// Keeps a role that no hash covers only where the sealed type of the entry allows it.
    pub(super) fn settle_role(&mut self) {
        let turn = &mut self.turn;
        let TurnKind::Input(entry_type) = turn.kind else { return };
        if self.role_is_sealed {
            return;
        }
        turn.role = turn.role.filter(|role| role.entry_type() == entry_type);
        // Before roles were recorded, a user's turn was the one with no title or source. Withholding and
        // erasure take those away from any turn.
        let is_bare = turn.title.is_none() && turn.source.is_none() && turn.bytes().is_some();
        if entry_type == EntryType::External && is_bare {
            turn.role.get_or_insert(Role::User);
        }
    }

    /// What a run of such turns is folded away as, if they hold nothing new to read.
    pub(super) fn folds_as(&self) -> Option<&'static str> {
        if self.remarks.iter().any(|remark| matches!(remark, Remark::CopyOf(_))) {
            return Some("carried over from earlier in this conversation");
        }
        matches!(self.turn.body, Body::Withheld).then_some("withheld by the sender")
    }

    /// Its heading, for the middle of a sentence.
    pub(super) fn name(&self) -> String {
        let mut label = self.turn.label();
        if let Some(first) = label.get_mut(..1) {
            first.make_ascii_lowercase();
        }
        label
    }

    pub(super) fn html(&self, links: &Links, names_agent: &bool) -> String {
        let anchor = links.anchor(self.turn.number);
        let surroundings = Surroundings { placed: self, links: *links };
        let mut article = Article::new(&self.turn, &anchor);
        article.names_agent = *names_agent;
        article.mark = "†";
        let role = self.turn.role.map_or("", Role::in_words);
        let shows_title = self.turn.title.is_some_and(|title| !title.eq_ignore_ascii_case(role));
        if shows_title || self.turn.role.is_some() && !self.role_is_sealed {
            article.label_mark = "†";
        }
        article.above = surroundings.as_remarks().to_string();
        article.below = surroundings.as_context().to_string();
        article.to_string()
    }
}
