//! Any binaries link without a panic. The input is a word of options, then binaries end to end.
#![no_main]

use spvweld_db::link::OutputKind;
use spvweld_db::{Contents, Database};
use spvweld_link::{EntryNames, Options, Specialization};

const MAGIC: [u8; 4] = 0x0723_0203u32.to_le_bytes();

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(([flags, more_flags, spec_id, value], words)) = bytes.as_chunks::<4>().0.split_first()
    else {
        return;
    };
    let flag = |bit: u8| flags >> bit & 1 != 0;
    let specialization = Specialization { id: (*spec_id).into(), value: value.to_string() };
    let options = Options {
        strip_debug: more_flags & 1 != 0,
        strip_nonsemantic: more_flags & 2 != 0,
        entries: Vec::from_iter((more_flags & 4 != 0).then(|| "main".to_owned())),
        specializations: Vec::from_iter((more_flags & 8 != 0).then_some(specialization)),
        entry_names: if flag(0) { EntryNames::Keep } else { EntryNames::Number },
        no_fold: flag(1),
        strip_unused: flag(2),
        create_library: flag(3),
        allow_partial_linkage: flag(4),
        allow_pointer_mismatch: flag(5),
        use_highest_version: flag(6),
        ..Options::default()
    };
    let db = Database::default();
    let load =
        |binary: &[[u8; 4]]| spvweld_fuzz::load(&db, Contents::from_bytes(binary.as_flattened()));
    let inputs: Vec<_> = words.chunk_by(|_, next| *next != MAGIC).map(load).collect();
    spvweld_fuzz::link(
        &db,
        &inputs,
        options,
        if flag(7) { OutputKind::Text } else { OutputKind::Binary },
    );
});
