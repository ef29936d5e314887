use crate::*;

fn candidate(value: f64) -> Candidate {
    let signals = vec![
        signal(SignalType::SemanticSimilarity, 0.3, value),
        signal(SignalType::SharedArtifact, 0.7, value),
    ];
    Candidate::new(new_link(), signals, Thresholds::default()).unwrap()
}

#[test]
fn sg_001_every_contributing_signal_is_recorded() {
    let (link, event) = candidate(0.9).accept(id(1), OPEN, act(0)).unwrap();
    assert_eq!(
        (link.is_inferred, link.link_strength.get(), &link.inference_signals[..]),
        (true, 0.9, candidate(0.9).signals())
    );
    assert_eq!(link.inference_threshold, Some(Thresholds::default().discovery));
    assert_eq!(
        keys(event.forward.pointer("/inference_signals/1").unwrap()),
        ["computed_at", "signal_type", "signal_value", "signal_weight"]
    );

    let mut reordered = link.clone();
    reordered.inference_signals.reverse();
    assert!(Form::ALL.iter().all(|form| reordered.hash(*form) != link.hash(*form)));
    assert_eq!(
        Candidate::new(new_link(), vec![], Thresholds::default()),
        Err(Violation::NoSignals)
    );
    let too_heavy = vec![signal(SignalType::SharedArtifact, 1e300, 1e300)];
    assert_eq!(
        Candidate::new(new_link(), too_heavy, Thresholds::default()).unwrap_err().code(),
        "out_of_range"
    );
}

#[test]
fn sg_002_a_proposal_records_its_decision() {
    let members = "link_id composite_score inference_signals discovery_threshold_at_creation auto_accept_threshold_at_creation score signals threshold";
    carries(&candidate(0.75).propose(id(1), OPEN).unwrap(), "LINK_PROPOSED", members);
    for value in [0.7499, 0.9] {
        assert_eq!(candidate(value).propose(id(1), OPEN), Err(Violation::WrongSideOfThreshold));
    }
    assert_eq!(candidate(0.8999).accept(id(1), OPEN, act(0)), Err(Violation::WrongSideOfThreshold));
}

#[test]
fn sg_003_a_sub_threshold_candidate_is_recorded() {
    carries(
        &candidate(0.7499).reject(OPEN).unwrap(),
        "CANDIDATE_REJECTED",
        "episode_pair score inference_signals discovery_threshold_at_creation",
    );
    assert_eq!(candidate(0.75).reject(OPEN), Err(Violation::WrongSideOfThreshold));
}

#[test]
fn sg_001_a_score_read_from_json_is_recomputed() {
    let mut json = serde_json::to_value(candidate(0.8)).unwrap();
    assert_eq!(serde_json::from_value::<Candidate>(json.clone()).unwrap(), candidate(0.8));
    json["link"]["link_strength"] = 1.0.into();
    let error = serde_json::from_value::<Candidate>(json).unwrap_err();
    assert!(error.to_string().contains("weighted sum"), "{error}");
}

#[test]
fn sg_004_a_rejection_names_its_proposal() {
    let mut proposal = Proposal::new(id(7), candidate(0.8), id(1));
    let event = proposal.reject(RejectionReason::NotRelated, act(1)).unwrap();
    carries(&event, "LINK_REJECTED", "link_id rejected_by rejection_reason reason");
    assert_eq!(event.forward["proposed_audit_event_id"], id(7).into());
    assert_eq!(
        proposal.reject(RejectionReason::NotRelated, act(2)),
        Err(Violation::AlreadyDecided(id(7)))
    );
    assert_eq!(proposal.accept(OPEN, act(2)), Err(Violation::AlreadyDecided(id(7))));
}
