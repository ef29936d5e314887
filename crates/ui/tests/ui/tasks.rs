//! What happens when the store changes in the middle of a task.

use ctxseal_store::{
    EntryType, Erasure, Posture, Provision,
    astp_context::{Call, Given, Part, Reply, Role},
};

use crate::fixture::Site;

#[test]
fn an_erasure_takes_only_what_was_reviewed() {
    let mut site = Site::new();
    let (_, turns) = site.conversation("c-1", "first");
    let client = site.client("e");
    let review = client.submit("/erase", "label=subject%3Dc-1");
    let confirmation =
        || format!("authority=a&request=r&sure=on&plan={}", client.get(&review).field("plan"));
    let stale = confirmation();
    site.conversation("c-1", "second");
    assert_eq!(client.post(&review, &stale).status, 409);
    assert_eq!(client.post(&review, &confirmation().replace("sure=on", "")).status, 400);
    assert_eq!(site.store.erasures(None).unwrap(), []);

    assert_eq!(client.submit(&review, &confirmation()), "/receipts?request=r");
    assert_eq!(site.store.erasures(None).unwrap().len(), 6);
    assert_eq!(site.store.turn(turns[1]).unwrap().erasure.unwrap().erased_by, "privacy");
}

#[test]
fn nothing_ticked_never_means_everything() {
    let mut site = Site::new();
    site.conversation("c-1", "private");
    let client = site.client("e");
    assert_eq!(client.post("/hand-over", "").status, 400);
    assert_eq!(client.post("/excerpt", "").status, 400);
    assert_eq!(client.get(&client.submit("/erase", "turn=")).status, 400);
    let other_task = client.submit("/filter", "label=subject%3Dc-1").replace("filter", "hand-over");
    assert_eq!(client.post(&other_task, "").status, 404);
}

#[test]
fn evidence_keeps_the_ticks_of_other_pages_and_takes_no_later_conversation() {
    let mut site = Site::new();
    let (_, first) = site.conversation("c-1", "my card is 4111");
    let (second, turns) = site.conversation("c-1", "my bag is lost");
    let client = site.client("r");
    let draft = client.submit("/hand-over", "label=subject%3Dc-1");
    client.submit(&draft, &format!("shown={0}&withhold={0}&go=episode%3D{second}", first[1]));
    site.conversation("c-1", "nobody reviewed this");

    let evidence = client.post(&draft, &format!("shown={}", turns[1]));
    assert_eq!(evidence.header("content-disposition"), "attachment; filename=\"evidence.html\"");
    let has = ["my bag is lost", "card is 4111", "nobody reviewed"]
        .map(|text| evidence.body.contains(text));
    assert_eq!(has, [true, false, false]);
    assert_eq!(site.client("r").post(&draft, "").status, 404);
}

#[test]
fn results_of_a_search_lose_what_is_erased_meanwhile() {
    let mut site = Site::new();
    let (_, turns) = site.conversation("c-1", "a needle and a secret");
    let client = site.client("r");
    let results = client.submit("/search", "text=needle");
    assert!(!results.contains("needle") && client.get(&results).body.contains("and a secret"));
    site.store.erase(&[turns[1]], &Erasure::under("a").request("r").by("b")).unwrap();
    assert!(!client.get(&results).body.contains("secret"));
}

#[test]
fn a_long_turn_is_a_download_and_never_a_page() {
    let mut site = Site::new();
    let episode = site.store.begin("agent").unwrap();
    let html = "<script>".repeat((1 << 20) + 1);
    let id = site
        .store
        .provide(episode, Provision::new(EntryType::Attachment, "agent"), &*html)
        .unwrap();
    let client = site.client("r");
    let page = client.get(&format!("/conversations/{episode}")).body;
    assert!(page.len() < 10_000 && page.contains(&format!("/files/{id}")));
    let file = client.get(&format!("/files/{id}"));
    assert_eq!(file.header("content-type"), "application/octet-stream");
    assert!(file.header("content-disposition").starts_with("attachment") && file.body == html);
}

#[test]
fn a_context_with_a_result_that_the_provider_fetched_is_not_called_whole() {
    let mut site = Site::new();
    let mut call = Call::new("agent");
    call.history.push(Part::Given(Given::text(Role::User, "Will it rain?")));
    call.fetched.push(Given::text(Role::Provider, "A forecast"));
    call.replies.push(Reply::text("No."));
    let episode = site.store.record_call(call).unwrap().episode_id.unwrap();
    let reply = site.store.conversation(episode).unwrap().last().unwrap().id;
    let page = site.client("r").get(&format!("/replies/{reply}")).body;
    assert!(page.contains("cannot show that something was absent"), "{page}");
}

#[test]
fn a_part_that_loses_only_copies_is_not_said_to_go_whole() {
    let mut site = Site::new();
    let mut call = Call::new("agent");
    call.labels.session = Some("s-1".into());
    call.history.push(Part::Given(Given::text(Role::User, "Where is my bag?")));
    let mut next = call.clone();
    call.replies.push(Reply::text("In Oslo."));
    let first = site.store.record_call(call).unwrap().episode_id.unwrap();
    site.store.seal(first, Posture::DeclaredOnly).unwrap();
    next.history.push(Part::Echo(Reply::text("In Oslo.")));
    next.history.push(Part::Given(Given::text(Role::User, "Send it home.")));
    next.replies.push(Reply::text("I will."));
    site.store.record_call(next).unwrap();

    let client = site.client("e");
    let review = |form: &str| client.get(&client.submit("/erase", form)).body;
    assert!(review(&format!("episode={first}")).contains("only its copies in the others"));
    assert!(review("label=session%3Ds-1").contains("Everything in these conversations goes"));
}

#[test]
fn a_first_reply_does_not_say_that_nothing_left_the_context() {
    let mut site = Site::new();
    let (_, turns) = site.conversation("c-1", "first");
    let page = site.client("r").get(&format!("/replies/{}", turns[2])).body;
    assert!(page.contains("first reply in this part") && !page.contains("No longer there"));
}
