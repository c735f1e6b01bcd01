//! One link, from the modules of its files to the bytes of its outputs.

mod group;
mod map;
mod options;

pub(crate) use group::{LinkGroup, Member, compile, lack_of_modules, link_groups};
pub(crate) use options::{LinkOptions, SideOutputs};
use spvweld_db::link::{self, LinkOutput, LinkRequest, OutputKind, combine};
use spvweld_db::{Database, Location};
use spvweld_diagnostics::{Diagnostic, codes};

use crate::files::Kind;
use crate::settings::Settings;
use crate::streams::counted;

pub(crate) struct Link<'a> {
    pub(crate) members: &'a [link::Member<'a>],
    pub(crate) options: &'a LinkOptions,
    pub(crate) settings: &'a Settings,
    /// `None` to only check the link.
    pub(crate) kind: Option<Kind>,
    pub(crate) wants_map: bool,
    pub(crate) are_inputs_sound: bool,
}

pub(crate) struct Linked {
    /// Without those that the settings allow.
    pub(crate) diagnostics: Vec<Diagnostic<Location>>,
    /// `None` after an error, or if no kind was asked for.
    pub(crate) products: Option<Products>,
}

pub(crate) struct Products {
    pub(crate) module: LinkOutput,
    pub(crate) map: Option<Vec<u8>>,
}

impl Link<'_> {
    pub(crate) fn run(&self, db: &Database) -> Linked {
        let request = LinkRequest {
            options: self.options.into(),
            target: self.settings.target(),
            output: self.kind.map(|kind| match kind {
                Kind::Spv => OutputKind::Binary,
                Kind::Mlir => OutputKind::Text,
            }),
            checks_output: self.are_inputs_sound,
            verify_ids: self.options.verify_ids,
            wants_symbols: self.wants_map,
            wants_locations: false,
            allows: &|code| self.settings.allows(code),
        };
        let mut combined = combine(db, self.members, &request);
        let products = combined.output.take().map(|module| {
            let has_ids = matches!(module, LinkOutput::Binary(_));
            Products {
                module,
                map: self.wants_map.then(|| map::render(self.members, &combined, has_ids)),
            }
        });
        let mut diagnostics = combined.diagnostics;
        if !diagnostics.iter().any(Diagnostic::is_error) {
            diagnostics.extend(self.rename_note(combined.rename_count));
        }
        Linked { diagnostics, products }
    }

    /// The command line gives only the count. The map and the editor show each rename.
    fn rename_note(&self, count: usize) -> Option<Diagnostic<Location>> {
        let is_shown = count > 0 && !self.settings.allows(codes::link::RENAMED);
        let place = Location::whole(self.members.last().filter(|_| is_shown)?.file);
        let message = format!("the link renames {}; `--map` lists each", counted(count, "symbol"));
        Some(Diagnostic::new(codes::link::RENAMED, place, message))
    }
}
