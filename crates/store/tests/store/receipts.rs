//! What a receipt says of each conversation.

use astp_context::{ErasedConversation, ErasureReceipt};
use ctxseal_store::*;

use crate::{
    fixture::*,
    privacy::{LONG_AGO, about, labelled},
};

#[test]
fn a_receipt_says_for_each_conversation_what_went_and_whether_that_was_all() {
    let (_folder, mut store, _) = open();
    let [whole, partly] = ["person-a", "person-b"].map(|name| about(&mut store, name, LONG_AGO));
    let turns = store.conversation(partly).unwrap();
    store.erase(&[turns[0].id], &erasure()).unwrap();
    store.erase(&[turns[1].id, turns[2].id], &erasure().request("dsr-2")).unwrap();
    store.erase_episodes(&labelled("subject=person-a"), &erasure()).unwrap();
    store.seal(partly, Posture::None).unwrap();

    let (json, totals) = store.receipt_to_draw(Some("dsr-1")).unwrap();
    let receipt: ErasureReceipt = serde_json::from_str(&json).unwrap();
    assert_eq!((totals.erased, receipt.entries.len(), receipt.messages.len()), (3, 2, 1));
    assert_eq!(receipt.pending.len(), if store.is_shared() { 3 } else { 0 });
    assert!(receipt.leaves().eq(receipt.log.erasures.iter().map(|logged| logged.leaf())));
    assert_eq!(
        receipt.conversations,
        [
            ErasedConversation {
                episode_id: whole,
                whole: true,
                labels: Some(1),
                sources: Some(2)
            },
            ErasedConversation {
                episode_id: partly,
                whole: false,
                labels: Some(0),
                sources: Some(1)
            },
        ]
    );
    assert_eq!(store.receipt_to_draw(None).unwrap().1.erased, 4);
    assert_eq!(store.receipt_to_draw(Some("dsr-3")).unwrap_err().code(), "nothing_erased");
}
