//! Shares a byte budget among patches.

use goal_loop_protocol::FileChange;

const CUT: &str = "\\ The rest of this file's changes are left out for size\n";

/// A cut patch that is shorter would show little but its header.
const USEFUL_BYTES: usize = 400;

/// Cuts the patches down to `budget`, and says whether any is incomplete. Proof edits, which come
/// first, are served first, and leave the others a quarter if those need it.
pub fn fit(files: &mut [FileChange], budget: usize) -> bool {
    let size = |files: &[FileChange]| files.iter().map(|file| file.patch.len()).sum::<usize>();
    let truncated = size(files) > budget || files.iter().any(|file| file.patch.is_empty());
    let (proof, others) = files.split_at_mut(files.partition_point(|file| file.proof_edit.is_some()));
    let least_for_proof: usize = proof.iter().map(least).sum();
    let reserved = size(others).min(budget / 4).min(budget.saturating_sub(least_for_proof));
    share(proof, budget - reserved);
    share(others, budget - size(proof));
    truncated
}

fn least(file: &FileChange) -> usize {
    file.patch.len().min(USEFUL_BYTES)
}

/// Gives each an equal share, and what a short patch leaves goes to the longer ones.
fn share(files: &mut [FileChange], mut budget: usize) {
    let mut needed = 0;
    let with_room = files.iter().take_while(|file| {
        needed += least(file);
        needed <= budget
    });
    let served = with_room.count().max(1).min(files.len());
    let (served, left_out) = files.split_at_mut(served);
    left_out.iter_mut().for_each(|file| file.patch = String::new());

    let mut patches: Vec<&mut String> = served.iter_mut().map(|file| &mut file.patch).collect();
    patches.sort_by_key(|patch| patch.len());
    for (waiting, patch) in (1..=patches.len()).rev().zip(patches) {
        cut(patch, budget / waiting);
        budget -= patch.len();
    }
}

fn cut(patch: &mut String, limit: usize) {
    if patch.len() <= limit {
        return;
    }
    let start = &patch[..patch.floor_char_boundary(limit.saturating_sub(CUT.len() + 1))];
    // A line is kept in part only if it is so long that little else would show.
    let whole_lines =
        start.rsplit_once('\n').map(|(lines, _)| lines).filter(|lines| lines.len() > start.len() / 2);
    *patch =
        if start.contains('\n') { format!("{}\n{CUT}", whole_lines.unwrap_or(start)) } else { String::new() };
}
