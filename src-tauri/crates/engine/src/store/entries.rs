use goal_loop_protocol::{ApiResult, Entry, call::Transcript};
use rusqlite::{Connection, Row, Transaction, params};

use super::{Durability, Store, branches, from_json, search::Search, to_json};

const DEFAULT_PAGE: u32 = 200;

/// Which of a transcript's entries to read.
#[derive(Default)]
struct Selection<'a> {
    after: u64,
    before: Option<u64>,
    kind: Option<&'a str>,
    search: Option<Search>,
    limit: Option<u32>,
    /// The limit keeps the newest.
    from_the_end: bool,
}

impl Store {
    pub fn save_entry(&self, session: &str, entry: &Entry) -> ApiResult<()> {
        self.write(Durability::Crash, |db| save(db, session, entry))
    }

    /// A branch has entries of its own from the start.
    pub fn last_entry_id(&self, session: &str) -> ApiResult<u64> {
        let sql = "SELECT coalesce(max(id), 0) FROM entries WHERE session = ?1";
        self.read(|db| db.query_row(sql, [session], |row| row.get(0))).map(i64::unsigned_abs)
    }

    pub fn page(&self, session: &str, page: &Transcript) -> ApiResult<Vec<Entry>> {
        let selection = Selection {
            after: page.after.unwrap_or(0),
            before: page.before,
            kind: None,
            search: page.query.as_deref().filter(|query| !query.is_empty()).map(Search::new),
            limit: Some(page.limit.unwrap_or(DEFAULT_PAGE)),
            from_the_end: page.after.is_none(),
        };
        let page = |db: &Connection| selection.read(db, session);
        if selection.search.is_some() { self.search(page) } else { self.read(page) }
    }

    /// The last entries of one kind, oldest first.
    pub fn last_of_kind(&self, session: &str, kind: &str, limit: u32) -> ApiResult<Vec<Entry>> {
        let selection =
            Selection { kind: Some(kind), limit: Some(limit), from_the_end: true, ..Selection::default() };
        self.read(|db| selection.read(db, session))
    }

    /// All entries of these kinds after an entry, oldest first.
    pub fn of_kinds(&self, session: &str, kinds: &[&str], after: u64) -> ApiResult<Vec<Entry>> {
        let mut entries = Vec::new();
        for kind in kinds {
            let selection = Selection { kind: Some(kind), after, ..Selection::default() };
            entries.extend(self.read(|db| selection.read(db, session))?);
        }
        entries.sort_by_key(|entry| entry.id);
        Ok(entries)
    }

    /// The entry with which the session's latest loop began, or 0.
    pub fn loop_start(&self, session: &str) -> ApiResult<u64> {
        Ok(self.last_of_kind(session, "loop_started", 1)?.pop().map_or(0, |entry| entry.id))
    }
}

impl Selection<'_> {
    /// Oldest first.
    fn read(&self, db: &Connection, session: &str) -> rusqlite::Result<Vec<Entry>> {
        // Left to itself, SQLite reads the whole transcript to find one kind.
        let (index, of_kind) = if self.kind.is_some() {
            ("INDEXED BY entries_by_kind", "kind = ?4")
        } else {
            ("", "?4 IS NULL")
        };
        let order = if self.from_the_end { "DESC" } else { "ASC" };
        let mut select = db.prepare_cached(&format!(
            "SELECT id, at, parent, body FROM entries {index}
             WHERE session = ?1 AND id > ?2 AND id <= ?3 AND {of_kind} ORDER BY id {order}"
        ))?;
        let id = |id: u64| i64::try_from(id).unwrap_or(i64::MAX);
        let (after, last) = (id(self.after), self.before.map_or(i64::MAX, |before| id(before) - 1));
        let limit = self.limit.map_or(usize::MAX, |limit| limit as usize);

        let mut parts = branches::parts(db, session)?;
        if self.from_the_end {
            parts.reverse();
        }
        let mut entries = Vec::new();
        for part in parts {
            let mut rows =
                select.query(params![part.owner, part.after.max(after), part.last.min(last), self.kind])?;
            while entries.len() < limit
                && let Some(row) = rows.next()?
            {
                let body = row.get_ref(3)?.as_str()?;
                if self.search.as_ref().is_none_or(|search| search.finds(body)) {
                    entries.push(entry(row)?);
                }
            }
        }
        if self.from_the_end {
            entries.reverse();
        }
        Ok(entries)
    }
}

fn entry(row: &Row) -> rusqlite::Result<Entry> {
    Ok(Entry {
        id: row.get::<_, i64>(0)?.unsigned_abs(),
        at: row.get(1)?,
        parent: row.get::<_, Option<i64>>(2)?.map(i64::unsigned_abs),
        body: from_json(row, 3)?,
    })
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
