use ctxseal_agent_logs::{
    Action, Options,
    otel::{Call, Export, Signal},
};

/// In either encoding, each call is one conversation, and is the same after waiting on disk and after
/// its request is sent again.
pub fn otlp(bytes: &[u8]) {
    for signal in [Signal::Traces, Signal::Logs] {
        let from_json = str::from_utf8(bytes).ok().map(|text| Export::from_json(text, signal));
        for export in
            from_json.into_iter().chain([Export::from_protobuf(bytes.to_vec(), signal)]).flatten()
        {
            assert_eq!(export.rejected > 0, export.rejection.is_some());
            export.calls.iter().for_each(holds_of);
        }
    }
}

fn holds_of(call: &Call) {
    let steps = call.steps(&Options::default());
    let is_begin = |index: &usize| matches!(steps[*index].action, Action::Begin(_));
    assert!((0..steps.len()).filter(is_begin).eq([0]));
    let mut kept = Call::from_line(&call.to_line()).expect("its own line");
    kept.absorb(call.clone());
    assert_eq!((kept.id(), kept.awaits()), (call.id(), call.awaits()));
    assert_eq!(kept.steps(&Options::default()), steps);
}
