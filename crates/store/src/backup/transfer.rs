//! Copying a store row by row, into an empty one in another kind of database.

use ctxseal_db::{
    Db, EpisodeKey, EpisodeRow, Handle, Kept, Place, Shelf, TipRow, Track, each_entry, pages,
};
use encoding::nfc;

use crate::{Result, erase::holds, log::Tree};

/// `from` is in a transaction that reads, and `to` in one that writes. Kept trees are left behind,
/// since they are built again when needed.
pub(crate) fn transfer(from: &Db, to: &Db) -> Result<()> {
    for key in from.episode_keys()? {
        episode(from, to, &EpisodeRow::at(from, key)?)?;
    }
    let mut copied = Ok(());
    from.each_record(&mut |record| {
        if copied.is_ok() {
            copied = to.insert_record(&nfc(&record.chain_key), &record);
        }
    })?;
    copied?;
    to.set_clock(from.clock()?)?;
    from.each_receipt(&mut |key, note| to.set_receipt(key, note))?;
    from.settings()?.iter().try_for_each(|(name, value)| to.set_setting(name, Some(value)))?;
    holds::copy(from, to)?;

    from.links(None)?.iter().try_for_each(|link| to.insert_link(link))?;
    from.proposals()?.iter().try_for_each(|proposal| to.insert_proposal(proposal))?;
    from.memberships(None)?.iter().try_for_each(|record| to.insert_membership(record))?;
    from.declarations(None)?.iter().try_for_each(|record| to.insert_declaration(record))?;

    for page in pages(0..from.log_size()?) {
        to.insert_leaves(&Tree(from).rows(page)?)?;
    }
    from.log_identity()?.iter().try_for_each(|identity| to.insert_log_identity(identity))?;
    to.replace_checkpoints(&from.checkpoints()?)
}

fn episode(from: &Db, to: &Db, row: &EpisodeRow) -> Result<()> {
    let (episode_id, workspace_id) = (row.episode_id, row.workspace_id.as_deref());
    to.insert_episode(episode_id, &row.authored_by, workspace_id, row.opened_at)?;
    let key = EpisodeRow::get(to, episode_id)?.key;
    row.first_turn_at.map_or(Ok(()), |at| to.set_first_turn(key, at, row.first_turn_source))?;
    row.seal.iter().try_for_each(|seal| to.set_seal(key, seal))?;
    if row.awaits_witnesses {
        to.set_awaits_witnesses(key, true)?;
    }
    if row.seal_is_lost {
        to.set_seal_is_lost(key)?;
    }

    let moved = |place: Place| Place { episode: key, ..place };
    each_entry(from, row.key, 0, |mut entry| {
        [entry.content, entry.salt, entry.source, entry.title] =
            values(from, to, key, entry.kept())?;
        entry.place = moved(entry.place);
        to.insert_entry(&entry).map(drop)
    })?;
    for track in [Track::Segments, Track::Signals] {
        for mut node in row.nodes(from, track)? {
            [node.content, node.salt, _, _] = values(from, to, key, node.kept())?;
            node.place = moved(node.place);
            to.insert_node(&node)?;
        }
    }
    for &track in Track::ALL {
        for mut erasure in from.erasures(row.key, track)? {
            erasure.place = moved(erasure.place);
            to.insert_erasure(&erasure)?;
        }
    }
    for mut operation in from.operations(row.key)? {
        operation.place = moved(operation.place);
        to.insert_operation(&operation)?;
    }
    from.tip(row.key)?.map_or(Ok(()), |tip| to.set_tip(&TipRow { episode: key, ..tip }))?;
    from.labels(row.key)?.iter().try_for_each(|label| to.insert_label(key, label))?;
    from.witnesses(episode_id)?.iter().try_for_each(|record| to.insert_witness(record).map(drop))
}

/// Copies a turn's content, salt, source and title, and gives their new handles.
fn values(from: &Db, to: &Db, episode: EpisodeKey, kept: Kept) -> Result<[Option<Handle>; 4]> {
    let mut content = None;
    for (number, chunk) in kept.content().into_iter().flat_map(|own| own.chunks(from)).enumerate() {
        match content {
            None => content = Some(to.keep(episode, Shelf::Content, &chunk?)?),
            Some(secret) => to.keep_chunk(secret, number, &chunk?)?,
        }
    }
    let short = |shelf| {
        let secret = kept.value(from, shelf)?.map(|bytes| to.keep(episode, shelf, &bytes));
        secret.transpose().map(|secret| secret.map(|secret| secret.handle))
    };
    let content = content.map(|secret| secret.handle);
    Ok([content, short(Shelf::Salt)?, short(Shelf::Source)?, short(Shelf::Title)?])
}
