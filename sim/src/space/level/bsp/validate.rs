//! Checks that a walk of a tree ends, soon, and fits its stack.

use super::error::Flaw;
use super::hull::Hull;
use super::tree::{End, Link, MOST_DEPTH, Node};

/// Compilers may store equal subtrees once. Unfolded, a tree may have this many nodes for each
/// that is stored, and [`FREE_NODES`] more.
const MOST_SHARING: u64 = 16;
const FREE_NODES: u64 = 1 << 16;

#[derive(Clone, Copy)]
struct Subtree {
    depth: usize,
    unfolded: u64,
}

#[derive(Clone, Copy)]
enum Mark {
    Unseen,
    OnPath,
    Done(Subtree),
}

/// Gives the highest end of the tree. All links are known to be in range.
pub fn tree(nodes: &[Node], root: Link, hull: Hull) -> Result<End, Flaw> {
    let (hull, most) = (hull as u8, nodes.len() as u64 * MOST_SHARING + FREE_NODES);
    let mut marks = vec![Mark::Unseen; nodes.len()];
    let mut highest = root.end().unwrap_or(End(0));
    let mut path = Vec::from_iter(root.node());
    'descend: while let Some(&node) = path.last() {
        marks[node] = Mark::OnPath;
        let mut own = Subtree { depth: 1, unfolded: 1 };
        for link in nodes[node].links {
            highest = highest.max(link.end().unwrap_or(highest));
            let Some(child) = link.node() else { continue };
            match marks[child] {
                Mark::Unseen => {
                    path.push(child);
                    continue 'descend;
                }
                Mark::OnPath => return Err(Flaw::Cycle { hull, node: child }),
                Mark::Done(below) => {
                    own.depth = own.depth.max(below.depth + 1);
                    own.unfolded += below.unfolded;
                }
            }
        }
        if own.depth > MOST_DEPTH {
            return Err(Flaw::TooDeep { hull, most: MOST_DEPTH });
        }
        if own.unfolded > most {
            return Err(Flaw::Unfolds { hull, most });
        }
        marks[node] = Mark::Done(own);
        path.pop();
    }
    Ok(highest)
}
