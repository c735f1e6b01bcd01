//! The depth-first walk that finds postorders and cycles.

/// A walk that visits each node once, however many roots it is given.
#[derive(Default)]
pub struct DepthFirstWalk {
    states: Vec<NodeState>,
    path: Vec<PathStep>,
}

#[derive(Clone, Copy)]
enum NodeState {
    New,
    OnPath { depth: u32 },
    Finished,
}

/// A node on the walk's path, and the number of the edge by which the path leaves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PathStep {
    pub node: usize,
    pub edge: usize,
}

pub enum WalkEvent<'a> {
    /// Every successor of this node has finished, apart from those in a cycle with it.
    Finished(usize),
    /// Each of these steps leads to the next, and the last one leads back to the first.
    Cycle(&'a [PathStep]),
}

impl DepthFirstWalk {
    pub fn new(node_count: usize) -> DepthFirstWalk {
        DepthFirstWalk { states: vec![NodeState::New; node_count], path: Vec::new() }
    }

    /// Starts over on another graph, reusing the memory.
    pub fn reset(&mut self, node_count: usize) {
        self.states.clear();
        self.states.resize(node_count, NodeState::New);
    }

    /// Walks what `root` reaches and no earlier root did. `follow` gives the node that an edge
    /// leads to, or `None` once the node has no more edges.
    pub fn from(
        &mut self,
        root: usize,
        follow: impl Fn(PathStep) -> Option<usize>,
        mut visit: impl FnMut(WalkEvent<'_>),
    ) {
        let mut node = root;
        loop {
            match self.states[node] {
                NodeState::New => {
                    self.states[node] = NodeState::OnPath { depth: self.path.len() as u32 };
                    self.path.push(PathStep { node, edge: 0 });
                }
                state => {
                    if let NodeState::OnPath { depth } = state {
                        visit(WalkEvent::Cycle(&self.path[depth as usize..]));
                    }
                    let Some(step) = self.path.last_mut() else { return };
                    step.edge += 1;
                }
            }
            let step = self.path[self.path.len() - 1];
            node = follow(step).unwrap_or_else(|| {
                self.path.pop();
                self.states[step.node] = NodeState::Finished;
                visit(WalkEvent::Finished(step.node));
                // Meeting the finished node again moves its parent on to the next edge.
                step.node
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reports_each_node_once_and_each_back_edge_with_its_path() {
        let edges: [&[usize]; 4] = [&[1, 2], &[2, 1], &[0], &[1]];
        let (mut walk, mut order, mut cycles) = (DepthFirstWalk::new(4), Vec::new(), Vec::new());
        for root in 0..4 {
            let follow = |step: PathStep| edges[step.node].get(step.edge).copied();
            walk.from(root, follow, |event| match event {
                WalkEvent::Finished(node) => order.push(node),
                WalkEvent::Cycle(path) => {
                    cycles.push(Vec::from_iter(path.iter().map(|it| (it.node, it.edge))))
                }
            });
        }
        assert_eq!(order, [2, 1, 0, 3]);
        assert_eq!(cycles, [vec![(0, 0), (1, 0), (2, 0)], vec![(1, 1)]]);
    }
}
