//! The postorder of a graph whose edges are only worked out when the walk comes to their node.

/// A depth-first walk over nodes of any type. The caller keeps track of those that it has seen.
pub struct Postorder<N> {
    stack: Vec<Visit<N>>,
}

enum Visit<N> {
    Enter(N),
    Leave(N),
}

impl<N> Default for Postorder<N> {
    fn default() -> Self {
        Postorder { stack: Vec::new() }
    }
}

impl<N: Copy> Postorder<N> {
    /// Adds a root, or a successor of the node that is being entered. The last one added is the
    /// first to be entered.
    pub fn push(&mut self, node: N) {
        self.stack.push(Visit::Enter(node));
    }

    /// Walks on until a node has no successors left. For a node that it meets for the first time,
    /// `enter` pushes the successors and returns `true`. For any other it only returns `false`.
    pub fn next_finished(&mut self, mut enter: impl FnMut(N, &mut Self) -> bool) -> Option<N> {
        loop {
            match self.stack.pop()? {
                Visit::Leave(node) => return Some(node),
                Visit::Enter(node) => {
                    self.stack.push(Visit::Leave(node));
                    if !enter(node, self) {
                        self.stack.pop();
                    }
                }
            }
        }
    }
}
