//! A conversation, built turn by turn and sealed.

use astp_context::{
    Before, Capture, ContextTree, Entry, EntryProof, EntryType, Episode, InputsHash, ListedPlace,
    Message, MessageProof, MessageTombstone, Opening, Outcome, Place, PlaceHash, Posture,
    ProofOfRecord, ProvenRun, ProvenTurn, Role, Run, Salt, Seal, SealedCall, SeenBy, Segment,
    SideChannel, TimeSource, Tombstone, Transcript, TurnProof, Uuid, Verifiability,
    astp_core::protocol::audit::{Record, Stamp},
    commit, commit_message, entry_hashes,
};
use ctxseal_verifier::{
    Evidence, Expectations, Finding, SigningKey, Timestamp, Verdict, Witness, verify,
};
use encoding::sha3;
use serde_json::Value;

pub(crate) const EPISODE: Uuid = Uuid::from_u128(0xe0);

pub(crate) fn at() -> Timestamp {
    "2026-03-03T10:00:00Z".parse().unwrap()
}

pub(crate) fn key(seed: u8) -> SigningKey {
    SigningKey::from_bytes(&[seed; 32])
}

#[derive(Clone)]
pub(crate) struct Conversation {
    pub episode: Episode,
    pub messages: Vec<Message>,
    pub openings: Vec<Opening>,
    pub agent: &'static str,
    /// Whether its leaves are those that version wrote.
    pub is_from_0_1: bool,
    places: Vec<ListedPlace>,
    erased: Vec<Uuid>,
    turns: u8,
}

impl Conversation {
    pub(crate) fn new() -> Self {
        Self::of(EPISODE)
    }

    pub(crate) fn of(episode_id: Uuid) -> Self {
        Self {
            episode: Episode::new(episode_id),
            messages: Vec::new(),
            openings: Vec::new(),
            agent: "agent",
            is_from_0_1: false,
            places: Vec::new(),
            erased: Vec::new(),
            turns: 0,
        }
    }

    fn next(&mut self) -> (Uuid, Salt) {
        self.turns += 1;
        (
            Uuid::from_u128(self.episode.episode_id.as_u128() << 16 | u128::from(self.turns)),
            [self.turns; 32].into(),
        )
    }

    pub(crate) fn given(&mut self, entry_type: EntryType, content: impl AsRef<[u8]>) -> &mut Entry {
        let ((id, salt), content) = (self.next(), content.as_ref().to_vec());
        let content_hash = commit(Some(&salt), &content).unwrap();
        self.openings.push(Opening { id, salt: Some(salt), content });
        self.episode.entries.push_mut(Entry {
            entry_id: id,
            episode_id: self.episode.episode_id,
            entry_type,
            provided_to: self.agent.into(),
            provided_at: at(),
            provided_before_sequence_index: None,
            capture: Capture::Captured {
                content_hash,
                salted: true,
                verifiability: Verifiability::Verifiable,
            },
            media_type: None,
            source_version_hash: None,
            resolves: None,
            side: SideChannel::default(),
        })
    }

    pub(crate) fn user(&mut self, text: &str) -> Uuid {
        self.given(EntryType::External, text).entry_id
    }

    fn next_index(&self) -> u64 {
        (self.episode.segments.len() + self.episode.excluded.len()) as u64
    }

    /// Binds the inputs so far to the next segment, and gives its index and their ids.
    fn bind(&mut self) -> (u64, Vec<Uuid>) {
        let index = self.next_index();
        let unbound = self
            .episode
            .entries
            .iter_mut()
            .filter(|entry| entry.provided_before_sequence_index.is_none());
        let bind = |entry: &mut Entry| {
            entry.provided_before_sequence_index = Some(index);
            entry.entry_id
        };
        (index, unbound.map(bind).collect())
    }

    pub(crate) fn reply(&mut self, text: &str) -> Uuid {
        self.write(text, None)
    }

    /// An input of a call.
    pub(crate) fn turn(&mut self, role: Role, text: &str) -> Place {
        let entry = self.given(role.entry_type(), text);
        entry.side.role = Some(role);
        Place { turn_id: entry.entry_id, role, parts: None, held_by_provider: false }
    }

    /// The reply to a call with this context, and its place in a later one.
    pub(crate) fn call(&mut self, context: &[&Place], text: &str) -> Place {
        self.call_with(context, text, |_| ())
    }

    pub(crate) fn call_with(
        &mut self,
        context: &[&Place],
        text: &str,
        change: fn(&mut SealedCall),
    ) -> Place {
        let mut last = None::<(u64, PlaceHash)>;
        for &place in context {
            let listed =
                ListedPlace { previous: last.map(|(index, _)| index), place: place.clone() };
            let known = self.places.iter().position(|other| *other == listed);
            let index = known.unwrap_or(self.places.len());
            if known.is_none() {
                self.places.push(listed);
            }
            last = Some((index as u64, place.hash(last.map(|(_, hash)| hash))));
        }
        let mut call = SealedCall {
            model: Some("model-a".into()),
            outcome: Outcome::Complete,
            response_id: None,
            seen_by: SeenBy::Proxy,
            started_at: None,
            ended_at: None,
            context: Vec::from_iter(
                last.map(|(_, last)| Run { last, length: context.len() as u64 }),
            ),
        };
        change(&mut call);
        let turn_id = self.write(text, Some(call));
        Place { turn_id, role: Role::Assistant, parts: None, held_by_provider: false }
    }

    fn write(&mut self, text: &str, call: Option<SealedCall>) -> Uuid {
        let (id, salt) = self.next();
        let (index, inputs) = self.bind();
        let message = self.messages.push_mut(Message {
            message_id: id,
            sequence_index: Some(index),
            author: self.agent.into(),
            written_at: at(),
            time_source: TimeSource::Given,
            text_hash: commit_message(&salt, text.as_bytes()).unwrap(),
            before: call
                .map_or(Before::Inputs(InputsHash::of(&inputs)), |call| Before::Call(call.into())),
        });
        let mut leaf = message.segment(self.episode.episode_id).unwrap();
        if !self.is_from_0_1 {
            leaf.schema_version = SealedCall::SCHEMA_VERSION.into();
        }
        self.episode.segments.push(leaf);
        self.openings.push(Opening { id, salt: Some(salt), content: text.into() });
        id
    }

    /// A working note, which takes a sequence index, or else a signal, which has no author.
    pub(crate) fn aside(&mut self, is_note: bool, text: &str) {
        let ((id, salt), index) = (self.next(), self.next_index());
        let message = self.messages.push_mut(Message {
            message_id: id,
            sequence_index: is_note.then_some(index),
            author: if is_note { "agent" } else { "" }.into(),
            written_at: at(),
            time_source: TimeSource::Given,
            text_hash: commit_message(&salt, text.as_bytes()).unwrap(),
            before: Before::Inputs(InputsHash::of(&[])),
        });
        let set = if is_note { &mut self.episode.excluded } else { &mut self.episode.signals };
        set.push(message.hash().0);
        self.openings.push(Opening { id, salt: Some(salt), content: text.into() });
    }

    pub(crate) fn plain_reply(&mut self, text: &str) -> Uuid {
        let ((id, _), (index, _)) = (self.next(), self.bind());
        self.episode
            .segments
            .push(Segment::new(id, index, sha3(text)).under(self.episode.episode_id));
        id
    }

    pub(crate) fn erase(&mut self, id: Uuid) {
        self.openings.retain(|opening| opening.id != id);
        let entry = self.episode.entries.iter_mut().find(|entry| entry.entry_id == id);
        entry.into_iter().for_each(|entry| entry.erase().unwrap());
        self.erased.push(id);
    }

    pub(crate) fn seal(&self) -> Seal {
        self.episode.seal(Posture::AllExternal, at()).unwrap()
    }

    pub(crate) fn trusting_its_root(&self) -> Expectations<'static> {
        Expectations::new().roots([self.seal().episode_root_hash.0])
    }

    fn tombstone(&self, entry_id: Uuid) -> Option<Tombstone> {
        let entry = self.episode.entries.iter().find(|entry| entry.entry_id == entry_id)?;
        entry.is_erased().then(|| Tombstone {
            tombstone_id: Uuid::from_u128(entry_id.as_u128() + 0x1000),
            episode_id: self.episode.episode_id,
            entry_id,
            entry_hash: entry.hash(None),
            erased_at: at(),
            erasure_authority: "GDPR-Art17".into(),
            erasure_request_id: "dsr-7".into(),
            erased_by: "privacy-desk".into(),
        })
    }

    fn message_tombstone(&self, message_id: Uuid) -> Option<MessageTombstone> {
        let message = self.messages.iter().find(|message| message.message_id == message_id)?;
        self.erased.contains(&message_id).then(|| MessageTombstone {
            tombstone_id: Uuid::from_u128(message_id.as_u128() + 0x1000),
            episode_id: self.episode.episode_id,
            message_id,
            message_hash: message.hash(),
            erased_at: at(),
            erasure_authority: "GDPR-Art17".into(),
            erasure_request_id: "dsr-8".into(),
            erased_by: "privacy-desk".into(),
        })
    }

    pub(crate) fn export(&self) -> ProofOfRecord {
        let mut proof = ProofOfRecord::full(self.episode.clone(), self.seal());
        let (mut codicils, mut audit) = (Vec::new(), Vec::<Record>::new());
        for &id in &self.erased {
            let of_entry =
                self.tombstone(id).map(|tombstone| (tombstone.codicil(), tombstone.append_event()));
            let of_message = self
                .message_tombstone(id)
                .map(|tombstone| (tombstone.codicil(), tombstone.append_event()));
            let (codicil, event) = of_entry.or(of_message).unwrap();
            let stamp = Stamp { audit_id: id, agent_id: "privacy-desk", session_id: id, at: at() };
            audit.push(event.after(audit.last(), stamp).unwrap());
            codicils.push(codicil);
        }
        proof.messages = self.messages.clone();
        proof.places = self.places.clone();
        proof.codicils = Some(codicils);
        proof.audit = Some(audit);
        proof
    }

    pub(crate) fn entry_proof(&self, id: Uuid) -> EntryProof {
        let entry = self.episode.entries.iter().find(|entry| entry.entry_id == id).unwrap();
        let tree = ContextTree::new(
            &entry_hashes(self.episode.episode_id, &self.episode.entries).unwrap(),
        );
        let mut proof =
            EntryProof::new(self.seal(), entry.clone(), tree.inclusion(entry.hash(None)).unwrap());
        proof.tombstone = self.tombstone(id).map(Into::into);
        proof
    }

    pub(crate) fn transcript(&self, withheld: &[Uuid]) -> Transcript {
        Transcript::new(self.export(), self.openings.clone(), |id| withheld.contains(&id))
    }

    pub(crate) fn page(&self, withheld: &[Uuid]) -> String {
        Evidence::new(vec![self.transcript(withheld)], at(), "evidence.html").page()
    }

    /// The proof of a reply and its context, with every text that remains.
    pub(crate) fn context_proof(&self, reply: &Place, context: &[&Place]) -> MessageProof {
        let opening = |id| self.openings.iter().find(|opening| opening.id == id);
        let revealed = |id| {
            let mut proof = self.message_proof(id);
            proof.content = opening(id).map(|opening| opening.content.clone());
            proof
        };
        let proven = |&place: &&Place| {
            let id = place.turn_id;
            if place.role == Role::Assistant {
                return ProvenTurn {
                    place: place.clone(),
                    turn: TurnProof::Message(revealed(id).into()),
                };
            }
            let mut proof = self.entry_proof(id);
            proof.salt = opening(id).and_then(|opening| opening.salt.clone());
            proof.content = opening(id).map(|opening| opening.content.clone());
            ProvenTurn { place: place.clone(), turn: TurnProof::Entry(proof.into()) }
        };
        let mut proof = revealed(reply.turn_id);
        proof.context =
            Some(vec![ProvenRun { after: None, turns: context.iter().map(proven).collect() }]);
        proof
    }

    /// With the salt, if it remains.
    pub(crate) fn message_proof(&self, id: Uuid) -> MessageProof {
        let mut proof =
            MessageProof::new(self.episode.episode_id, self.seal(), &self.episode.segments, id)
                .unwrap();
        proof.message = self.messages.iter().find(|message| message.message_id == id).cloned();
        proof.salt = self
            .openings
            .iter()
            .find(|opening| opening.id == id)
            .and_then(|opening| opening.salt.clone());
        proof.tombstone = self.message_tombstone(id);
        proof
    }
}

pub(crate) fn json(document: impl serde::Serialize) -> Value {
    serde_json::to_value(document).unwrap()
}

pub(crate) fn witnessed(document: &Value, name: &str, seed: u8) -> Value {
    let witness = Witness::new(name, key(seed));
    let signed =
        ctxseal_verifier::witness(&document.to_string(), &Expectations::new(), &witness, at());
    serde_json::from_str(&signed.unwrap().document).unwrap()
}

pub(crate) fn verdict(document: impl serde::Serialize, expectations: &Expectations) -> Verdict {
    verify(&json(document).to_string(), expectations).unwrap()
}

#[track_caller]
pub(crate) fn shows_in_order(page: &str, texts: &[&str]) {
    let mut rest = page;
    for text in texts {
        rest = rest.split_once(text).unwrap_or_else(|| panic!("no {text} in {rest:.3000}")).1;
    }
}

/// What a reader of the page sees, on one line.
pub(crate) fn words(page: &str) -> String {
    let main = page.split_once("<main>").unwrap().1.split_once("</main>").unwrap().0;
    let text = String::from_iter(
        main.split('<').map(|part| part.split_once('>').map_or(part, |(_, text)| text)),
    );
    Vec::from_iter(text.split_whitespace()).join(" ").replace("&#39;", "'").replace("&#34;", "\"")
}

pub(crate) fn codes(findings: &[Finding]) -> Vec<&'static str> {
    findings.iter().map(|finding| finding.code).collect()
}
