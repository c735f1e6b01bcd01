//! What the fuzz targets share. Each goes through the database, as the program does.

use spvweld_db::link::{
    self, GroupDefinition, GroupMember, LinkGroup, LinkModule, LinkOutput, LinkRequest, OutputKind,
};
use spvweld_db::{Contents, Database, File, Position, check};
use spvweld_link::Options;

/// A checked file.
pub struct Input {
    pub file: File,
    pub has_errors: bool,
    pub modules: Vec<LinkModule>,
}

pub fn load(db: &Database, contents: Contents) -> Input {
    let file = File::new(db, "input".into(), contents);
    let found = check(db, file);
    for diagnostic in &found {
        if let (Position::Text(span), Some(text)) =
            (&diagnostic.place.position, file.source_text(db))
        {
            assert!(text.get(span.range()).is_some(), "{diagnostic:?} is outside the text");
        }
    }
    let has_errors = found.iter().any(|diagnostic| diagnostic.is_error());
    Input { file, has_errors, modules: link::objects(db, file, None) }
}

/// Links `inputs`. A binary that comes of inputs without errors has to be well formed.
pub fn link(db: &Database, inputs: &[Input], options: Options, output: OutputKind) {
    let are_sound = inputs.iter().all(|input| !input.has_errors);
    let members: Vec<_> = inputs.iter().map(|it| GroupMember::named_by_path(db, it.file)).collect();
    let group = LinkGroup::new(db, GroupDefinition { members, options, target: None });
    let request = LinkRequest {
        output: are_sound.then_some(output),
        checks_output: are_sound,
        wants_symbols: true,
        wants_locations: true,
        ..LinkRequest::default()
    };
    if let Some(binary @ LinkOutput::Binary(_)) = link::link(db, group, &request).output {
        let read_back = Contents::from_bytes(&binary.to_bytes());
        assert!(matches!(read_back, Contents::Binary(_)), "{read_back:?}");
    }
}
