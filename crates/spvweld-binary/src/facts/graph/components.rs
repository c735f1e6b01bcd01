//! The strongly connected components of a graph whose nodes are numbered from zero.

/// The nodes in groups that reach each other, each group after all that it reaches. A group is in
/// the order of a depth-first walk.
///
/// This is Tarjan's algorithm, with a stack of its own since a path may be very long.
pub fn components<I: Iterator<Item = usize>>(
    count: usize,
    successors: impl Fn(usize) -> I,
) -> Vec<Vec<usize>> {
    const UNSEEN: usize = usize::MAX;
    const DONE: usize = usize::MAX - 1;
    // For a node in `open`, the first place there that it reaches.
    let mut lowest = vec![UNSEEN; count];
    let (mut groups, mut open, mut path) = (Vec::new(), Vec::new(), Vec::new());
    for root in 0..count {
        let mut entering = Some(root).filter(|&root| lowest[root] == UNSEEN);
        loop {
            if let Some(node) = entering.take() {
                lowest[node] = open.len();
                path.push((open.len(), successors(node).peekable()));
                open.push(node);
            }
            let Some((place, rest)) = path.last_mut() else { break };
            let (place, node) = (*place, open[*place]);
            match rest.peek() {
                Some(&next) if lowest[next] == UNSEEN => entering = Some(next),
                Some(&next) => {
                    lowest[node] = lowest[node].min(lowest[next]);
                    rest.next();
                }
                None => {
                    path.pop();
                    if lowest[node] == place {
                        open[place..].iter().for_each(|&member| lowest[member] = DONE);
                        groups.push(open.split_off(place));
                    }
                }
            }
        }
    }
    groups
}
