//! What files require, and whether they declare it and their target has it.
//!
//! A binary goes to the requirements rule as it is. A text module goes as its outline and the
//! findings of its functions, so an edit scans one function again.

mod of_text;

use spvweld_diagnostics::Span;
use spvweld_spec::device::Vulkan;
use spvweld_spec::{Target, Triple};
use spvweld_validate::{
    Analysis, CallGraph, DeviceNeed, ModuleOrigin, Need, Requirement, device_needs, first_use,
};

use self::of_text::AnalyzedModule;
pub(crate) use self::of_text::{deduction, place_at, text_diagnostics};
use crate::target::{TargetKey, closure};
use crate::text::{self, modules};
use crate::{Database, Db, File, Location, Position, WordFile};

/// The least that one module requires.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirements {
    pub module: Location,
    pub triple: Triple,
    /// Why each member of the triple is there.
    pub reasons: Vec<Requirement<Location>>,
    /// The version of Vulkan, if that is the module's target.
    pub vulkan: Option<Vulkan>,
    /// What a host of that version enables for the module's binary.
    pub device_needs: Vec<DeviceNeed<Location>>,
}

/// The least triple of each module of `file`, chosen from what the target has where it can be.
pub fn requirements(db: &Database, file: File, target: Option<&Target>) -> Vec<Requirements> {
    text::verify_all(db, file);
    deduce::requirements(db, file, TargetKey::of(db, target)).clone()
}

/// Holds the query, which has the name of the public function that prepares for it.
mod deduce {
    use super::*;

    #[salsa::tracked]
    pub(super) fn requirements<'db>(
        db: &'db dyn Db,
        file: File,
        target: TargetKey<'db>,
    ) -> Vec<Requirements> {
        let words = WordFile::of(db, file, target.given(db));
        if let Some((object, mut locator)) = words.object(db).zip(words.locator(db)) {
            let graph = CallGraph::new(object);
            let analysis = Analysis::new(&graph, ModuleOrigin::Binary);
            let target = closure(db, target);
            let device = analysis.device_needs(&graph, target);
            let position = |word| locator.position(first_use(object, word, ModuleOrigin::Binary));
            return vec![summarize(&analysis, device, target, Location::whole(file), position)];
        }
        let given = target.given(db);
        let summarize = |&module: &text::DialectModule<'db>| {
            let it = AnalyzedModule::new(db, module, given)?;
            let encoding = it.target.is_vulkan().then(|| text::object(db, module, given));
            let device = encoding.and_then(|encoding| {
                let span = |word| text::locate(db, file, place_at(db, module, encoding, word));
                let needs = device_needs(encoding.object.as_ref()?, it.target).into_iter();
                Some(needs.map(|need| need.map_place(span)).collect())
            });
            let (device, place) = (device.unwrap_or_default(), Location::text(file, it.span()));
            Some(summarize(&it.analysis, device, it.target, place, Position::Text))
        };
        modules(db, file).iter().filter_map(summarize).collect()
    }
}

fn summarize<P: Copy>(
    analysis: &Analysis<P>,
    device_needs: Vec<DeviceNeed<P>>,
    target: &Target,
    module: Location,
    mut position: impl FnMut(P) -> Position,
) -> Requirements {
    let mut locate = |place| Location { file: module.file, position: position(place) };
    let reasons = analysis.requirements(target).into_iter();
    let reasons =
        reasons.map(|it| Requirement { member: it.member, need: it.need, place: locate(it.place) });
    Requirements {
        triple: analysis.deduce(target),
        reasons: reasons.collect(),
        vulkan: Vulkan::of(target.api),
        device_needs: device_needs.into_iter().map(|it| it.map_place(&mut locate)).collect(),
        module,
    }
}

/// Every need of a text module, met or not, at the first op that has it outside the module's
/// functions and within each.
pub fn needs<'db>(db: &'db dyn Db, module: text::DialectModule<'db>) -> Vec<(Span, Need)> {
    let file = module.file(db);
    let outside = of_text::outline_analysis(db, module).iter().flat_map(|it| it.analysis.needs());
    let mut needs: Vec<_> =
        outside.map(|(place, need)| (text::locate(db, file, *place), *need)).collect();
    for placed in module.functions(db) {
        let within = text::verify(db, placed.item).code.findings.needs();
        needs.extend(within.map(|(span, need)| (span.shifted(placed.span.start), *need)));
    }
    needs
}
