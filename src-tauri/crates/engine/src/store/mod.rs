//! The SQLite file. It is never replaced or repaired: a fault is reported and the file is kept.

mod branches;
mod deletion;
mod entries;
mod record;
#[cfg(test)]
mod released;
mod search;
mod sessions;
#[cfg(test)]
mod tests;

use std::{
    path::{Path, PathBuf},
    sync::{
        Mutex,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use anyhow::anyhow;
use goal_loop_platform::now;
use goal_loop_protocol::{ApiError, ApiResult, Millis};
use rusqlite::{Connection, ErrorCode, Row, Transaction, types::Type};
use rusqlite_migration::{M, MigrationDefinitionError, Migrations};

use crate::context::lock;
pub use branches::Fork;
pub use record::Record;

const MIGRATIONS: &[M] = &[M::up(include_str!("1.sql")), M::up(include_str!("2.sql"))];
/// Few enough that a running loop does not notice the wait for its own commit.
const ROWS_IN_A_STEP: u32 = 1000;

pub struct Store {
    path: PathBuf,
    writer: Mutex<Writer>,
    reader: Mutex<Connection>,
    /// A search reads a whole transcript. It must not hold up a commit, or the look-up that each command makes.
    searcher: Mutex<Connection>,
    last_update: AtomicI64,
}

struct Writer {
    connection: Connection,
    durability: Durability,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Durability {
    /// Survives a crash of the engine.
    Crash,
    /// Survives a loss of power too.
    PowerLoss,
}

impl Store {
    pub fn open(dir: &Path) -> anyhow::Result<Self> {
        goal_loop_platform::create_private_dir(dir)?;
        let path = dir.join("goal-loop.db");
        let fault = |error| anyhow!(describe(&path, &error));
        let mut connection = connect(&path).map_err(fault)?;
        Migrations::from_slice(MIGRATIONS).to_latest(&mut connection).map_err(|error| match error {
            rusqlite_migration::Error::RusqliteError { err, .. } => fault(err),
            rusqlite_migration::Error::MigrationDefinition(MigrationDefinitionError::DatabaseTooFarAhead) => {
                anyhow!("The store {} was written by a newer Goal Loop. Upgrade to open it.", path.display())
            }
            other => other.into(),
        })?;
        let newest = "SELECT coalesce(max(updated_at), 0) FROM sessions";
        Ok(Self {
            last_update: AtomicI64::new(connection.query_row(newest, [], |row| row.get(0)).map_err(fault)?),
            reader: Mutex::new(connect(&path).map_err(fault)?),
            searcher: Mutex::new(connect(&path).map_err(fault)?),
            writer: Mutex::new(Writer { connection, durability: Durability::PowerLoss }),
            path,
        })
    }

    /// The time, but never the same twice, so that it can serve as a page's cursor.
    pub fn stamp(&self) -> Millis {
        let now = now();
        let next = |last: Millis| now.max(last + 1);
        next(self.last_update.update(Ordering::Relaxed, Ordering::Relaxed, next))
    }

    /// Moves the log into the main file, so that a copy of that file alone is a whole backup.
    pub fn fold_log(&self) {
        // If this fails the log stays, and the next engine reads it.
        let _ = lock(&self.writer).connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
    }

    fn read<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> ApiResult<T> {
        query(&lock(&self.reader)).map_err(|error| self.fault(&error))
    }

    fn search<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> ApiResult<T> {
        query(&lock(&self.searcher)).map_err(|error| self.fault(&error))
    }

    fn write<T>(
        &self,
        durability: Durability,
        change: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
    ) -> ApiResult<T> {
        let mut writer = lock(&self.writer);
        let commit = || {
            if writer.durability != durability {
                let level = if durability == Durability::PowerLoss { "FULL" } else { "NORMAL" };
                writer.connection.pragma_update(None, "synchronous", level)?;
                writer.durability = durability;
            }
            let transaction = writer.connection.transaction()?;
            let result = change(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        commit().map_err(|error| self.fault(&error))
    }

    /// Does one small step of a long change, and says whether there was anything to do.
    fn step(&self, change: impl FnOnce(&Transaction) -> rusqlite::Result<usize>) -> ApiResult<bool> {
        let changed = self.write(Durability::Crash, change)?;
        // The lock is not fair, so a waiting writer needs a moment to take it.
        std::thread::sleep(Duration::from_micros(200));
        Ok(changed > 0)
    }

    fn fault(&self, error: &rusqlite::Error) -> ApiError {
        tracing::error!(%error, "store");
        ApiError::failed(describe(&self.path, error))
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    // auto_vacuum takes effect only in a new file, and only before WAL is turned on.
    connection.execute_batch(
        "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
         PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 8000000;",
    )?;
    Ok(connection)
}

fn describe(path: &Path, error: &rusqlite::Error) -> String {
    let path = path.display();
    let unreadable = matches!(error, rusqlite::Error::FromSqlConversionFailure(..));
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => {
            format!("The disk is full, so the store {path} cannot be written. Free some space.")
        }
        code if unreadable || matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) => {
            format!(
                "The store {path} is damaged ({error}). The file has been kept as it is. Restore it from a backup, or \
             move its folder away to start afresh."
            )
        }
        _ => {
            format!("The store {path} cannot be used ({error}). Check the disk's free space and permissions.")
        }
    }
}

fn to_json(value: &impl serde::Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

fn from_json<T: serde::de::DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_slice(row.get_ref(column)?.as_bytes()?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into()))
}
