//! The readers of log files and of HTTP bodies.

use astp_context::{Call, Content, Given, LoggedTurn, Outcome, Part, Report};
use ctxseal_agent_logs::{
    Format, Found, Options, Reader,
    wire::{Answer, Protocol, Request},
};

/// Under any format, a log ends at its first error, its calls are sound, and its turns have their agents.
pub fn logs(bytes: &[u8]) {
    for (index, format) in Format::ALL.iter().copied().map(Some).chain([None, None]).enumerate() {
        let mut options = Options::default();
        options.format = format;
        options.bind_source_version = index % 2 == 1;
        let mut reader = Reader::new(options);
        let mut steps = reader.read(bytes, None);
        let Ok(mut found) = steps.by_ref().collect::<Result<Vec<_>, _>>() else {
            assert!(steps.next().is_none());
            continue;
        };
        drop(steps);
        found.extend(reader.finish());
        for step in found {
            assert!(step.log == 0 && step.line > 0);
            match step.found {
                Found::Report(Report::Call(call)) => is_sound(&call),
                Found::Report(Report::Excerpt(excerpt)) => {
                    assert!(!excerpt.turns.is_empty() || excerpt.has_unread_input);
                    let is_from_events = excerpt.labels == Default::default()
                        && bytes.windows(4).any(|word| word == b"kind");
                    for turn in excerpt.turns.iter().filter(|_| !is_from_events) {
                        match turn {
                            LoggedTurn::Given(Given { provision, .. }) => {
                                assert!(
                                    provision.role.is_some()
                                        && provision.provided_to.starts_with("assistant")
                                );
                            }
                            LoggedTurn::Written { author, .. } => {
                                assert!(author.starts_with("assistant"))
                            }
                        }
                    }
                }
                _ => {}
            }
        }
    }
}

/// The first line is a request, and the rest its answer. However much of the answer comes, the call is sound
/// and keeps the history that was sent.
pub fn wire(bytes: &[u8]) {
    let (request, body) =
        bytes.split_at(bytes.iter().position(|byte| *byte == b'\n').unwrap_or(bytes.len()));
    for protocol in [Protocol::OpenAiChat, Protocol::OpenAiResponses, Protocol::Gemini] {
        let request = Request::read(Some(protocol), request);
        for length in [body.len(), body.len() * 2 / 3, body.len() / 3] {
            let answer =
                Answer { status: 200, body: &body[..length], is_whole: length == body.len() };
            let call = request.clone().answer(answer).call;
            is_sound(&call);
            assert_eq!(call.history, request.sent.call.history);
            assert!(call.setup.starts_with(&request.sent.call.setup));
        }
    }
}

/// Each input has a role, each gap a cause and each reply a part, and a failed call has no reply.
pub(crate) fn is_sound(call: &Call) {
    let mut inputs: Vec<&Given> = call.setup.iter().chain(&call.fetched).collect();
    for part in &call.history {
        match part {
            Part::Given(given) => inputs.push(given),
            Part::Echo(echo) => assert!(!echo.parts.is_empty()),
            Part::Held { .. } => {}
        }
    }
    for Given { provision, content } in inputs {
        assert!(provision.role.is_some());
        assert!(*content != Content::Missing || provision.title.is_some());
    }
    assert!(call.replies.iter().all(|reply| !reply.parts.is_empty()));
    assert!(call.outcome != Outcome::Failed || call.replies.is_empty());
    assert!(call.started_at <= call.ended_at || call.ended_at.is_none());
}
