use serde_json::{Value, json};

use crate::{Record, assistant, completion, jsonl, record, refusal, request, told};

fn chunk(id: &str, delta: Value, finish_reason: Option<&str>) -> Value {
    json!({"id": id, "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})
}

fn anthropic() -> Vec<Value> {
    let start = |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta =
        |index, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
    vec![
        json!({"type": "message_start", "message": {"role": "assistant", "content": []}}),
        start(0, json!({"type": "web_search_tool_result", "content": [{"url": "u"}]})),
        start(1, json!({"type": "text", "text": ""})),
        delta(1, json!({"type": "text_delta", "text": "Ye"})),
        json!({"type": "ping"}),
        delta(1, json!({"type": "text_delta", "text": "s"})),
        start(2, json!({"type": "tool_use", "input": {}})),
        delta(2, json!({"type": "input_json_delta", "partial_json": "{\"a\""})),
        delta(2, json!({"type": "input_json_delta", "partial_json": ":1}"})),
        json!({"type": "content_block_stop", "index": 2}),
        json!({"type": "message_stop"}),
    ]
}

#[test]
fn anthropic_events_make_one_message_however_they_are_saved() {
    let expected = ["< Hi | < {url:u} | > Yes,{arguments:{a:1},type:tool_call}"];
    let framed: String =
        anthropic().iter().map(|event| format!("event: e\ndata: {event}\n\n")).collect();
    assert_eq!(told(&[vec![request("Hi")], anthropic()].concat()), expected);
    assert_eq!(told(&[json!({"request": request("Hi"), "response": anthropic()})]), expected);
    assert_eq!(told(&[json!({"request": request("Hi"), "response": framed})]), expected);
    let log = format!("{}\n{framed}data: [DONE]\n", request("Hi"));
    assert_eq!(crate::Record::of(&[log], Default::default()).unwrap().told(), expected);
}

#[test]
fn streams_that_cannot_be_told_apart_are_refused() {
    let twice = Vec::from_iter(anthropic().into_iter().flat_map(|event| [event.clone(), event]));
    assert!(refusal(jsonl(&twice)).starts_with("line 4: this event follows no start of its own"));
}

#[test]
fn chat_chunks_are_joined_by_their_id() {
    let call = |function| json!({"tool_calls": [{"index": 0, "function": function}]});
    let lines = [
        request("Ann"),
        chunk("a", json!({"role": "assistant", "content": "To "}), None),
        request("Bo"),
        chunk("b", call(json!({"name": "f", "arguments": "["})), None),
        chunk("a", json!({"role": "assistant", "content": "Ann"}), Some("stop")),
        chunk("b", call(json!({"arguments": "1]"})), Some("tool_calls")),
        json!({"id": "b", "choices": [], "usage": {"total_tokens": 9}}),
    ];
    let called = "< Bo | > {arguments:[1],name:f,type:tool_call}";
    assert_eq!(told(&lines), ["< Ann | > To Ann", called]);
}

#[test]
fn a_responses_stream_gives_each_item_once_and_a_cut_one_what_it_has() {
    let state = |kind, output| {
        json!({"type": kind,
        "response": {"id": "r", "object": "response", "output": output}})
    };
    let start = [
        request("Hi"),
        state("response.created", json!([])),
        json!({"type": "response.output_text.delta", "output_index": 0, "delta": "Ye"}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": assistant("Yes")}),
    ];
    for output in [json!([]), json!([assistant("Yes")])] {
        assert_eq!(
            told(&[&start[..], &[state("response.completed", output)]].concat()),
            ["< Hi | > Yes"]
        );
    }
    let cut = record(&start[..3]);
    assert_eq!(cut.told(), ["< Hi | > Ye"]);
    assert!(cut.warnings[0].contains("stops before its end"));
}

#[test]
fn the_raw_text_of_a_response_never_passes_for_the_words_of_a_reply() {
    let read = |body: String| {
        let call = json!({"request": request("a"), "response": {"status": 200, "body": body}});
        let record = Record::of(&[call.to_string()], Default::default()).unwrap();
        (record.told().concat(), record.warnings.len(), record.unknown.len())
    };
    let event = |finish_reason| chunk("c", json!({"content": "b"}), finish_reason);
    let (last, early, whole) = (event(Some("stop")), event(None), completion("b").to_string());
    let answered = |warnings| (String::from("< a | > b"), warnings, 0);
    assert_eq!(read(format!(": waiting\n\ndata: {last}\n\ndata: [DONE]\n")), answered(0));
    assert_eq!(read(format!("\n  \n{whole}")), answered(0));
    assert_eq!(read(format!("data: {early}\n\ndata: {{\"id\": \"c")), answered(1));
    for broken in [format!("data: {{\n\ndata: {last}\n"), whole[..whole.len() - 5].into()] {
        assert_eq!(read(broken.clone()), (format!("< a | < {}", broken.replace('"', "")), 1, 1));
    }
    assert_eq!(told(&[json!({"request": request("a"), "response": ":-)"})]), ["< a | > :-)"]);
}

/// The call that these chunks make, which must be the same as lines of a log and as the text of a response.
fn of_chunks(chunks: &[Value]) -> String {
    let text = String::from_iter(chunks.iter().map(|chunk| format!("data: {chunk}\r\n\r\n")));
    let whole = record(&[json!({"request": request("Hi"), "response": text})]);
    assert_eq!(told(&[&[request("Hi")], chunks].concat()), whole.told());
    assert_eq!(whole.warnings, [""; 0]);
    whole.told().concat()
}

#[test]
fn a_new_id_on_each_chunk_and_azures_filter_chunks_split_nothing() {
    let words = |id, text| chunk(id, json!({"role": "assistant", "content": text}), None);
    let filter =
        json!({"id": "", "choices": [{"index": 0, "content_filter_offsets": {"end_offset": 2}}]});
    let prompt_filter =
        json!({"id": "", "choices": [], "prompt_filter_results": [{"prompt_index": 0}]});
    let end = chunk("3", json!({}), Some("stop"));
    let chunks = [prompt_filter, words("1", "Ye"), filter.clone(), words("2", "s"), end, filter];
    assert_eq!(of_chunks(&chunks), "< Hi | > Yes");
}

#[test]
fn tool_calls_are_told_apart_whatever_their_indexes_and_ids() {
    type Piece<'a> = (Option<u8>, Option<&'a str>, Option<&'a str>, &'a str);
    let calls = |pieces: &[Piece]| {
        let piece = |(index, id, name, arguments): &Piece| {
            let call = json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments}});
            chunk("c", json!({"tool_calls": [call]}), None)
        };
        let chunks = pieces.iter().map(piece).chain([chunk("c", json!({}), Some("tool_calls"))]);
        of_chunks(&Vec::from_iter(chunks)).replace(",type:tool_call", "").replace("< Hi | > ", "")
    };
    let [a, b, f] = ["a", "b", "f"].map(Some);
    let two = "{arguments:{},id:a,name:f},{arguments:{},id:b,name:f}";
    for index in [Some(0), None] {
        assert_eq!(calls(&[(index, a, f, "{}"), (index, b, f, "{}")]), two);
        assert_eq!(
            calls(&[
                (index, a, f, "{"),
                (index, None, None, "}"),
                (index, b, f, ""),
                (index, None, None, "{}")
            ]),
            two
        );
        let one = "{arguments:{},id:a,name:f}";
        assert_eq!(calls(&[(index, a, f, "{"), (index, b, f, "}")]), one);
        assert_eq!(calls(&[(index, a, f, ""), (index, b, f, "{"), (index, f, f, "}")]), one);
        assert_eq!(calls(&[(index, a, f, ""), (index, b, None, "{}"), (index, f, None, "")]), one);
        let interleaved = [(a, f, "{"), (b, f, "{"), (a, None, "}"), (b, None, "}")];
        assert_eq!(calls(&interleaved.map(|(id, name, text)| (index, id, name, text))), two);
        for (first, second) in [("", "{}"), ("", ""), ("{", "{}"), ("{}", "")] {
            assert_eq!(
                calls(&[(index, a, f, first), (index, b, f, second)]),
                format!("{{arguments:{first},id:a,name:f}},{{arguments:{second},id:b,name:f}}")
            );
        }
        assert_eq!(
            calls(&[(index, None, f, "{}"), (index, None, f, ""), (index, None, None, "{}")]),
            "{arguments:{},name:f},{arguments:{},name:f}"
        );
    }
    assert_eq!(
        calls(&[
            (Some(0), a, f, "{"),
            (Some(1), b, f, "{"),
            (Some(0), None, None, "}"),
            (Some(1), None, None, "}")
        ]),
        two
    );
}

#[test]
fn geminis_chunks_make_one_reply() {
    let gemini = |text, reason: Option<&str>| {
        let content = json!({"role": "model", "parts": [{"text": text}]});
        json!({"candidates": [{"content": content, "finishReason": reason}]})
    };
    assert_eq!(of_chunks(&[gemini("Ye", None), gemini("s", Some("STOP"))]), "< Hi | > Yes");
}

#[test]
fn geminis_sources_are_kept_from_every_chunk() {
    let citing = |sources: Value| {
        let grounding = json!({"groundingChunks": sources});
        json!({"candidates": [{"content": {"parts": []}, "groundingMetadata": grounding}]})
    };
    let end =
        json!({"candidates": [{"content": {"parts": [{"text": "Yes"}]}, "finishReason": "STOP"}]});
    for later in [json!(["b"]), json!(["a", "b"])] {
        let chunks = [citing(json!(["a"])), citing(later), end.clone()];
        assert_eq!(of_chunks(&chunks), "< Hi | < {groundingChunks:[a,b]} | > Yes");
    }
}

#[test]
fn the_words_beside_an_error_are_kept() {
    let last = chunk("c", json!({"content": "s"}), Some("error"));
    let last = crate::with(last, json!({"error": {"message": "busy"}}));
    let record = record(&[request("Hi"), chunk("c", json!({"content": "Ye"}), None), last]);
    assert_eq!(record.told(), ["< Hi | > Yes"]);
    assert!(record.warnings[0].contains("stops before its end"));
}

#[test]
fn ollamas_chunks_never_pass_for_replies() {
    let piece = |text, done: bool| json!({"model": "m", "message": assistant(text), "done": done});
    assert!(refusal(jsonl(&[piece("Ye", false), piece("s", true)])).contains("Ollama"));
}
