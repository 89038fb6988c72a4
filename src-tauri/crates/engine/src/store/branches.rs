//! A branch shares its parent's transcript, so making one takes no longer for a long session.

use goal_loop_protocol::{ApiResult, Entry};
use rusqlite::{Connection, params};

use super::{Durability, ROWS_IN_A_STEP, Record, Store, entries, sessions};

/// Where a branch leaves its parent's transcript.
#[derive(Clone, Copy)]
pub struct Fork {
    /// No entry up to this one will change again, so these can be shared. The rest are copied.
    pub settled: u64,
    pub last: u64,
}

/// The entries of `owner` with ids above `after` and up to `last`.
pub(super) struct Part {
    pub owner: String,
    pub after: i64,
    pub last: i64,
}

/// What a session's transcript is made of, oldest first.
pub(super) fn parts(db: &Connection, session: &str) -> rusqlite::Result<Vec<Part>> {
    let mut shared = db.prepare_cached("SELECT owner, last FROM shared WHERE session = ?1 ORDER BY last")?;
    let ends = shared.query_map([session], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let mut after = 0;
    let part = |end: rusqlite::Result<(String, i64)>| {
        end.map(|(owner, last)| Part { owner, after: std::mem::replace(&mut after, last), last })
    };
    ends.chain([Ok((session.into(), i64::MAX))]).map(part).collect()
}

impl Store {
    /// Stores a new session with the transcript of another up to `fork`, and then `added`.
    pub fn commit_branch(&self, record: &Record, parent: &str, fork: Fork, added: &[Entry]) -> ApiResult<()> {
        let (id, settled) = (&record.id, fork.settled as i64);
        let parent_exists = self.write(Durability::PowerLoss, |db| {
            if !db.prepare("SELECT 1 FROM sessions WHERE id = ?1 AND NOT deleted")?.exists([parent])? {
                return Ok(false);
            }
            sessions::save(db, record)?;
            db.execute(
                "INSERT INTO shared SELECT ?1, last, owner FROM shared WHERE session = ?2",
                [id, parent],
            )?;
            db.execute("INSERT OR IGNORE INTO shared VALUES (?1, ?2, ?3)", params![id, settled, parent])?;
            db.execute(
                "INSERT INTO entries (session, id, at, parent, body)
                 SELECT ?1, id, at, parent, body FROM entries WHERE session = ?2 AND id > ?3 AND id <= ?4",
                params![id, parent, settled, fork.last as i64],
            )?;
            added.iter().try_for_each(|entry| entries::save(db, id, entry)).map(|()| true)
        })?;
        if !parent_exists {
            return Err(sessions::unknown(parent));
        }
        // What a fault leaves uncopied only counts as new once more.
        if let Some(goal_loop) = record.state.open_loop() {
            while self.copy_more_seen(id, parent, goal_loop.id).unwrap_or(false) {}
        }
        Ok(())
    }

    fn copy_more_seen(&self, branch: &str, parent: &str, goal_loop: u64) -> ApiResult<bool> {
        self.step(|db| {
            db.execute(
                "INSERT INTO seen SELECT ?1, loop, fingerprint FROM seen
                 WHERE session = ?2 AND loop = ?3 AND fingerprint >
                     (SELECT coalesce(max(fingerprint), ?4) FROM seen WHERE session = ?1 AND loop = ?3)
                 ORDER BY fingerprint LIMIT ?5",
                params![branch, parent, goal_loop as i64, i64::MIN, 5 * ROWS_IN_A_STEP],
            )
        })
    }
}
