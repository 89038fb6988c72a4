use goal_loop_protocol::{ApiError, ApiResult, Entry, call::ListSessions};
use rusqlite::{Params, Transaction, params};

use super::{Durability, Record, Store, entries, from_json, to_json};

const DEFAULT_PAGE: u32 = 100;

impl Store {
    /// Stores a session's state and its new entries together.
    pub fn commit(&self, record: &Record, entries: &[Entry], durability: Durability) -> ApiResult<()> {
        self.write(durability, |db| {
            save(db, record)?;
            entries.iter().try_for_each(|entry| entries::save(db, &record.id, entry))
        })
    }

    /// Finds the one session whose id begins with this.
    pub fn resolve(&self, prefix: &str) -> ApiResult<String> {
        let prefix = prefix.trim().to_lowercase();
        let sql =
            "SELECT id FROM sessions WHERE ?1 != '' AND id >= ?1 AND id < ?1 || '~' AND NOT deleted LIMIT 5";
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
        self.records("SELECT record FROM sessions WHERE id = ?1 AND NOT deleted", [id])?
            .pop()
            .ok_or_else(|| unknown(id))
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
              WHERE NOT deleted AND updated_at < ?1 AND (?2 IS NULL OR archived = ?2)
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

    pub(super) fn texts(&self, sql: &str, params: impl Params) -> ApiResult<Vec<String>> {
        self.read(|db| db.prepare_cached(sql)?.query_map(params, |row| row.get(0))?.collect())
    }

    fn records(&self, sql: &str, params: impl Params) -> ApiResult<Vec<Record>> {
        self.read(|db| db.prepare_cached(sql)?.query_map(params, |row| from_json(row, 0))?.collect())
    }
}

pub(super) fn unknown(id: &str) -> ApiError {
    ApiError::not_found(format!("No session has the id {id:?}. `goal-loop status` lists them."))
}

pub(super) fn save(db: &Transaction, record: &Record) -> rusqlite::Result<()> {
    let state = &record.state;
    let mut upsert = db.prepare_cached(
        "INSERT INTO sessions (id, title, dir, archived, pinned, working, updated_at, record)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (id) DO UPDATE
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

/// A pattern for `LIKE … ESCAPE '\'` that finds this text anywhere.
fn containing(text: &str) -> String {
    format!("%{}%", text.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_"))
}
