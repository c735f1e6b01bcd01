//! The least triple that meets a module's needs.
//!
//! The version is kept low before the lists are kept short: an extension that the target has is
//! preferred to the version that absorbed it, since the result then runs on more devices.

use spvweld_spec::{Api, Capability, CapabilitySet, Target, Triple, Version, spirv};

use crate::need::one_of;
use crate::{Analysis, Need, OneOf, Reason, Strength, TripleMember};

/// A member of the least triple, and the first need for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement<P> {
    pub member: TripleMember,
    pub need: Need,
    pub place: P,
}

/// A need that holds for some triple.
#[derive(Clone, Copy)]
pub(crate) struct Live<'a, P> {
    pub(crate) need: Need,
    pub(crate) from: Origin<'a, P>,
}

#[derive(Clone, Copy)]
pub(crate) enum Origin<'a, P> {
    Code(&'a P),
    Declaration(TripleMember),
}

impl<P> Live<'_, P> {
    pub(crate) fn is_of_code(&self) -> bool {
        matches!(self.from, Origin::Code(_))
    }
}

/// The needs of at least some strength, with the target to meet them from.
pub(crate) struct Solver<'a, P> {
    pub(crate) analysis: &'a Analysis<P>,
    pub(crate) target: &'a Target,
    pub(crate) weakest: Strength,
}

impl<P: Copy> Analysis<P> {
    /// The least triple: without any one member, or with an earlier version, some need is unmet.
    /// What the target cannot meet is met from outside it, and [`Analysis::check`] reports it.
    pub fn deduce(&self, target: &Target) -> Triple {
        self.solver(target).least(Triple::default())
    }

    /// Each member of the least triple, with why it is there. SPIR-V 1.0 needs no reason.
    pub fn requirements(&self, target: &Target) -> Vec<Requirement<P>> {
        let solver = self.solver(target);
        let triple = solver.least(Triple::default());
        let requirement = |member| {
            let live = solver.first_lost(&triple, member)?;
            let Origin::Code(&place) = solver.root(&triple, live).from else { return None };
            Some(Requirement { member, need: live.need, place })
        };
        TripleMember::all(&triple).filter_map(requirement).collect()
    }

    pub(crate) fn solver<'a>(&'a self, target: &'a Target) -> Solver<'a, P> {
        Solver { analysis: self, target, weakest: Strength::OnceWhole }
    }
}

impl<'a, P: Copy> Solver<'a, P> {
    /// The needs of the code and of the members of `triple` that hold under it.
    pub(crate) fn live(&self, triple: &Triple) -> impl Iterator<Item = Live<'a, P>> + use<'a, P> {
        let (target, weakest) = (self.target, self.weakest);
        let facts = self.analysis.facts.with(&triple.capabilities.closure(), target);
        let of_code = self.analysis.needs.iter();
        let of_code = of_code.map(|(place, need)| Live { need: *need, from: Origin::Code(place) });
        let of_members = TripleMember::all(triple).filter_map(move |member| {
            Some(Live { need: need_of(member, target)?, from: Origin::Declaration(member) })
        });
        let all = of_code.chain(of_members);
        all.filter(move |live| live.need.strength >= weakest && live.need.when.holds_in(facts))
    }

    pub(crate) fn unmet(&self, triple: &Triple) -> impl Iterator<Item = Live<'a, P>> + use<'a, P> {
        let implied = with_implied(triple);
        self.live(triple).filter(move |live| !live.need.one_of.is_met_by(&implied))
    }

    /// The first need that `triple` meets only thanks to `member`.
    pub(crate) fn first_lost(&self, triple: &Triple, member: TripleMember) -> Option<Live<'a, P>> {
        let (with, without) = (with_implied(triple), with_implied(&member.taken_from(*triple)));
        let is_lost = |it: &Live<'a, P>| {
            it.need.one_of.is_met_by(&with) && !it.need.one_of.is_met_by(&without)
        };
        let names_it = |it: &Live<'a, P>| it.need.one_of.members().any(|named| named == member);
        self.live(triple).filter(is_lost).min_by_key(|it| !names_it(it))
    }

    /// The need of the code that a need goes back to, if there is one.
    pub(crate) fn root(&self, triple: &Triple, live: Live<'a, P>) -> Live<'a, P> {
        let Origin::Declaration(member) = live.from else { return live };
        self.first_lost(triple, member).map_or(live, |cause| self.root(triple, cause))
    }

    /// The least triple that has all of `base`.
    pub(crate) fn least(&self, base: Triple) -> Triple {
        let mut triple = base;
        // Needs without a choice go first, since what they add often meets the others.
        while let Some((_, member)) = self
            .unmet(&triple)
            .filter_map(|live| self.choice(&live.need, &triple))
            .min_by_key(|(alternatives, _)| *alternatives)
        {
            triple = member.added_to(triple);
        }
        let mut unmet = self.unmet(&triple).count();
        loop {
            let added = TripleMember::all(&triple).filter(|member| !member.is_in(&base));
            let smaller = added.map(|member| member.taken_from(triple));
            let mut counted = smaller.map(|smaller| (smaller, self.unmet(&smaller).count()));
            match counted.find(|(_, count)| *count <= unmet) {
                Some(smaller) => (triple, unmet) = smaller,
                None => return triple,
            }
        }
    }

    /// How many ways there are to meet a need, and the best.
    fn choice(&self, need: &Need, triple: &Triple) -> Option<(usize, TripleMember)> {
        let ways = self.ways(&need.one_of, triple);
        match ways.first() {
            Some(best) => Some((ways.len(), *best)),
            None if need.strength <= Strength::OnceWhole => None,
            None => Some((usize::MAX, need.one_of.members().min_by_key(|it| cost(*it, triple))?)),
        }
    }

    /// The alternatives that the target has, the least first.
    pub(crate) fn ways(&self, one_of: &OneOf, triple: &Triple) -> Vec<TripleMember> {
        let mut ways: Vec<_> = one_of.members().filter(|it| self.is_usable(*it)).collect();
        let is_unregistered =
            |it| matches!(it, TripleMember::Extension(it) if self.target.unregistered.contains(it));
        ways.sort_by_cached_key(|member| (is_unregistered(*member), cost(*member, triple)));
        ways
    }

    /// Whether the target has `member`, and something that meets its own need.
    fn is_usable(&self, member: TripleMember) -> bool {
        member.is_in(&self.target.supported)
            && need_of(member, self.target)
                .is_none_or(|need| need.one_of.members().any(|it| self.is_usable(it)))
    }

    /// `triple` with `member`, and with what that needs in turn.
    pub(crate) fn add(&self, triple: Triple, member: TripleMember) -> Triple {
        let triple = member.added_to(triple);
        let unmet = need_of(member, self.target).filter(|need| !need.one_of.is_met_by(&triple));
        match unmet.and_then(|need| self.choice(&need, &triple)) {
            Some((_, next)) => self.add(triple, next),
            None => triple,
        }
    }
}

/// What it takes to declare a capability or an extension.
pub(crate) fn need_of(member: TripleMember, target: &Target) -> Option<Need> {
    let (one_of, reason) = match member {
        TripleMember::Version(_) => return None,
        TripleMember::Capability(capability)
            if target.api == Api::OpenCl && is_for_images(capability) =>
        {
            (one_of!(ImageBasic), capability.into())
        }
        TripleMember::Capability(capability) => {
            let availability = capability.enumerant().availability;
            let since = availability.version;
            let since = since.filter(|_| !target.only_with_extension.contains(capability));
            let one_of = OneOf { extensions: availability.extensions, since, ..OneOf::NOTHING };
            (one_of, capability.into())
        }
        TripleMember::Extension(extension) => {
            (OneOf::since(extension.least_version()), Reason::Extension(extension))
        }
    };
    (one_of.since != Some(Version::V1_0) && one_of != OneOf::NOTHING)
        .then(|| Need::new(one_of, reason))
}

/// Whether OpenCL has the capability only on devices with images, and so only beside `ImageBasic`.
fn is_for_images(capability: Capability) -> bool {
    use spirv::Capability::*;
    [LiteralSampler, Sampled1D, Image1D, SampledBuffer, ImageBuffer]
        .map(Capability::of)
        .contains(&capability)
}

pub(crate) fn with_implied(triple: &Triple) -> Triple {
    Triple { capabilities: triple.capabilities.closure(), ..*triple }
}

/// How much adding `member` narrows the devices that take `triple`.
fn cost(member: TripleMember, triple: &Triple) -> u32 {
    const OTHER_KIND_OF_MODULE: u32 = 100;
    let vendor_cost = |name: &str| match name.split('_').nth(1) {
        Some("KHR") => 2,
        Some("EXT") => 3,
        _ => 7,
    };
    match member {
        TripleMember::Capability(capability) => {
            let kinds = [spirv::Capability::Shader, spirv::Capability::Kernel];
            let kinds: CapabilitySet = kinds.into_iter().map(Capability::of).collect();
            let present = triple.capabilities.closure() & kinds;
            let is_foreign =
                !present.is_empty() && !((capability.closure() & kinds) - present).is_empty();
            let availability = capability.enumerant().availability;
            let own = match availability.version {
                Some(version) => u32::from(version > triple.version),
                None => availability
                    .extensions
                    .iter()
                    .map(|it| vendor_cost(it.name()))
                    .min()
                    .unwrap_or(0),
            };
            own + if is_foreign { OTHER_KIND_OF_MODULE } else { 0 }
        }
        TripleMember::Extension(extension) => vendor_cost(extension.name()),
        TripleMember::Version(_) => 6,
    }
}
