//! The salsa database, and the event log through which tests see what was computed again.

use std::sync::{Arc, Mutex};

use salsa::{DatabaseKeyIndex, Event, EventKind, Storage};

/// What queries take, as `&dyn Db`.
pub use salsa::Database as Db;

/// Holds the inputs and every memoized answer. A clone is a cheap snapshot for another thread;
/// changing an input cancels the clones' work and waits until they are dropped.
#[salsa::db]
#[derive(Clone, Default)]
pub struct Database {
    storage: Storage<Self>,
    executed: Option<Arc<Mutex<Vec<DatabaseKeyIndex>>>>,
}

#[salsa::db]
impl salsa::Database for Database {}

impl Database {
    /// A database that records each query it executes, for [`Database::take_executed`].
    pub fn with_event_log() -> Database {
        let executed = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&executed);
        let record = move |event: Event| {
            if let EventKind::WillExecute { database_key } = event.kind {
                log.lock().expect("pushing does not panic").push(database_key);
            }
        };
        Database { storage: Storage::new(Some(Box::new(record))), executed: Some(executed) }
    }

    /// The name of the query behind each execution since the last call, sorted.
    ///
    /// # Panics
    /// Unless the database came from [`Database::with_event_log`].
    pub fn take_executed(&self) -> Vec<String> {
        let log = self.executed.as_ref().expect("the database has an event log");
        let keys = std::mem::take(&mut *log.lock().expect("pushing does not panic"));
        let name = |key: DatabaseKeyIndex| self.ingredient_debug_name(key.ingredient_index());
        let mut names: Vec<String> = keys.into_iter().map(|key| name(key).into_owned()).collect();
        names.sort_unstable();
        names
    }
}

#[cfg(test)]
mod tests {
    use crate::{Contents, Database, File, check};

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
