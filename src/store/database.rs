//! `campaign.sqlite`: the identity and the ledger of each part of a campaign.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::types::Type;
use rusqlite::{Connection, OpenFlags, Params, Row, params};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::history::Moment;
use super::{Identity, Ledger, OpenError, Waiting};
use isoshade_tools::Unavailable;
use isoshade_tools::system;

/// The name of the file in a campaign's folder.
pub const FILE_NAME: &str = "campaign.sqlite";

/// The version of the format, which is SQLite's `user_version`.
const FORMAT_VERSION: u32 = 2;

/// SQLite's way to use files without locking them.
const WITHOUT_LOCKS: &str = if cfg!(windows) { "win32-none" } else { "unix-none" };

/// The tables in which a part's ledger is kept.
const LEDGER_TABLES: [&str; 6] = ["done", "tally", "retired", "queue", "history", "first_seen"];

/// The work done under one identity: one shard of one campaign.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// What was run.
    pub identity: Identity,
    /// What came of it.
    pub ledger: Ledger,
}

/// JSON texts, by name.
pub type Notes = BTreeMap<String, String>;

/// An open store.
#[derive(Debug)]
pub struct Database {
    path: PathBuf,
    connection: Connection,
    version: u32,
    /// The folder of the copy that is read in the store's place, where there are no locks or its format is old.
    _copy: Option<TempDir>,
}

impl Database {
    /// Opens the store in `folder`, or makes it. The caller has the folder to itself.
    pub fn create(folder: &Path) -> Result<Self, OpenError> {
        Self::open_with(folder, OpenFlags::default(), has_locks(folder), None)?.migrated()
    }

    /// Opens the store that `folder` has, to read it.
    pub fn open(folder: &Path) -> Result<Self, OpenError> {
        if !super::is_campaign(folder) {
            let folder = folder.display();
            return Err(OpenError::Refused(format!(
                "{folder} is no campaign: it has no {FILE_NAME}"
            )));
        }
        // Not read-only, since SQLite must undo what a killed process left half done.
        let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE;
        if has_locks(folder) {
            let this = Self::open_with(folder, flags, true, None)?;
            if this.version == FORMAT_VERSION {
                return Ok(this);
            }
        }
        // Without locks, SQLite would take a running campaign's journal for a killed one's, and undo it.
        // And reading a store must not migrate it.
        let copy = steady_copy(folder).map_err(|error| {
            Unavailable(format!("cannot copy {}: {error}", folder.join(FILE_NAME).display()))
        })?;
        Self::open_with(folder, flags, false, Some(copy))?.migrated()
    }

    /// This store in today's format.
    fn migrated(self) -> Result<Self, OpenError> {
        if self.version == 1 {
            self.write(|| {
                self.connection.execute_batch(include_str!("from_1.sql"))?;
                self.connection.pragma_update(None, "user_version", 2)
            })?;
        }
        Ok(Self { version: FORMAT_VERSION, ..self })
    }

    fn open_with(
        folder: &Path,
        flags: OpenFlags,
        has_locks: bool,
        copy: Option<TempDir>,
    ) -> Result<Self, OpenError> {
        let (path, flags) = (folder.join(FILE_NAME), flags - OpenFlags::SQLITE_OPEN_URI);
        let opened = copy.as_ref().map_or(folder, TempDir::path).join(FILE_NAME);
        let open = || {
            let connection = match has_locks {
                true => Connection::open_with_flags(&opened, flags)?,
                false => Connection::open_with_flags_and_vfs(&opened, flags, WITHOUT_LOCKS)?,
            };
            connection.busy_timeout(Duration::from_secs(30))?;
            let mut version =
                connection.pragma_query_value(None, "user_version", |it| it.get(0))?;
            let tables = "SELECT count(*) FROM sqlite_schema";
            if version == 0 && connection.query_row(tables, [], |it| it.get::<_, u64>(0))? == 0 {
                let schema = include_str!("schema.sql");
                let stamp = format!("PRAGMA user_version = {FORMAT_VERSION};");
                connection.execute_batch(&format!("BEGIN; {schema} {stamp} COMMIT;"))?;
                version = FORMAT_VERSION;
            }
            Ok((connection, version))
        };
        let (connection, version): (_, u32) = open().map_err(|error| unreadable(&path, error))?;
        if version == 0 {
            let path = path.display();
            return Err(OpenError::Refused(format!("{path} is another program's database")));
        }
        if version > FORMAT_VERSION {
            return Err(OpenError::Refused(format!(
                "{}: its format version is {version}; this isoshade reads {FORMAT_VERSION}",
                path.display()
            )));
        }
        Ok(Self { path, connection, version, _copy: copy })
    }

    /// The parts. The one that was opened last comes last.
    pub fn parts(&self) -> Result<Vec<Part>, OpenError> {
        let read = || {
            // One transaction, since a campaign may be writing.
            let _reading = self.connection.unchecked_transaction()?;
            let sql =
                "SELECT key, seed, shard, seconds, interrupted_seconds FROM part ORDER BY opened";
            self.rows(sql, [], |row| self.part(row))
        };
        read().map_err(|error| unreadable(&self.path, error))
    }

    fn part(&self, row: &Row) -> rusqlite::Result<Part> {
        let key: String = row.get(0)?;
        let seconds =
            |at| row.get(at).map(|it| Duration::try_from_secs_f64(it).unwrap_or_default());
        let select = |columns: &str| format!("SELECT {columns} WHERE part = ?");
        let texts = |table: &str| {
            let pair = |row: &Row| Ok((row.get(0)?, row.get(1)?));
            self.rows(&select(&format!("name, value FROM {table}")), [&key], pair)
        };
        let (facts, corpus) = (texts("fact")?, texts("corpus")?);
        let identity = Identity { seed: parsed(row, 1)?, shard: parsed(row, 2)?, facts, corpus };
        let ranges: Vec<_> = self.rows(&select("start, stop FROM done"), [&key], |row| {
            Ok(row.get::<_, u64>(0)?..row.get(1)?)
        })?;
        let ledger = Ledger {
            done: ranges.into_iter().filter(|range| !range.is_empty()).collect(),
            counts: self.rows(&select("what, value FROM tally"), [&key], |row| {
                let what = serde_json::from_str(&row.get::<_, String>(0)?);
                Ok((what.map_err(|error| malformed(0, &error))?, row.get(1)?))
            })?,
            retired: self.rows(
                &select("reference, target, signature FROM retired"),
                [&key],
                |row| {
                    let signature = row.get::<_, Option<String>>(2)?.map(|_| parsed(row, 2));
                    Ok(((row.get(0)?, row.get(1)?), signature.transpose()?))
                },
            )?,
            queue: self.rows(
                &(select("turn, signature, target, stage, seconds, source, reference FROM queue")
                    + " ORDER BY rowid"),
                [&key],
                waiting,
            )?,
            elapsed: seconds(3)?,
            interrupted: seconds(4)?,
            history: self.rows(
                &(select("seconds, tests, findings FROM history") + " ORDER BY seconds"),
                [&key],
                |row| {
                    Ok(Moment { seconds: row.get(0)?, tests: row.get(1)?, findings: row.get(2)? })
                },
            )?,
            first_seen: self.rows(
                &select("signature, seconds FROM first_seen"),
                [&key],
                |row| Ok((parsed(row, 0)?, row.get(1)?)),
            )?,
        };
        Ok(Part { identity, ledger })
    }

    fn rows<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<C> {
        self.connection.prepare_cached(sql)?.query_map(params, read)?.collect()
    }

    /// The note `name` of the part `key`, unless it has none that can be read.
    pub fn note<T: DeserializeOwned>(&self, key: &str, name: &str) -> Option<T> {
        let sql = "SELECT value FROM note WHERE part = ? AND name = ?";
        let text = self.connection.query_row(sql, [key, name], |row| row.get::<_, String>(0));
        serde_json::from_str(&text.ok()?).ok()
    }

    /// All the notes of the part `key`.
    pub fn notes(&self, key: &str) -> Result<Notes, OpenError> {
        let pair = |row: &Row| Ok((row.get(0)?, row.get(1)?));
        let notes = self.rows("SELECT name, value FROM note WHERE part = ?", [key], pair);
        notes.map_err(|error| unreadable(&self.path, error))
    }

    /// Removes these notes of the part `key`.
    pub fn remove_notes(&self, key: &str, names: &[String]) -> Result<(), Unavailable> {
        let sql = "DELETE FROM note WHERE part = ? AND name = ?";
        self.write(|| names.iter().try_for_each(|name| self.execute(sql, [key, name])))
    }

    /// Adds a part or replaces its ledger, and makes it the last.
    pub fn put(&self, Part { identity, ledger }: &Part, notes: &Notes) -> Result<(), Unavailable> {
        let key = identity.key();
        self.write(|| {
            self.execute(
                "REPLACE INTO part VALUES (?, ?, ?, (SELECT coalesce(max(opened), 0) + 1 FROM part), 0, 0)",
                params![key, identity.seed.to_string(), identity.shard.to_string()],
            )?;
            self.write_texts("fact", &key, &identity.facts)?;
            self.write_texts("corpus", &key, &identity.corpus)?;
            self.write_ledger(&key, ledger, notes)
        })
    }

    /// Replaces the ledger of the part `key`, and these of its notes, all at once or not at all.
    pub fn update(&self, key: &str, ledger: &Ledger, notes: &Notes) -> Result<(), Unavailable> {
        self.write(|| self.write_ledger(key, ledger, notes))
    }

    fn write_ledger(&self, key: &str, ledger: &Ledger, notes: &Notes) -> rusqlite::Result<()> {
        self.execute(
            "UPDATE part SET seconds = ?, interrupted_seconds = ? WHERE key = ?",
            params![ledger.elapsed.as_secs_f64(), ledger.interrupted.as_secs_f64(), key],
        )?;
        for table in LEDGER_TABLES {
            self.execute(&format!("DELETE FROM {table} WHERE part = ?"), [key])?;
        }
        for range in ledger.done.iter() {
            self.execute(
                "INSERT INTO done VALUES (?, ?, ?)",
                params![key, range.start, range.end],
            )?;
        }
        for (what, count) in &ledger.counts {
            let what = serde_json::json!(what).to_string();
            self.execute("INSERT INTO tally VALUES (?, ?, ?)", params![key, what, count])?;
        }
        for ((reference, target), signature) in &ledger.retired {
            let row = params![key, reference, target, signature.as_ref().map(ToString::to_string)];
            self.execute("INSERT INTO retired VALUES (?, ?, ?, ?)", row)?;
        }
        for Waiting { turn, target, reference, stage, signature, seen } in &ledger.queue {
            let ((source, name), stage) = (reference.clone().unzip(), serde_json::json!(stage));
            let row = params![
                key,
                turn,
                signature.to_string(),
                target,
                stage.as_str(),
                seen,
                source,
                name
            ];
            self.execute("INSERT INTO queue VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)?;
        }
        for Moment { seconds, tests, findings } in &ledger.history {
            self.execute(
                "INSERT INTO history VALUES (?, ?, ?, ?)",
                params![key, seconds, tests, findings],
            )?;
        }
        for (signature, seconds) in &ledger.first_seen {
            self.execute(
                "INSERT INTO first_seen VALUES (?, ?, ?)",
                params![key, signature.to_string(), seconds],
            )?;
        }
        self.write_texts("note", key, notes)
    }

    fn write_texts(&self, table: &str, key: &str, texts: &Notes) -> rusqlite::Result<()> {
        let sql = format!("REPLACE INTO {table} VALUES (?, ?, ?)");
        texts.iter().try_for_each(|(name, value)| self.execute(&sql, [key, name, value]))
    }

    fn execute(&self, sql: &str, params: impl Params) -> rusqlite::Result<()> {
        self.connection.prepare_cached(sql)?.execute(params).map(|_| ())
    }

    fn write(&self, work: impl FnOnce() -> rusqlite::Result<()>) -> Result<(), Unavailable> {
        let transaction = self.connection.unchecked_transaction();
        let written = transaction.and_then(|it| work().and_then(|()| it.commit()));
        written
            .map_err(|error| Unavailable(format!("cannot write {}: {error}", self.path.display())))
    }
}

/// Whether the file system of `folder` has the locks that SQLite takes. The store itself is not tried,
/// since closing a file lets go of every such lock that the process has on it.
fn has_locks(folder: &Path) -> bool {
    let file =
        tempfile::tempfile_in(folder).or_else(|_| File::open(folder.join(super::lock::LOCK)));
    file.map_or(true, system::has_record_locks)
}

/// A copy of the store and its journal as they were at one moment.
fn steady_copy(folder: &Path) -> io::Result<TempDir> {
    let (copy, journal_name) = (tempfile::tempdir()?, format!("{FILE_NAME}-journal"));
    for _ in 0..100 {
        let store = fs::read(folder.join(FILE_NAME))?;
        let journal = fs::read(folder.join(&journal_name));
        if store == fs::read(folder.join(FILE_NAME))? {
            fs::write(copy.path().join(FILE_NAME), store)?;
            journal.map_or(Ok(()), |it| fs::write(copy.path().join(journal_name), it))?;
            return Ok(copy);
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Err(io::Error::other("it keeps changing"))
}

fn waiting(row: &Row) -> rusqlite::Result<Waiting> {
    let stage = serde_json::from_value(row.get::<_, String>(3)?.into());
    Ok(Waiting {
        turn: row.get(0)?,
        signature: parsed(row, 1)?,
        target: row.get(2)?,
        stage: stage.map_err(|error| malformed(3, &error))?,
        seen: row.get(4)?,
        reference: row.get::<_, Option<_>>(5)?.zip(row.get(6)?),
    })
}

fn parsed<T: std::str::FromStr<Err: ToString>>(row: &Row, at: usize) -> rusqlite::Result<T> {
    row.get::<_, String>(at)?.parse().map_err(|error| malformed(at, &error))
}

fn malformed(column: usize, error: &impl ToString) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.to_string().into())
}

fn unreadable(path: &Path, error: rusqlite::Error) -> OpenError {
    use rusqlite::ErrorCode::{CannotOpen, DatabaseBusy, DiskFull, ReadOnly, SystemIoFailure};
    let message = format!("cannot open {}: {error}", path.display());
    match error.sqlite_error_code() {
        Some(CannotOpen | DatabaseBusy | DiskFull | ReadOnly | SystemIoFailure) => {
            Unavailable(message).into()
        }
        _ => OpenError::Refused(message),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{Activity, Count, Shard, Stage, Total};

    fn part(seed: u64) -> Part {
        let signature: crate::logs::Signature =
            "crash in cmd: '); DROP TABLE part".parse().unwrap();
        let mut ledger = Ledger { elapsed: Duration::from_secs(3), ..Ledger::default() };
        let counts =
            [Count::Findings(signature.clone()), Count::Time(Activity::Running("a".into()))];
        [0, 1, 5]
            .into_iter()
            .for_each(|turn| ledger.enter(turn, counts.clone().map(|it| (it, 2)).into()));
        ledger.retired.insert(("a.frag".into(), "cmd".into()), Some(signature.clone()));
        ledger.retired.insert(("b.frag".into(), "cmd".into()), None);
        for (stage, reference) in [(Stage::Reported, None), (Stage::Sampled, Some((4, "é".into())))]
        {
            let (signature, target) = (signature.clone(), "cmd".to_owned());
            ledger.queue.push(Waiting { turn: 5, target, reference, stage, signature, seen: 1.5 });
        }
        ledger.mark_time();
        let texts = Notes::from([("é".to_owned(), "\"".to_owned())]);
        let shard = Shard::new(1, 2).unwrap();
        Part { identity: Identity { seed, shard, facts: texts.clone(), corpus: texts }, ledger }
    }

    #[test]
    fn parts_come_back_whole_with_the_last_opened_last() {
        let folder = tempfile::tempdir().unwrap();
        for seed in [u64::MAX, 2, u64::MAX] {
            Database::create(folder.path()).unwrap().put(&part(seed), &Notes::new()).unwrap();
        }
        let parts = Database::open(folder.path()).unwrap().parts().unwrap();
        assert_eq!(parts, [part(2), part(u64::MAX)]);
    }

    #[test]
    fn what_format_1_left_unfinished_is_still_counted_and_only_a_campaign_migrates_it() {
        let (folder, part) = (tempfile::tempdir().unwrap(), part(1));
        let database = Database::create(folder.path()).unwrap();
        database.put(&Part { ledger: Ledger::default(), ..part }, &Notes::new()).unwrap();
        let back = "DROP TABLE queue; PRAGMA user_version = 1;
            CREATE TABLE unfinished (part TEXT NOT NULL, turn INTEGER NOT NULL, signature TEXT NOT NULL);
            INSERT INTO unfinished SELECT key, 3, 'hang in cmd' FROM part;";
        database.connection.execute_batch(back).unwrap();
        let before = fs::read(&database.path).unwrap();
        let findings = |it: Database| Total::of([&it.parts().unwrap()[0].ledger]).findings();
        assert_eq!(findings(Database::open(folder.path()).unwrap()), 1);
        assert!(fs::read(&database.path).unwrap() == before);
        (0..2).for_each(|_| assert_eq!(findings(Database::create(folder.path()).unwrap()), 1));
    }

    #[test]
    fn a_later_format_and_another_file_are_refused_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::create(folder.path()).unwrap();
        database.connection.pragma_update(None, "user_version", 3).unwrap();
        let refusal = || Database::create(folder.path()).unwrap_err().to_string();
        assert!(refusal().ends_with("its format version is 3; this isoshade reads 2"));
        let notes = "my own notes, ".repeat(20);
        std::fs::write(&database.path, &notes).unwrap();
        assert!(refusal().ends_with("campaign.sqlite: file is not a database"));
        assert_eq!(std::fs::read_to_string(&database.path).unwrap(), notes);
    }
}
