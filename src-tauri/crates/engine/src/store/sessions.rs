use std::time::Duration;

use goal_loop_protocol::{ApiError, ApiResult, Entry, call::ListSessions};
use rusqlite::{Params, Transaction, params};

use super::{Durability, Record, Store, containing, entries, from_json, to_json};

const DEFAULT_PAGE: u32 = 100;
const ROWS_IN_A_STEP: u32 = 2000;

impl Store {
    /// Stores a session's state and its new entries together.
    pub fn commit(&self, record: &Record, entries: &[Entry], durability: Durability) -> ApiResult<()> {
        self.write(durability, |db| {
            save(db, record)?;
            entries.iter().try_for_each(|entry| entries::save(db, &record.id, entry))
        })
    }

    /// Stores a new session with the transcript and the stall memory of another, up to the first of `added`.
    pub fn commit_branch(&self, record: &Record, parent: &str, added: &[Entry]) -> ApiResult<()> {
        self.commit(record, added, Durability::PowerLoss)?;
        // Newest first, so that a crash costs the branch only its oldest history.
        let copied = self.write_in_steps(|db| {
            db.execute(
                "INSERT INTO entries (session, id, at, parent, body)
                 SELECT ?1, id, at, parent, body FROM entries
                 WHERE session = ?2 AND id < (SELECT min(id) FROM entries WHERE session = ?1)
                 ORDER BY id DESC LIMIT ?3",
                params![record.id, parent, ROWS_IN_A_STEP],
            )
        });
        let copy_seen = "INSERT INTO seen SELECT ?1, loop, fingerprint FROM seen WHERE session = ?2";
        copied
            .and_then(|()| {
                self.write(Durability::PowerLoss, |db| db.execute(copy_seen, [&record.id, parent]).map(drop))
            })
            .inspect_err(|_| drop(self.delete(&record.id)))
    }

    pub fn delete(&self, id: &str) -> ApiResult<()> {
        self.write_in_steps(|db| {
            db.execute(
                "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries WHERE session = ?1 ORDER BY id LIMIT ?2)",
                params![id, ROWS_IN_A_STEP],
            )
        })?;
        self.write(Durability::PowerLoss, |db| db.execute("DELETE FROM sessions WHERE id = ?1", [id]))?;
        self.write_in_steps(|db| {
            // Each row that it returns is one page given back.
            let mut vacuum = db.prepare(&format!("PRAGMA incremental_vacuum({ROWS_IN_A_STEP})"))?;
            vacuum.query_map([], |_| Ok(1))?.sum()
        })
    }

    /// Repeats a change until it does less than a full step, letting running loops commit in between.
    fn write_in_steps(&self, step: impl Fn(&Transaction) -> rusqlite::Result<usize>) -> ApiResult<()> {
        while self.write(Durability::Crash, &step)? == ROWS_IN_A_STEP as usize {
            // The lock is not fair, so a waiting writer needs a moment to take it.
            std::thread::sleep(Duration::from_micros(200));
        }
        Ok(())
    }

    /// Finds the one session whose id begins with this.
    pub fn resolve(&self, prefix: &str) -> ApiResult<String> {
        let prefix = prefix.trim().to_lowercase();
        let sql = "SELECT id FROM sessions WHERE ?1 != '' AND id >= ?1 AND id < ?1 || '~' LIMIT 5";
        match &self.texts(sql, [&prefix])?[..] {
            [id] => Ok(id.clone()),
            [] => Err(unknown(&prefix)),
            many => Err(ApiError::not_found(format!(
                "More than one session begins with {prefix:?}: {}. Give more of the id.",
                many.join(", ")
            ))),
        }
    }

    pub fn load(&self, id: &str) -> ApiResult<Record> {
        self.records("SELECT record FROM sessions WHERE id = ?1", [id])?.pop().ok_or_else(|| unknown(id))
    }

    pub fn working(&self) -> ApiResult<Vec<String>> {
        self.texts("SELECT id FROM sessions WHERE working", [])
    }

    pub fn pinned(&self) -> ApiResult<Vec<Record>> {
        self.records("SELECT record FROM sessions WHERE pinned", [])
    }

    pub fn list(
        &self,
        ListSessions { before, limit, archived, query }: &ListSessions,
    ) -> ApiResult<Vec<Record>> {
        self.records(
            r"SELECT record FROM sessions
              WHERE updated_at < ?1 AND (?2 IS NULL OR archived = ?2)
                AND (?3 IS NULL OR title LIKE ?3 ESCAPE '\' OR dir LIKE ?3 ESCAPE '\' OR id LIKE ?3 ESCAPE '\')
              ORDER BY updated_at DESC LIMIT ?4",
            params![before.unwrap_or(i64::MAX), archived, query.as_deref().map(containing), limit.unwrap_or(DEFAULT_PAGE)],
        )
    }

    /// Notes that a loop has met this, and says whether it is the first time.
    pub fn first_sight(&self, session: &str, goal_loop: u64, fingerprint: u64) -> ApiResult<bool> {
        self.write(Durability::Crash, |db| {
            let mut insert = db.prepare_cached("INSERT OR IGNORE INTO seen VALUES (?1, ?2, ?3)")?;
            Ok(insert.execute(params![session, goal_loop as i64, fingerprint as i64])? > 0)
        })
    }

    fn texts(&self, sql: &str, params: impl Params) -> ApiResult<Vec<String>> {
        self.read(|db| db.prepare_cached(sql)?.query_map(params, |row| row.get(0))?.collect())
    }

    fn records(&self, sql: &str, params: impl Params) -> ApiResult<Vec<Record>> {
        self.read(|db| db.prepare_cached(sql)?.query_map(params, |row| from_json(row, 0))?.collect())
    }
}

fn unknown(id: &str) -> ApiError {
    ApiError::not_found(format!("No session has the id {id:?}. `goal-loop status` lists them."))
}

fn save(db: &Transaction, record: &Record) -> rusqlite::Result<()> {
    let state = &record.state;
    let mut upsert = db.prepare_cached(
        "INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (id) DO UPDATE
         SET title = ?2, archived = ?4, pinned = ?5, working = ?6, updated_at = ?7, record = ?8",
    )?;
    upsert.execute(params![
        record.id,
        record.title,
        record.dir,
        record.archived,
        state.open_loop().is_some() || state.unseen,
        state.needs_recovery(),
        record.updated_at,
        to_json(record)?,
    ])?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use goal_loop_machine::Session;
    use goal_loop_protocol::{Account, EntryBody, call::Transcript};

    use super::*;

    fn record(id: &str) -> Record {
        Record {
            id: id.into(),
            title: String::new(),
            dir: String::new(),
            account: Account::Unknown,
            worktree: None,
            archived: false,
            created_at: 0,
            updated_at: 0,
            state: Session::new("claude".into(), &Default::default(), &Default::default(), 0),
        }
    }

    #[test]
    fn a_transcript_of_many_steps_is_branched_whole_and_deleted_whole() {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::open(dir.path()).unwrap();
        let entry = |id| Entry { id, at: 0, parent: None, body: EntryBody::User { text: "x".repeat(2000) } };
        let entries: Vec<_> = (1..=5000).map(entry).collect();
        store.commit(&record("a"), &entries, Durability::Crash).unwrap();
        store.commit_branch(&record("b"), "a", &entries[4500..4501]).unwrap();

        store.delete("a").unwrap();
        let all = Transcript { id: String::new(), before: None, after: None, limit: Some(9999), query: None };
        assert!(store.page("b", &all).unwrap() == entries[..4501]);

        store.delete("b").unwrap();
        store.fold_log();
        assert!(store.path.metadata().unwrap().len() < 200_000);
    }
}
