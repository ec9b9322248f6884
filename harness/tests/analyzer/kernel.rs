//! Seeded random kernels, as data for the interpreter and as LLVM IR for the analyzers.

use std::fmt::{self, Display};

use fastrand::Rng;

/// Blocks are in topological order, apart from the edges that close cycles.
pub struct Kernel {
    pub seed: u64,
    pub blocks: Vec<Block>,
    pub value_count: usize,
}

#[derive(Default)]
pub struct Block {
    pub successors: Vec<usize>,
    pub phis: Vec<(usize, Vec<(usize, Operand)>)>,
    pub body: Vec<(usize, Operation)>,
    /// The index of the successor to take, where there are several.
    pub selector: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum Operand {
    Value(usize),
    Constant(u32),
    Argument,
    Poison,
}

#[derive(Clone, Copy)]
pub enum Operation {
    LaneId,
    FirstLane(Operand),
    Binary(&'static str, Operand, Operand),
}

impl Kernel {
    /// Cycles are closed by edges to dominators, and by arbitrary ones if `irreducible`.
    pub fn random(seed: u64, irreducible: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let blocks = random_graph(&mut rng, irreducible);
        let mut kernel = Self { seed, blocks, value_count: 0 };
        kernel.fill(&mut rng);
        kernel
    }

    /// One entry for each edge.
    pub fn predecessors(&self, block: usize) -> Vec<usize> {
        let edges = self
            .blocks
            .iter()
            .enumerate()
            .flat_map(|(from, data)| data.successors.iter().map(move |&to| (from, to)));
        edges.filter(|&(_, to)| to == block).map(|(from, _)| from).collect()
    }

    fn fill(&mut self, rng: &mut Rng) {
        let lane = Operand::Value(self.define(0, Operation::LaneId));
        // What each block's end can use. The lane id stays out, or little would be uniform.
        let mut visible: Vec<Vec<usize>> = Vec::new();
        // The counter of the last loop entered. Branches depend on it, so that loops end.
        let mut counters: Vec<Operand> = Vec::new();
        for (block, above) in dominators(&self.blocks).into_iter().enumerate() {
            let nearest = (0..block).rfind(|other| above >> other & 1 == 1);
            let mut values = nearest.map_or(Vec::new(), |nearest| visible[nearest].clone());
            let mut counter = nearest.map_or(Operand::Argument, |nearest| counters[nearest]);
            let edges = self.predecessors(block);
            for _ in 0..rng.usize(..=edges.len().min(2)) {
                values.push(self.add_phi(block, Vec::new()));
            }
            if edges.iter().any(|&from| from >= block) {
                values.push(self.add_counter(block, counter));
                counter = Operand::Value(values[values.len() - 1]);
            }
            for _ in 0..rng.usize(1..3) {
                let (left, right) = (operand(rng, &values), operand(rng, &values));
                let operation = match rng.usize(..12) {
                    0 => Operation::FirstLane(left),
                    other => {
                        Operation::Binary(["add", "add", "xor", "mul"][other % 4], left, right)
                    }
                };
                values.push(self.define(block, operation));
            }
            if self.blocks[block].successors.len() > 1 {
                let input = if rng.usize(..4) == 0 { lane } else { operand(rng, &values) };
                let input = self.define(block, Operation::Binary("add", input, counter));
                self.select(block, Operand::Value(input), rng);
            }
            visible.push(values);
            counters.push(counter);
        }
        self.connect_phis(&visible, rng);
    }

    fn add_phi(&mut self, block: usize, inputs: Vec<(usize, Operand)>) -> usize {
        self.blocks[block].phis.push((self.value_count, inputs));
        self.value_count += 1;
        self.value_count - 1
    }

    /// Returns a value that grows from `start` on each trip through `header`.
    fn add_counter(&mut self, header: usize, start: Operand) -> usize {
        let (dominators, next) = (dominators(&self.blocks), Operand::Value(self.value_count + 1));
        let input =
            |from: usize| (from, if dominators[from] >> header & 1 == 1 { next } else { start });
        let phi = self.add_phi(header, self.predecessors(header).into_iter().map(input).collect());
        self.define(header, Operation::Binary("add", Operand::Value(phi), Operand::Constant(77)))
    }

    /// Picks a successor by a hash of `input`.
    fn select(&mut self, block: usize, input: Operand, rng: &mut Rng) {
        let choices = self.blocks[block].successors.len() as u32;
        let mut last = input;
        for (name, constant) in [("mul", rng.u32(..1 << 31) | 1), ("lshr", 20), ("urem", choices)] {
            let value =
                self.define(block, Operation::Binary(name, last, Operand::Constant(constant)));
            self.blocks[block].selector = Some(value);
            last = Operand::Value(value);
        }
    }

    fn connect_phis(&mut self, visible: &[Vec<usize>], rng: &mut Rng) {
        for block in 0..self.blocks.len() {
            let edges = self.predecessors(block);
            for (phi, inputs) in
                self.blocks[block].phis.iter_mut().filter(|(_, inputs)| inputs.is_empty())
            {
                for &from in &edges {
                    let input = match (inputs.last(), rng.usize(..16)) {
                        (Some(&(last, input)), _) if last == from => input,
                        (_, 0) => Operand::Poison,
                        (_, 1 | 2) if visible[from].contains(phi) => Operand::Value(*phi),
                        (_, 3..=8) => Operand::Constant(rng.u32(..100)),
                        _ => operand(rng, &visible[from]),
                    };
                    inputs.push((from, input));
                }
            }
        }
    }

    fn define(&mut self, block: usize, operation: Operation) -> usize {
        self.blocks[block].body.push((self.value_count, operation));
        self.value_count += 1;
        self.value_count - 1
    }
}

/// Favours recent values, which are the ones that change in a loop.
fn operand(rng: &mut Rng, values: &[usize]) -> Operand {
    match rng.usize(..8) {
        0 => Operand::Argument,
        1..=2 => Operand::Constant(rng.u32(1..100)),
        _ if values.is_empty() => Operand::Argument,
        3..=5 => Operand::Value(values[rng.usize(values.len().saturating_sub(3)..values.len())]),
        _ => Operand::Value(values[rng.usize(..values.len())]),
    }
}

fn random_graph(rng: &mut Rng, irreducible: bool) -> Vec<Block> {
    let len = if rng.usize(..8) == 0 { rng.usize(16..48) } else { rng.usize(3..16) };
    let mut blocks: Vec<Block> = (0..len).map(|_| Block::default()).collect();
    for to in 1..len {
        blocks[to.saturating_sub([1, 1, 1, 2][rng.usize(..4)])].successors.push(to);
    }
    for (from, block) in blocks.iter_mut().enumerate().take(len - 1) {
        if block.successors.is_empty() {
            block.successors.push(rng.usize(from + 1..len.min(from + 4)));
        }
        // Early exits, which often share their target.
        if rng.usize(..3) == 0 {
            block.successors.push((from + 1).next_multiple_of(5).min(len - 1));
        }
    }
    let dominators = dominators(&blocks);
    for _ in 0..rng.usize(1..3 + len / 5) {
        let from = rng.usize(1..len - 1);
        let targets: Vec<_> =
            (1..=from).filter(|to| irreducible || dominators[from] >> to & 1 == 1).collect();
        blocks[from].successors.push(targets[rng.usize(..targets.len())]);
    }
    blocks.iter_mut().for_each(|block| rng.shuffle(&mut block.successors));
    blocks
}

/// For each block, the set of its dominators, by plain iteration.
fn dominators(blocks: &[Block]) -> Vec<u64> {
    let mut sets = vec![u64::MAX; blocks.len()];
    sets[0] = 1;
    for _ in blocks {
        for (from, block) in blocks.iter().enumerate() {
            for &to in &block.successors {
                sets[to] &= sets[from] | 1 << to;
            }
        }
    }
    sets
}

impl Display for Operand {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => write!(out, "%v{value}"),
            Self::Constant(constant) => write!(out, "{constant}"),
            Self::Argument => write!(out, "%n"),
            Self::Poison => write!(out, "poison"),
        }
    }
}

impl Display for Kernel {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "define amdgpu_kernel void @k{}(i32 %n) {{", self.seed)?;
        for (index, block) in self.blocks.iter().enumerate() {
            writeln!(out, "b{index}:")?;
            for (value, inputs) in &block.phis {
                let inputs: Vec<_> =
                    inputs.iter().map(|(from, input)| format!("[ {input}, %b{from} ]")).collect();
                writeln!(out, "  %v{value} = phi i32 {}", inputs.join(", "))?;
            }
            for (value, operation) in &block.body {
                write!(out, "  %v{value} = ")?;
                match operation {
                    Operation::LaneId => writeln!(out, "call i32 @llvm.amdgcn.workitem.id.x()")?,
                    Operation::FirstLane(input) => {
                        writeln!(out, "call i32 @llvm.amdgcn.readfirstlane.i32(i32 {input})")?
                    }
                    Operation::Binary(name, left, right) => {
                        writeln!(out, "{name} i32 {left}, {right}")?
                    }
                }
            }
            match (&block.successors[..], block.selector) {
                ([], _) => writeln!(out, "  ret void")?,
                ([only, ..], None) => writeln!(out, "  br label %b{only}")?,
                ([zero, one], Some(selector)) => {
                    writeln!(out, "  %c{index} = icmp eq i32 %v{selector}, 0")?;
                    writeln!(out, "  br i1 %c{index}, label %b{zero}, label %b{one}")?;
                }
                ([zero, others @ ..], Some(selector)) => {
                    let cases: Vec<_> = (1..)
                        .zip(others)
                        .map(|(case, to)| format!("i32 {case}, label %b{to}"))
                        .collect();
                    writeln!(
                        out,
                        "  switch i32 %v{selector}, label %b{zero} [ {} ]",
                        cases.join(" ")
                    )?;
                }
            }
        }
        writeln!(out, "}}")
    }
}

/// The kernels as one module.
pub fn module(kernels: &[Kernel]) -> String {
    let header = "target triple = \"amdgcn-amd-amdhsa\"\n".to_owned();
    kernels.iter().fold(header, |text, kernel| text + &kernel.to_string())
}
