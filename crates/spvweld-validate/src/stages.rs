//! Sets of execution models.

use std::fmt;

use spvweld_spec::grammar::Kind;

/// One bit for each row of the grammar's `ExecutionModel`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stages(pub(crate) u32);

impl Stages {
    pub const NONE: Stages = Stages(0);
    pub(crate) const ALL: Stages = Stages(!0 >> 4);
    /// No stage, but a mark on what an entry point with `FPFastMathDefault` reaches.
    pub(crate) const WITH_FAST_MATH_DEFAULT: Stages = Stages(1 << 28);
    /// No stage, but a mark on what a fragment shader without an interlock mode reaches.
    pub(crate) const WITHOUT_INTERLOCK: Stages = Stages(1 << 29);
    /// No stage, but a mark on what an entry point with `MaximallyReconvergesKHR` reaches.
    pub(crate) const MAXIMALLY_RECONVERGING: Stages = Stages(1 << 30);
    /// No stage, but a mark on what a workgroup reaches whose invocations have no neighbours.
    pub(crate) const WITHOUT_DERIVATIVES: Stages = Stages(1 << 31);
    pub(crate) const VERTEX: Stages = Stages(1);
    pub(crate) const CONTROL: Stages = Stages(1 << 1);
    pub(crate) const EVALUATION: Stages = Stages(1 << 2);
    pub(crate) const GEOMETRY: Stages = Stages(1 << 3);
    pub(crate) const FRAGMENT: Stages = Stages(1 << 4);
    pub(crate) const COMPUTE: Stages = Stages(1 << 5);
    pub(crate) const KERNEL: Stages = Stages(1 << 6);
    pub(crate) const RAY_GENERATION: Stages = Stages(1 << 9);
    pub(crate) const INTERSECTION: Stages = Stages(1 << 10);
    pub(crate) const ANY_HIT: Stages = Stages(1 << 11);
    pub(crate) const CLOSEST_HIT: Stages = Stages(1 << 12);
    pub(crate) const MISS: Stages = Stages(1 << 13);
    pub(crate) const CALLABLE: Stages = Stages(1 << 14);
    pub(crate) const TASK_EXT: Stages = Stages(1 << 15);
    pub(crate) const MESH_EXT: Stages = Stages(1 << 16);
    pub(crate) const TASK: Stages = Stages(1 << 7).or(Stages::TASK_EXT);
    pub(crate) const MESH: Stages = Stages(1 << 8).or(Stages::MESH_EXT);
    pub(crate) const TESSELLATION: Stages = Stages::CONTROL.or(Stages::EVALUATION);
    pub(crate) const RAY_TRACING: Stages = Stages(0b11_1111 << 9);
    pub(crate) const CASTING_RAYS: Stages =
        Stages::RAY_GENERATION.or(Stages::CLOSEST_HIT).or(Stages::MISS);
    pub(crate) const ON_HIT: Stages = Stages::ANY_HIT.or(Stages::CLOSEST_HIT);
    /// The shader stages that run in workgroups.
    pub(crate) const WORKGROUPS: Stages = Stages::COMPUTE.or(Stages::TASK).or(Stages::MESH);

    pub(crate) fn of_model(model: u32) -> Stages {
        let row = Kind::ExecutionModel.enumerants().iter().position(|it| it.value == model);
        row.map_or(Stages::NONE, |row| Stages(1 << row))
    }

    pub(crate) const fn or(self, other: Stages) -> Stages {
        Stages(self.0 | other.0)
    }

    pub(crate) const fn and(self, other: Stages) -> Stages {
        Stages(self.0 & other.0)
    }

    pub(crate) const fn others(self) -> Stages {
        Stages(!self.0).and(Stages::ALL)
    }

    pub(crate) const fn meets(self, other: Stages) -> bool {
        self.0 & other.0 != 0
    }
}

/// As a list of alternatives.
impl fmt::Display for Stages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = Kind::ExecutionModel.enumerants().iter().enumerate();
        let names = rows.filter(|(row, _)| self.0 & 1 << row != 0).map(|(_, it)| it.name);
        f.write_str(&crate::need::either(names.map(|name| format!("`{name}`"))))
    }
}

#[cfg(test)]
mod tests {
    use super::Stages;

    #[test]
    fn the_constants_follow_the_rows_of_the_grammar() {
        let expected = "`GLCompute`, `TaskNV`, `MeshNV`, `TaskEXT` or `MeshEXT`";
        assert_eq!(Stages::WORKGROUPS.to_string(), expected);
        let ends = Stages::RAY_GENERATION.or(Stages::CALLABLE).and(Stages::RAY_TRACING);
        assert_eq!(ends.to_string(), "`RayGenerationKHR` or `CallableKHR`");
    }
}
