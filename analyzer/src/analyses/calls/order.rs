//! The order of a module's functions by who calls whom.

use super::Unit;
use crate::ssa::code::Op;

pub struct Order {
    pub callees_first: Vec<usize>,
    /// The longest chain of calls below each function, without those that are recursive.
    pub heights: Vec<u32>,
    /// Whether a recursive call leads to each function.
    pub is_reentered: Vec<bool>,
    places: Vec<usize>,
}

impl Order {
    pub fn of(units: &[Unit<'_>]) -> Self {
        let callees = |unit: usize| {
            let callee = |op: &Op| if let Op::Call(callee) = *op { Some(callee) } else { None };
            units[unit].code.ops.iter().filter_map(callee)
        };
        let callees_first = callees_first(units.len(), callees);
        let mut places = vec![0; units.len()];
        for (place, &unit) in callees_first.iter().enumerate() {
            places[unit] = place;
        }
        let (mut heights, mut is_reentered) = (vec![0; units.len()], vec![false; units.len()]);
        for &unit in &callees_first {
            for callee in callees(unit) {
                if places[callee] < places[unit] {
                    heights[unit] = heights[unit].max(heights[callee] + 1);
                } else {
                    is_reentered[callee] = true;
                }
            }
        }
        Self { callees_first, heights, is_reentered, places }
    }

    /// Whether a call is one that closes a circle. Without these, calls only lead downwards.
    pub fn is_recursive(&self, caller: usize, callee: usize) -> bool {
        self.places[callee] >= self.places[caller]
    }
}

/// A postorder of the calls, by an explicit stack.
fn callees_first<I: Iterator<Item = usize>>(
    count: usize,
    callees: impl Fn(usize) -> I,
) -> Vec<usize> {
    let (mut order, mut seen, mut path) = (Vec::new(), vec![false; count], Vec::new());
    for root in 0..count {
        path.extend((!std::mem::replace(&mut seen[root], true)).then(|| (root, callees(root))));
        while let Some((unit, rest)) = path.last_mut() {
            match rest.find(|&callee| !std::mem::replace(&mut seen[callee], true)) {
                Some(callee) => path.push((callee, callees(callee))),
                None => {
                    order.push(*unit);
                    path.pop();
                }
            }
        }
    }
    order
}
