//! Any cache entry, even one that passed its checksum, is a miss or links without a panic.
#![no_main]

use spvweld_db::link::{Compiled, OutputKind};
use spvweld_db::{Contents, Database, File};
use spvweld_fuzz::Input;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut db = Database::default();
    let contents = Contents::from_text(include_str!("../../examples/reduce.mlir"));
    if let Some(Compiled { modules, .. }) = spvweld::decode_entry(bytes, &contents) {
        // Nothing is known of these modules, so no output is asked for.
        let file = File::new(&db, "input".into(), contents);
        file.supply_objects(&mut db, None, &modules);
        let input = Input { file, has_errors: true, modules };
        spvweld_fuzz::link(&db, &[input], Default::default(), OutputKind::Binary);
    }
});
