use goal_loop_protocol::{ApiResult, Entry, call::Transcript};
use rusqlite::{Connection, Params, Transaction, params};

use super::{Durability, Store, containing, from_json, to_json};

const DEFAULT_PAGE: u32 = 200;

impl Store {
    pub fn save_entry(&self, session: &str, entry: &Entry) -> ApiResult<()> {
        self.write(Durability::Crash, |db| save(db, session, entry))
    }

    pub fn last_entry_id(&self, session: &str) -> ApiResult<u64> {
        let sql = "SELECT coalesce(max(id), 0) FROM entries WHERE session = ?1";
        self.read(|db| db.query_row(sql, [session], |row| row.get(0))).map(i64::unsigned_abs)
    }

    pub fn page(&self, session: &str, page: &Transcript) -> ApiResult<Vec<Entry>> {
        let order = if page.after.is_some() { "ASC" } else { "DESC" };
        // The first LIKE is quick. The second keeps the JSON's own keys from matching.
        let filter = format!(
            r"session = ?1 AND id > ?2 AND id < ?3 AND (?4 IS NULL OR body LIKE ?5 ESCAPE '\' AND EXISTS (
                  SELECT 1 FROM json_tree(body)
                  WHERE type = 'text' AND key NOT IN ('kind', 'tool', 'status', 'tree') AND atom LIKE ?4 ESCAPE '\'))
              ORDER BY id {order} LIMIT ?6"
        );
        let query = page.query.as_deref().filter(|query| !query.is_empty());
        let as_stored = query.map(|query| {
            let quoted = serde_json::Value::from(query).to_string();
            containing(&quoted[1..quoted.len() - 1])
        });
        let (after, before) = (page.after.unwrap_or(0) as i64, page.before.map_or(i64::MAX, |id| id as i64));
        let limit = page.limit.unwrap_or(DEFAULT_PAGE);
        let values = params![session, after, before, query.map(containing), as_stored, limit];
        let page = |db: &Connection| select(db, &filter, values);
        if query.is_some() { self.search(page) } else { self.read(page) }
    }

    /// The last entries of one kind, oldest first.
    pub fn last_of_kind(&self, session: &str, kind: &str, limit: u32) -> ApiResult<Vec<Entry>> {
        let filter = "session = ?1 AND kind = ?2 ORDER BY id DESC LIMIT ?3";
        self.read(|db| select(db, filter, params![session, kind, limit]))
    }

    /// All entries of these kinds after an entry, oldest first.
    pub fn of_kinds(&self, session: &str, kinds: &[&str], after: u64) -> ApiResult<Vec<Entry>> {
        let filter = "session = ?1 AND kind IN (SELECT value FROM json_each(?2)) AND id > ?3";
        let kinds = serde_json::Value::from(kinds).to_string();
        self.read(|db| select(db, filter, params![session, kinds, after as i64]))
    }

    /// The entry with which the session's latest loop began, or 0.
    pub fn loop_start(&self, session: &str) -> ApiResult<u64> {
        Ok(self.last_of_kind(session, "loop_started", 1)?.pop().map_or(0, |entry| entry.id))
    }
}

fn select(db: &Connection, filter: &str, params: impl Params) -> rusqlite::Result<Vec<Entry>> {
    let mut select =
        db.prepare_cached(&format!("SELECT id, at, parent, body FROM entries WHERE {filter}"))?;
    let rows = select.query_map(params, |row| {
        Ok(Entry {
            id: row.get::<_, i64>(0)?.unsigned_abs(),
            at: row.get(1)?,
            parent: row.get::<_, Option<i64>>(2)?.map(i64::unsigned_abs),
            body: from_json(row, 3)?,
        })
    })?;
    let mut entries = rows.collect::<rusqlite::Result<Vec<_>>>()?;
    entries.sort_by_key(|entry| entry.id);
    Ok(entries)
}

pub(super) fn save(db: &Transaction, session: &str, entry: &Entry) -> rusqlite::Result<()> {
    let mut upsert = db.prepare_cached(
        "INSERT INTO entries (session, id, at, parent, body) VALUES (?1, ?2, ?3, ?4, ?5)
         ON CONFLICT (session, id) DO UPDATE SET body = ?5",
    )?;
    let parent = entry.parent.map(|id| id as i64);
    upsert.execute(params![session, entry.id as i64, entry.at, parent, to_json(&entry.body)?])?;
    Ok(())
}
