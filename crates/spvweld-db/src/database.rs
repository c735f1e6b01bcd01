//! The salsa database, and the event log through which tests see what was computed again.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use salsa::{Event, EventKind, IngredientIndex, Storage};

use crate::text::FilesSharingLimit;

/// What queries take, as `&dyn Db`.
pub use salsa::Database as Db;

/// Holds the inputs and every memoized answer. A clone is a cheap snapshot for another thread;
/// changing an input cancels the clones' work and waits until they are dropped.
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: Storage<Self>,
    log: Option<EventLog>,
}

/// How often each query has run.
type EventLog = Arc<Mutex<BTreeMap<IngredientIndex, usize>>>;

#[salsa::db]
impl salsa::Database for Database {}

impl Default for Database {
    fn default() -> Database {
        Database::with(Storage::default(), None)
    }
}

impl Database {
    fn with(storage: Storage<Self>, log: Option<EventLog>) -> Database {
        let db = Database { storage, log };
        FilesSharingLimit::new(&db, Vec::new());
        db
    }

    /// A database that records each query it executes, for [`Database::take_executed`].
    pub fn with_event_log() -> Database {
        let executed = Arc::new(Mutex::new(BTreeMap::new()));
        let log = Arc::clone(&executed);
        let record = move |event: Event| {
            if let EventKind::WillExecute { database_key } = event.kind {
                let mut counts = log.lock().expect("counting does not panic");
                *counts.entry(database_key.ingredient_index()).or_default() += 1;
            }
        };
        Database::with(Storage::new(Some(Box::new(record))), Some(executed))
    }

    /// The queries that have run since the last call.
    ///
    /// # Panics
    /// Unless the database came from [`Database::with_event_log`].
    pub fn take_executed(&self) -> Executions {
        let log = self.log.as_ref().expect("the database has an event log");
        let mut counts = log.lock().expect("counting does not panic");
        let mut executions = Executions::default();
        for (&query, count) in counts.iter_mut() {
            let name = self.ingredient_debug_name(query).into_owned();
            *executions.0.entry(name).or_default() += std::mem::take(count);
        }
        executions
    }
}

/// How often each query ran in some stretch of time.
#[derive(Debug, Default)]
pub struct Executions(BTreeMap<String, usize>);

impl Executions {
    /// # Panics
    /// If no query of this name has ever run in the database, so that a test cannot pass by
    /// expecting no runs of a misspelt name.
    #[track_caller]
    pub fn count(&self, query: &str) -> usize {
        *self.0.get(query).unwrap_or_else(|| panic!("no query `{query}` has ever run: {self:?}"))
    }

    pub fn is_empty(&self) -> bool {
        self.0.values().all(|&count| count == 0)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Contents, Database, File, check};

    #[test]
    #[should_panic(expected = "no query `verfy`")]
    fn the_log_refuses_a_name_that_is_no_query() {
        let db = Database::with_event_log();
        check(&db, File::new(&db, "a.mlir".into(), Contents::from_text("a")));
        db.take_executed().count("verfy");
    }

    #[test]
    fn setting_the_same_contents_computes_nothing_again() {
        let mut db = Database::with_event_log();
        let file = File::new(&db, "a.mlir".into(), Contents::from_text("a\n"));
        for (text, is_new) in [("a\n", true), ("a\n", false), ("b", true)] {
            file.update(&mut db, Contents::from_text(text));
            check(&db, file);
            assert_eq!(!db.take_executed().is_empty(), is_new);
        }
    }
}
