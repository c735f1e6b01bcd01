//! Keeps a cancellation or a panic to the piece of work that met it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use spvweld_db::Cancelled;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Interruption {
    /// A change is waiting for the snapshot.
    Outdated,
    /// The client no longer wants the answer.
    Withdrawn,
    Panic(String),
}

pub(super) fn contain<T>(work: impl FnOnce() -> T) -> Result<T, Interruption> {
    // Work changes nothing but memos, which salsa keeps sound.
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast_ref() {
        // Waiting on a thread that is being cancelled looks like waiting on one that panicked.
        // If it did panic, so will the retry.
        Some(Cancelled::PendingWrite | Cancelled::PropagatedPanic) => Interruption::Outdated,
        Some(_) => Interruption::Withdrawn,
        None => {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
            Interruption::Panic(format!("internal error: {}", text.unwrap_or("a panic")))
        }
    })
}

#[cfg(test)]
mod tests {
    use spvweld_db::{Contents, Database, Db, File, text};

    use super::*;

    #[test]
    fn a_panic_is_told_from_a_cancellation() {
        assert_eq!(
            contain(|| panic!("at {}", 1)),
            Err::<(), _>(Interruption::Panic("internal error: at 1".into()))
        );

        let mut db = Database::default();
        let file = File::new(&db, "a.mlir".into(), Contents::from_text("a"));
        let snapshot = db.clone();
        let worker = std::thread::spawn(move || {
            contain(move || {
                loop {
                    text::items(&snapshot, file);
                    snapshot.unwind_if_revision_cancelled();
                }
            })
        });
        file.update(&mut db, Contents::from_text("b"));
        assert_eq!(worker.join().unwrap(), Err::<(), _>(Interruption::Outdated));
    }
}
