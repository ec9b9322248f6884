//! Seeded random programs with several waves, helpers, local variables and shared memory: as LLVM IR
//! for the analyzer, and run in lockstep to see what really differs. No code or method is shared.
//!
//! They cannot race. Shared memory is written only between two barriers, by one thread for each
//! cell, and the stores that threads make at will go to their own variables.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;

const VARIABLES: usize = 4;
const CELLS: u32 = 4;
const SHAPES: [[u32; 2]; 8] =
    [[64, 1], [128, 1], [96, 1], [32, 4], [16, 4], [64, 2], [48, 2], [32, 1]];
const NUMBERS: [u32; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 31, 32, 63, 64, 128, 96, !31, !63];
const OPERATORS: [&str; 14] = [
    "add", "add", "sub", "mul", "and", "and", "or", "xor", "shl", "lshr", "lshr", "ashr", "udiv",
    "sdiv",
];
const PREDICATES: [&str; 6] = ["ult", "ule", "slt", "sge", "eq", "ugt"];

/// Each has the number of the value that it defines.
type Expression = (usize, Operation);

enum Operation {
    Number(u32),
    Argument(usize),
    Variable(usize),
    /// The work-item's x and y, the group's x, and the lane.
    Id(usize),
    Binary(&'static str, Box<Expression>, Box<Expression>),
    Compare(&'static str, Box<Expression>, Box<Expression>),
    /// Down to this many bits, and up again with or without its sign.
    Narrow(u32, bool, Box<Expression>),
    Shared(Box<Expression>),
    Element(Box<Expression>),
    FirstLane(Box<Expression>),
    Any(Box<Expression>),
    Call(usize, Box<[Expression; 2]>),
}

enum Statement {
    Set(usize, Expression),
    SetElement(Expression, Expression),
    If(Expression, Vec<Statement>, Vec<Statement>),
    /// At most three times, counting in a variable. It ends early where the condition holds.
    Loop(usize, Vec<Statement>, Expression),
    /// The first thread writes a cell, between barriers.
    Publish(u32, Expression),
    /// With a number of its own.
    Barrier(usize),
}

struct Function {
    body: Vec<Statement>,
    result: Expression,
}

pub struct Program {
    seed: u64,
    shape: [u32; 2],
    wave: u32,
    /// Whether the last group is as wide as the others.
    is_full: bool,
    /// Each may call those before it. The last is the kernel.
    functions: Vec<Function>,
}

struct Generator {
    rng: Rng,
    values: usize,
    callees: usize,
}

impl Generator {
    fn numbered(&mut self, operation: Operation) -> Expression {
        self.values += 1;
        (self.values, operation)
    }

    fn number(&mut self, numbers: &[u32]) -> Box<Expression> {
        let number = numbers[self.rng.usize(..numbers.len())];
        self.numbered(Operation::Number(number)).into()
    }

    fn expression(&mut self, depth: u32) -> Expression {
        let inner = |this: &mut Self| Box::new(this.expression(depth - 1));
        let operation = match self.rng.u32(..if depth == 0 { 9 } else { 30 }) {
            0 => return *self.number(&NUMBERS),
            1 | 2 => Operation::Argument(self.rng.usize(..2)),
            3..=5 => Operation::Variable(self.rng.usize(..VARIABLES)),
            6..=8 => Operation::Id([0, 0, 0, 1, 2, 2, 3][self.rng.usize(..7)]),
            9..=20 => {
                let (name, left) = (OPERATORS[self.rng.usize(..OPERATORS.len())], inner(self));
                let right = match name {
                    "shl" | "lshr" | "ashr" => self.number(&[1, 4, 5, 6, 7]),
                    "udiv" | "sdiv" => self.number(&[3, 16, 32, 64, 96]),
                    _ if self.rng.bool() => self.number(&NUMBERS),
                    _ => inner(self),
                };
                Operation::Binary(name, left, right)
            }
            21..=23 => {
                let (name, left) = (PREDICATES[self.rng.usize(..PREDICATES.len())], inner(self));
                Operation::Compare(
                    name,
                    left,
                    if self.rng.bool() { self.number(&NUMBERS) } else { inner(self) },
                )
            }
            24 => Operation::Narrow([6, 8, 16][self.rng.usize(..3)], self.rng.bool(), inner(self)),
            25 => Operation::Shared(inner(self)),
            26 => Operation::Element(inner(self)),
            27 if self.rng.bool() => Operation::FirstLane(inner(self)),
            _ if self.callees > 0 => {
                Operation::Call(self.rng.usize(..self.callees), [*inner(self), *inner(self)].into())
            }
            _ => Operation::Any(inner(self)),
        };
        self.numbered(operation)
    }

    fn statements(&mut self, depth: u32, may_publish: bool) -> Vec<Statement> {
        let statement = |this: &mut Self| match this.rng.u32(..if depth == 0 { 7 } else { 12 }) {
            0 => Statement::SetElement(this.expression(1), this.expression(1)),
            1 if may_publish => Statement::Publish(this.rng.u32(..CELLS), this.expression(1)),
            1 | 2 => Statement::Barrier(this.numbered(Operation::Number(0)).0),
            3..=6 => Statement::Set(this.rng.usize(..VARIABLES), this.expression(2)),
            7..=9 => Statement::If(
                this.expression(2),
                this.statements(depth - 1, false),
                this.statements(depth - 1, false),
            ),
            _ => Statement::Loop(
                VARIABLES + depth as usize,
                this.statements(depth - 1, false),
                this.expression(2),
            ),
        };
        (0..self.rng.u32(1..=depth + 2)).map(|_| statement(self)).collect()
    }
}

impl Program {
    pub fn random(seed: u64) -> Self {
        let mut generator = Generator { rng: Rng::with_seed(seed), values: 0, callees: 0 };
        let count = generator.rng.usize(1..=3);
        let function = |callees| {
            generator.callees = callees;
            let is_kernel = callees + 1 == count;
            Function {
                body: generator.statements(1 + u32::from(is_kernel), is_kernel),
                result: generator.expression(2),
            }
        };
        let functions = (0..count).map(function).collect();
        let rng = &mut generator.rng;
        let (shape, wave) = (SHAPES[rng.usize(..SHAPES.len())], if rng.bool() { 32 } else { 64 });
        Self { seed, shape, wave, is_full: rng.u8(..4) > 0, functions }
    }

    /// Value N is `%vN`, and the line of barrier N ends in `; N`.
    pub fn text(&self) -> String {
        let mut writer = Writer { text: String::new(), seed: self.seed, names: 0 };
        for (index, Function { body, result }) in self.functions.iter().enumerate() {
            let (seed, [x, y], is_kernel) =
                (self.seed, self.shape, index + 1 == self.functions.len());
            let cpu = format!(
                "\"target-cpu\"=\"{}\"",
                if self.wave == 32 { "gfx1100" } else { "gfx90a" }
            );
            writer.line(match is_kernel {
                false => format!("define internal i32 @f{seed}.{index}(i32 %a0, i32 %a1) {cpu} {{"),
                true => format!(
                    "define amdgpu_kernel void @f{seed}.{index}(i32 %a0, i32 %a1) {cpu} \"uniform-work-group-size\"=\"{}\" \
                     \"amdgpu-flat-work-group-size\"=\"{2},{2}\" !reqd_work_group_size !{{i32 {x}, i32 {y}, i32 {1}}} {{",
                    self.is_full, 1, x * y
                ),
            });
            writer.line(format!("%array = alloca [{CELLS} x i32], addrspace(5)"));
            writer.line(format!("store [{CELLS} x i32] zeroinitializer, ptr addrspace(5) %array"));
            for variable in 0..VARIABLES + 3 {
                writer.line(format!("%x{variable} = alloca i32, addrspace(5)"));
                writer.line(format!("store i32 %a{}, ptr addrspace(5) %x{variable}", variable % 2));
            }
            writer.statements(body);
            let result = writer.expression(result);
            writer.line(if is_kernel {
                "ret void\n}".to_owned()
            } else {
                format!("ret i32 {result}\n}}")
            });
        }
        writer.text
    }

    /// Runs one work-group, which is narrower than the rest if it may be and `argument` is odd.
    pub fn run(&self, argument: u32, seen: &mut Observed) {
        let width = if self.is_full || argument.is_multiple_of(2) {
            self.shape[0]
        } else {
            self.shape[0] - 7
        };
        let ids = (0..width * self.shape[1])
            .map(|at| [at % width, at / width, argument % 5, at % self.wave]);
        let ids: Vec<_> = ids.collect();
        let all: Vec<_> = (0..ids.len()).collect();
        let arguments = [argument, argument / 3].map(|value| vec![value; ids.len()]);
        let mut machine = Machine { program: self, ids, shared: [5, 64, 0, 33], seen };
        machine.call(self.functions.len() - 1, arguments, &all);
    }
}

/// What every module of programs begins with.
pub const PRELUDE: &str =
    "target triple = \"amdgcn-amd-amdhsa\"\n@shared = addrspace(3) global [4 x i32] poison\n";

struct Writer {
    text: String,
    seed: u64,
    names: usize,
}

impl Writer {
    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn define(&mut self, instruction: String) -> String {
        self.names += 1;
        self.line(format!("%t{} = {instruction}", self.names));
        format!("%t{}", self.names)
    }

    fn holds(&mut self, condition: &Expression) -> String {
        let value = self.expression(condition);
        self.define(format!("icmp ne i32 {value}, 0"))
    }

    fn cell(&mut self, array: &str, index: &Expression) -> String {
        let index = self.expression(index);
        let index = self.define(format!("and i32 {index}, {}", CELLS - 1));
        self.define(format!("getelementptr i32, {array}, i32 {index}"))
    }

    fn expression(&mut self, (number, operation): &Expression) -> String {
        let instruction = match operation {
            Operation::Number(number) => return (*number as i32).to_string(),
            Operation::Argument(index) => return format!("%a{index}"),
            Operation::Variable(index) => format!("load i32, ptr addrspace(5) %x{index}"),
            Operation::Id(3) => {
                let low = self.define("call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)".to_owned());
                format!("call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 {low})")
            }
            Operation::Id(id) => format!(
                "call i32 @llvm.amdgcn.{}()",
                ["workitem.id.x", "workitem.id.y", "workgroup.id.x"][*id]
            ),
            Operation::Binary(name, left, right) => {
                format!("{name} i32 {}, {}", self.expression(left), self.expression(right))
            }
            Operation::Compare(name, left, right) => {
                let compare = format!(
                    "icmp {name} i32 {}, {}",
                    self.expression(left),
                    self.expression(right)
                );
                format!("zext i1 {} to i32", self.define(compare))
            }
            Operation::Narrow(bits, is_signed, inner) => {
                let narrow = format!("trunc i32 {} to i{bits}", self.expression(inner));
                format!(
                    "{} i{bits} {} to i32",
                    if *is_signed { "sext" } else { "zext" },
                    self.define(narrow)
                )
            }
            Operation::Shared(index) => format!(
                "load i32, ptr addrspace(3) {}",
                self.cell("ptr addrspace(3) @shared", index)
            ),
            Operation::Element(index) => format!(
                "load i32, ptr addrspace(5) {}",
                self.cell("ptr addrspace(5) %array", index)
            ),
            Operation::FirstLane(inner) => {
                format!("call i32 @llvm.amdgcn.readfirstlane(i32 {})", self.expression(inner))
            }
            Operation::Any(inner) => {
                let ballot = format!("call i64 @llvm.amdgcn.ballot(i1 {})", self.holds(inner));
                let any = format!("icmp ne i64 {}, 0", self.define(ballot));
                format!("zext i1 {} to i32", self.define(any))
            }
            Operation::Call(callee, arguments) => {
                let [first, second] =
                    arguments.each_ref().map(|argument| self.expression(argument));
                format!("call i32 @f{}.{callee}(i32 {first}, i32 {second})", self.seed)
            }
        };
        self.line(format!("%v{number} = {instruction}"));
        format!("%v{number}")
    }

    fn statements(&mut self, statements: &[Statement]) {
        const BARRIER: &str = "call void @llvm.amdgcn.s.barrier()";
        for statement in statements {
            self.names += 1;
            let label = self.names;
            let line = match statement {
                Statement::Set(variable, value) => {
                    format!("store i32 {}, ptr addrspace(5) %x{variable}", self.expression(value))
                }
                Statement::SetElement(index, value) => {
                    let cell = self.cell("ptr addrspace(5) %array", index);
                    format!("store i32 {}, ptr addrspace(5) {cell}", self.expression(value))
                }
                Statement::Barrier(number) => format!("{BARRIER} ; {number}"),
                Statement::Publish(cell, value) => {
                    let value = self.expression(value);
                    let [x, y] = ["x", "y"].map(|axis| {
                        self.define(format!("call i32 @llvm.amdgcn.workitem.id.{axis}()"))
                    });
                    let both = self.define(format!("or i32 {x}, {y}"));
                    let is_first = self.define(format!("icmp eq i32 {both}, 0"));
                    format!(
                        "{BARRIER}\nbr i1 {is_first}, label %then{label}, label %end{label}\nthen{label}:\n\
                         store i32 {value}, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @shared, i32 {cell})\n\
                         br label %end{label}\nend{label}:\n{BARRIER}"
                    )
                }
                Statement::If(condition, then, otherwise) => {
                    let holds = self.holds(condition);
                    self.line(format!(
                        "br i1 {holds}, label %then{label}, label %else{label}\nthen{label}:"
                    ));
                    self.statements(then);
                    self.line(format!("br label %end{label}\nelse{label}:"));
                    self.statements(otherwise);
                    format!("br label %end{label}\nend{label}:")
                }
                Statement::Loop(counter, body, condition) => {
                    self.line(format!("store i32 0, ptr addrspace(5) %x{counter}\nbr label %head{label}\nhead{label}:"));
                    self.statements(body);
                    let holds = self.holds(condition);
                    self.line(format!(
                        "br i1 {holds}, label %end{label}, label %latch{label}\nlatch{label}:"
                    ));
                    let count = self.define(format!("load i32, ptr addrspace(5) %x{counter}"));
                    let next = self.define(format!("add i32 {count}, 1"));
                    let goes_on = self.define(format!("icmp ult i32 {next}, 3"));
                    format!(
                        "store i32 {next}, ptr addrspace(5) %x{counter}\n\
                         br i1 {goes_on}, label %head{label}, label %end{label}\nend{label}:"
                    )
                }
            };
            self.line(line);
        }
    }
}

/// What some runs of a program have shown.
#[derive(Default)]
pub struct Observed {
    /// The values that differed between lanes of one wave.
    pub differing: BTreeSet<usize>,
    /// The barriers that only some threads reached.
    pub partial_barriers: BTreeSet<usize>,
}

/// A value for each thread, of which only those of the active threads count.
type Column = Vec<u32>;

struct Frame {
    arguments: [Column; 2],
    variables: Vec<Column>,
    array: Vec<[u32; CELLS as usize]>,
}

struct Machine<'a> {
    program: &'a Program,
    ids: Vec<[u32; 4]>,
    shared: [u32; CELLS as usize],
    seen: &'a mut Observed,
}

impl Machine<'_> {
    fn call(&mut self, function: usize, arguments: [Column; 2], active: &[usize]) -> Column {
        let variables = (0..VARIABLES).map(|index| arguments[index % 2].clone()).collect();
        let mut frame = Frame { arguments, variables, array: vec![[0; 4]; self.ids.len()] };
        let Function { body, result } = &self.program.functions[function];
        self.execute(body, &mut frame, active);
        self.evaluate(result, &frame, active)
    }

    fn execute(&mut self, statements: &[Statement], frame: &mut Frame, active: &[usize]) {
        for statement in statements.iter().take_while(|_| !active.is_empty()) {
            match statement {
                Statement::Set(variable, value) => {
                    let value = self.evaluate(value, frame, active);
                    active.iter().for_each(|&at| frame.variables[*variable][at] = value[at]);
                }
                Statement::SetElement(index, value) => {
                    let [index, value] = [index, value].map(|it| self.evaluate(it, frame, active));
                    active
                        .iter()
                        .for_each(|&at| frame.array[at][(index[at] % CELLS) as usize] = value[at]);
                }
                Statement::Barrier(number) if active.len() < self.ids.len() => {
                    _ = self.seen.partial_barriers.insert(*number)
                }
                Statement::Barrier(_) => {}
                Statement::Publish(cell, value) => {
                    self.shared[*cell as usize] = self.evaluate(value, frame, active)[0]
                }
                Statement::If(condition, then, otherwise) => {
                    let holds = self.evaluate(condition, frame, active);
                    let (taking, rest): (Vec<_>, Vec<_>) =
                        active.iter().partition(|&&at| holds[at] != 0);
                    self.execute(then, frame, &taking);
                    self.execute(otherwise, frame, &rest);
                }
                Statement::Loop(_, body, condition) => {
                    let mut inside = active.to_vec();
                    for _ in 0..3 {
                        self.execute(body, frame, &inside);
                        let ends = self.evaluate(condition, frame, &inside);
                        inside.retain(|&at| ends[at] == 0);
                    }
                }
            }
        }
    }

    fn evaluate(
        &mut self,
        (number, operation): &Expression,
        frame: &Frame,
        active: &[usize],
    ) -> Column {
        let (size, count) = (self.program.wave as usize, self.ids.len());
        let waves = || active.chunk_by(|a, b| a / size == b / size);
        let mut of = |inner| self.evaluate(inner, frame, active);
        let pairs = |left: Column, right: Column| left.into_iter().zip(right);
        let by_wave = |column: Column, result: fn(&Column, &[usize]) -> u32| {
            let mut all = vec![0; count];
            waves().for_each(|wave| {
                let result = result(&column, wave);
                wave.iter().for_each(|&at| all[at] = result)
            });
            all
        };
        let column: Column = match operation {
            Operation::Number(number) => return vec![*number; count],
            Operation::Argument(index) => return frame.arguments[*index].clone(),
            Operation::Variable(index) => frame.variables[*index].clone(),
            Operation::Id(id) => self.ids.iter().map(|ids| ids[*id]).collect(),
            Operation::Binary(name, left, right) | Operation::Compare(name, left, right) => {
                let apply = operator(name);
                pairs(of(left), of(right)).map(|(left, right)| apply(left, right)).collect()
            }
            Operation::Narrow(bits, is_signed, inner) => {
                let (unused, high) = (32 - bits, of(inner).into_iter().map(|it| it << (32 - bits)));
                high.map(|it| if *is_signed { (it as i32 >> unused) as u32 } else { it >> unused })
                    .collect()
            }
            Operation::Shared(index) => {
                of(index).iter().map(|index| self.shared[(index % CELLS) as usize]).collect()
            }
            Operation::Element(index) => of(index)
                .iter()
                .zip(&frame.array)
                .map(|(index, own)| own[(index % CELLS) as usize])
                .collect(),
            Operation::FirstLane(inner) => by_wave(of(inner), |column, wave| column[wave[0]]),
            Operation::Any(inner) => {
                by_wave(of(inner), |column, wave| wave.iter().any(|&at| column[at] != 0).into())
            }
            Operation::Call(callee, arguments) => {
                let arguments = arguments.each_ref().map(&mut of);
                self.call(*callee, arguments, active)
            }
        };
        if waves().any(|wave| wave.iter().any(|&at| column[at] != column[wave[0]])) {
            self.seen.differing.insert(*number);
        }
        column
    }
}

fn operator(name: &str) -> fn(u32, u32) -> u32 {
    match name {
        "add" => u32::wrapping_add,
        "sub" => u32::wrapping_sub,
        "mul" => u32::wrapping_mul,
        "and" => |left, right| left & right,
        "or" => |left, right| left | right,
        "xor" => |left, right| left ^ right,
        "shl" => |left, right| left << right,
        "lshr" => |left, right| left >> right,
        "ashr" => |left, right| (left as i32 >> right) as u32,
        "udiv" => |left, right| left / right,
        "sdiv" => |left, right| (left as i32 / right as i32) as u32,
        "ult" => |left, right| (left < right).into(),
        "ule" => |left, right| (left <= right).into(),
        "ugt" => |left, right| (left > right).into(),
        "slt" => |left, right| ((left as i32) < right as i32).into(),
        "sge" => |left, right| (left as i32 >= right as i32).into(),
        _ => |left, right| (left == right).into(),
    }
}
