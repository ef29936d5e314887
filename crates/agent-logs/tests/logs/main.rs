//! Each format, read into a line of text an event.

mod anthropic;
mod events;
mod mcp;
mod openai_chat;
mod openai_responses;

use ctxseal_agent_logs::{Content, Event, Log, Options};

fn read_with(log: impl ToString, options: Options) -> Result<Vec<String>, String> {
    let describe = |event| match event {
        Event::Conversation => "begin".into(),
        Event::Context { provision, content: Content::Bytes(bytes), .. } => {
            format!("{}: {}", provision.entry_type, String::from_utf8_lossy(&bytes))
        }
        Event::Context { provision, content: Content::File(_), .. } => {
            format!("{} from a file", provision.entry_type)
        }
        Event::Context { provision, .. } => format!("{} incomplete", provision.entry_type),
        Event::Segment { content, .. } => format!("wrote: {content}"),
        Event::Signal(text) => format!("signal: {text}"),
        _ => "warning".into(),
    };
    Log::new(log.to_string().as_bytes(), options)
        .map(|item| item.map(|item| describe(item.event)).map_err(|error| error.to_string()))
        .collect()
}

fn read(log: impl ToString) -> Result<Vec<String>, String> {
    read_with(log, Options::default())
}

#[test]
fn an_empty_or_unrecognized_file_says_so() {
    assert_eq!(read("\n\n").unwrap_err(), "the log holds no conversation");
    assert!(read(r#"{"rows": []}"#).unwrap_err().contains("OpenAI Chat Completions"));
    assert_eq!(read(r#"{"type": "summary"}"#).unwrap_err(), "the log holds no conversation");
}
