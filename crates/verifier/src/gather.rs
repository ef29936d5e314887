//! One verdict from those on several episodes.

use std::collections::{HashMap, HashSet};

use crate::{EpisodeVerdict, Finding, Verdict, Voucher};

impl Verdict {
    /// Takes in the verdict on each episode, whose fields lie under the pointer `at`.
    pub(crate) fn gather(&mut self, mut parts: Vec<(&str, Self)>, at: &str) {
        for (id, part) in &mut parts {
            part.vouchers.sort();
            self.episodes.push(EpisodeVerdict {
                episode_id: (*id).into(),
                root: part.root(),
                vouchers: part.vouchers().to_vec(),
                existed_by: part.existed_by(),
            });
            self.dates.append(&mut part.dates);
            self.intact &= part.intact;
            self.explanation.append(&mut part.explanation);
            for field in part.not_checked.iter_mut().flat_map(|finding| &mut finding.fields) {
                field.insert_str(0, at);
            }
            for failure in &mut part.failures {
                failure.name_episode(id);
            }
            self.failures.append(&mut part.failures);
        }
        if let [only] = &*self.episodes {
            self.root = only.root;
        }
        self.checks.extend(merged(&mut parts, |part| &mut part.checks));
        self.not_checked.extend(merged(&mut parts, |part| &mut part.not_checked));
        self.warnings.extend(merged(&mut parts, |part| &mut part.warnings));
        self.vouchers = shared_vouchers(&self.episodes);
    }
}

impl Finding {
    fn name_episode(&mut self, id: &str) {
        self.message.insert_str(0, &format!("episode {id:.64}: "));
        self.episode_id = Some(id.into());
    }
}

/// What holds of every episode is said once, and anything else under the name of its episode.
fn merged(
    parts: &mut [(&str, Verdict)],
    list: fn(&mut Verdict) -> &mut Vec<Finding>,
) -> Vec<Finding> {
    let mut episodes_with = HashMap::<Finding, usize>::new();
    for (_, part) in parts.iter_mut() {
        for finding in HashSet::<_>::from_iter(list(part).iter()) {
            *episodes_with.entry(finding.clone()).or_default() += 1;
        }
    }
    let mut all = Vec::new();
    let count = parts.len();
    for (position, (id, part)) in parts.iter_mut().enumerate() {
        for mut finding in list(part).drain(..) {
            if episodes_with[&finding] < count {
                finding.name_episode(id);
            } else if position > 0 {
                continue;
            }
            all.push(finding);
        }
    }
    all
}

/// The vouchers of each kind that every episode has, each once, since its latest signature.
fn shared_vouchers(episodes: &[EpisodeVerdict]) -> Vec<Voucher> {
    let mut all = Vec::from_iter(episodes.iter().flat_map(|episode| &episode.vouchers).cloned());
    all.sort_by(|left, right| right.cmp(left));
    let mut seen = HashSet::new();
    all.retain(|voucher| seen.insert((voucher.kind, voucher.name.clone(), voucher.key.clone())));
    all.retain(|voucher| {
        episodes
            .iter()
            .all(|episode| episode.vouchers.iter().any(|other| other.kind == voucher.kind))
    });
    all
}
