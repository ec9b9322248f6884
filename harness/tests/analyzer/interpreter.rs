//! Runs a reducible kernel lane by lane, to see which values really differ. It shares no code
//! or method with the analyzer.
//!
//! Lanes are together when they run the same block in the same iteration of every loop around it.

use std::collections::BTreeSet;

use super::kernel::{Kernel, Operand, Operation};

const LANES: u32 = 8;

/// A kernel may never end. What its first steps show is true all the same.
const STEPS: usize = 300;

struct Lane {
    id: u32,
    block: usize,
    came_from: usize,
    /// The header and iteration of each loop around `block`, outermost first.
    loops: Vec<(usize, usize)>,
    /// `None` is poison, which may stand for any value, and so differs from none.
    values: Vec<Option<u32>>,
}

impl Lane {
    /// It grows along every edge, so running the earliest lanes first keeps them together.
    fn time(&self) -> Vec<(usize, usize)> {
        self.loops.iter().copied().chain([(self.block, 0)]).collect()
    }

    fn read(&self, operand: Operand, argument: u32) -> Option<u32> {
        match operand {
            Operand::Value(value) => self.values[value],
            Operand::Constant(constant) => Some(constant),
            Operand::Argument => Some(argument),
            Operand::Poison => None,
        }
    }

    fn jump(&mut self, to: usize, loop_bodies: &[BTreeSet<usize>]) {
        self.loops.retain(|&(header, _)| loop_bodies[header].contains(&to));
        match self.loops.last_mut() {
            Some((header, iteration)) if *header == to => *iteration += 1,
            _ if loop_bodies[to].is_empty() => {}
            _ => self.loops.push((to, 0)),
        }
        self.came_from = std::mem::replace(&mut self.block, to);
    }
}

/// The values that differed between lanes that were together, for this value of the argument.
pub fn differing_values(kernel: &Kernel, argument: u32) -> BTreeSet<usize> {
    let loop_bodies: Vec<_> =
        (0..kernel.blocks.len()).map(|header| loop_body(kernel, header)).collect();
    let new_lane = |id| Lane {
        id,
        block: 0,
        came_from: 0,
        loops: Vec::new(),
        values: vec![None; kernel.value_count],
    };
    let mut lanes: Vec<_> = (0..LANES).map(new_lane).collect();
    let mut differing = BTreeSet::new();
    for _ in 0..STEPS {
        let Some(now) = lanes.iter().map(Lane::time).min() else { break };
        let mut together: Vec<_> = lanes.extract_if(.., |lane| lane.time() == now).collect();
        let block = &kernel.blocks[together[0].block];
        for lane in &mut together {
            let input = |inputs: &[(usize, Operand)]| {
                inputs.iter().find(|(from, _)| *from == lane.came_from).unwrap().1
            };
            let results: Vec<_> = block
                .phis
                .iter()
                .map(|(phi, inputs)| (*phi, lane.read(input(inputs), argument)))
                .collect();
            results.into_iter().for_each(|(phi, result)| lane.values[phi] = result);
        }
        for &(value, operation) in &block.body {
            let results: Vec<_> = together
                .iter()
                .map(|lane| evaluate(operation, lane, &together[0], argument))
                .collect();
            together.iter_mut().zip(results).for_each(|(lane, result)| lane.values[value] = result);
        }
        let defined = block
            .phis
            .iter()
            .map(|(phi, _)| *phi)
            .chain(block.body.iter().map(|(value, _)| *value));
        differing.extend(defined.filter(|&value| {
            together.iter().filter_map(|lane| lane.values[value]).collect::<BTreeSet<_>>().len() > 1
        }));
        for mut lane in together {
            // A branch on poison is undefined, and so is all that follows it.
            let Some(choice) = block.selector.map_or(Some(0), |selector| lane.values[selector])
            else {
                return differing;
            };
            if let Some(&to) = block.successors.get(choice as usize) {
                lane.jump(to, &loop_bodies);
                lanes.push(lane);
            }
        }
    }
    differing
}

fn evaluate(operation: Operation, lane: &Lane, first: &Lane, argument: u32) -> Option<u32> {
    match operation {
        Operation::LaneId => Some(lane.id),
        Operation::FirstLane(input) => first.read(input, argument),
        Operation::Binary(name, left, right) => {
            let (left, right) = (lane.read(left, argument)?, lane.read(right, argument)?);
            Some(match name {
                "add" => left.wrapping_add(right),
                "mul" => left.wrapping_mul(right),
                "xor" => left ^ right,
                "lshr" => left >> right,
                "urem" => left % right,
                _ => unreachable!("{name}"),
            })
        }
    }
}

/// The natural loop of a header; empty if no edge leads back to it.
fn loop_body(kernel: &Kernel, header: usize) -> BTreeSet<usize> {
    let mut stack: Vec<_> =
        kernel.predecessors(header).into_iter().filter(|&from| from >= header).collect();
    let mut body: BTreeSet<_> = stack.first().map(|_| header).into_iter().collect();
    while let Some(block) = stack.pop() {
        if body.insert(block) {
            stack.extend(kernel.predecessors(block));
        }
    }
    body
}
