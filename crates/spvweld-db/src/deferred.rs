//! MLIR text that is not in memory until a query asks for it.

use std::fmt;
use std::sync::{Arc, LazyLock};

type Reader = Box<dyn FnOnce() -> Arc<String> + Send>;

/// It suits a file with [supplied objects](crate::File::supply_objects), whose text a link reads only
/// to place a diagnostic. Two are equal if one is a clone of the other.
#[derive(Clone)]
pub struct DeferredText(Arc<LazyLock<Arc<String>, Reader>>);

impl DeferredText {
    pub fn new(read: impl FnOnce() -> Arc<String> + Send + 'static) -> DeferredText {
        DeferredText(Arc::new(LazyLock::new(Box::new(read))))
    }

    pub fn get(&self) -> &Arc<String> {
        &self.0
    }
}

impl PartialEq for DeferredText {
    fn eq(&self, other: &DeferredText) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for DeferredText {}

impl fmt::Debug for DeferredText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("DeferredText")
    }
}
