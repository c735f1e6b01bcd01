//! Algorithms on graphs, most of which number the nodes from zero. None of them recurses, since a
//! path may be as long as the module.

mod components;
mod depth_first;
mod dominators;
mod postorder;
mod reach;

pub use self::components::components;
pub use self::depth_first::{DepthFirstWalk, PathStep, WalkEvent};
pub use self::dominators::Dominators;
pub use self::postorder::Postorder;
pub use self::reach::Reach;
