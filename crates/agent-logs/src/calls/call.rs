//! One call whose halves another reader has already found.

use astp_context::Timestamp;
use encoding::json::Value;

use super::request::{self, SYSTEM_PROMPT, TOOLS};
use crate::{
    Conversation, Place, entry::Origin, message, sink::Sink, table::Outcome, value::items,
};

pub(crate) struct Call<'a> {
    pub conversation: Conversation,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    /// Text, parts, or null.
    pub system: &'a Value,
    pub tools: &'a Value,
    /// Messages or items, of any dialect.
    pub input: &'a [Value],
    pub output: &'a [Value],
    /// Why each input that is missing is.
    pub gaps: &'a [&'a str],
}

pub(crate) fn record(call: Call, sink: &mut Sink) -> Outcome {
    let author = sink.agent().clone();
    sink.begin(Conversation { is_request: true, author, ..call.conversation });
    (sink.time, sink.place) = (call.started, Place::History);
    let system = Origin::ATTACHMENT.titled(SYSTEM_PROMPT);
    match call.system {
        Value::Array(_) => {
            items(call.system).iter().try_for_each(|part| message::part(part, system, sink))?
        }
        text => sink.optional(system, text),
    }
    request::setting(TOOLS, call.tools, sink);
    call.input.iter().try_for_each(|turn| message::turn(turn, sink))?;
    // Nothing shows that what is missing repeats an earlier call's input.
    sink.place = Place::New;
    call.gaps.iter().for_each(|why| sink.gap(Origin::EXTERNAL, why));
    sink.time = call.ended;
    call.output.iter().try_for_each(|turn| message::turn(turn, sink))
}
