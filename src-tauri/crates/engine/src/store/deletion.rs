//! A session is deleted in one small commit. Its rows are swept away afterwards, in steps.

use goal_loop_protocol::ApiResult;

use super::{Durability, ROWS_IN_A_STEP, Store};

/// In order. Each takes the most rows that it may remove.
const SWEEPS: [&str; 3] = [
    "DELETE FROM entries WHERE rowid IN (
         SELECT entries.rowid FROM sessions CROSS JOIN entries ON session = sessions.id
         WHERE deleted AND entries.id > (SELECT coalesce(max(last), 0) FROM shared WHERE owner = sessions.id)
         LIMIT ?1)",
    "DELETE FROM seen WHERE (session, loop, fingerprint) IN (
         SELECT session, loop, fingerprint FROM sessions CROSS JOIN seen ON session = id WHERE deleted LIMIT ?1)",
    "DELETE FROM sessions WHERE id IN (
         SELECT id FROM sessions WHERE deleted AND id NOT IN (SELECT owner FROM shared) LIMIT ?1)",
];
const PAGES_IN_A_STEP: u32 = 250;

impl Store {
    pub fn delete(&self, id: &str) -> ApiResult<()> {
        self.write(Durability::PowerLoss, |db| {
            db.execute("DELETE FROM shared WHERE session = ?1", [id])?;
            let blank =
                "UPDATE sessions SET deleted = 1, title = '', dir = '', pinned = 0, working = 0, record = ''
                         WHERE id = ?1";
            db.execute(blank, [id]).map(drop)
        })
    }

    /// The deleted sessions of which something is left.
    pub fn deleted(&self) -> ApiResult<Vec<String>> {
        self.texts("SELECT id FROM sessions WHERE deleted", [])
    }

    /// Removes a little of what deleted sessions have left, and says whether there was any.
    pub fn sweep(&self) -> ApiResult<bool> {
        self.step(|db| {
            for sweep in SWEEPS {
                let removed = db.prepare_cached(sweep)?.execute([ROWS_IN_A_STEP])?;
                if removed > 0 {
                    return Ok(removed);
                }
            }
            // Each row that it returns is one page given back.
            let mut vacuum = db.prepare(&format!("PRAGMA incremental_vacuum({PAGES_IN_A_STEP})"))?;
            vacuum.query_map([], |_| Ok(1))?.sum()
        })
    }
}
