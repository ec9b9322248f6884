//! What calls mean: of the targets' intrinsics, of inline assembly, and of the module's functions.
//!
//! The facts are from LLVM's AMDGPU and NVPTX guides, and from the PTX manual.

use super::{Lowering, Meaning, library};
use crate::ir::model::instruction::{Instruction, Opcode, Operand};
use crate::ir::model::intrinsic::Intrinsic;
use crate::ssa::code::{Collective, Level, Op, Proviso, Query, Term};
use crate::ssa::{InstKind, Seed};

pub(super) const PER_WAVE: Seed = Seed::Source("each wave has its own result");

/// The starts of the AMDGPU intrinsics whose results a work-group shares if it shares their operands.
const AMDGPU_SHARED: &str = "cluster. dispatch. groupstaticsize implicit is.private is.shared \
    kernarg. lds.kernel.id make.buffer.rsrc queue.ptr readfirstlane readlane s.buffer.load";
/// The starts of PTX's special registers that a work-group shares, besides its ids and sizes.
const PTX_SHARED: &str = "aggr_smem cluster dynamic_smem envreg gridid nclusterid nctaid nsmid \
    nwarpid reserved_smem total_smem";

impl Lowering<'_, '_> {
    /// `plain` has the target's seed.
    pub(super) fn call(&self, call: &Instruction, mut plain: Meaning) -> Meaning {
        let (module, body) = (self.subject.module, self.subject.body);
        if !matches!(plain.wave, Seed::Source(_)) {
            plain.group = PER_WAVE;
        }
        if call.opcode != Opcode::Call || self.subject.warning(call).is_some() {
            return plain;
        } else if let Some(asm) = module.inline_asm(call, body) {
            return match is_barrier(&module.symbols[asm.text]) {
                true => plain.needing(Level::Group, Collective::Barrier, Proviso::Always),
                false => plain,
            };
        }
        let (Some(global), Some(callee)) =
            (module.called_global(call, body), module.callee(call, body))
        else {
            return plain;
        };
        let arguments = body.arguments_of(call);
        if let Some(intrinsic) = callee.intrinsic {
            return self.intrinsic(intrinsic, arguments, plain);
        }
        let (name, index) =
            (library::plain_name(module.global_name(global)), self.overview.indices.get(&global));
        if let Some(known) = library::about_threads(self, name, arguments) {
            return known;
        }
        match (index, &callee.body) {
            (Some(&index), Some(own)) if own.argument_count == arguments.len() => {
                plain.with(Op::Call(index), arguments.iter().map(|&it| self.subject.term(it)))
            }
            (_, Some(_)) => plain,
            _ => library::computing(self, name, arguments).unwrap_or(plain),
        }
    }

    fn intrinsic(&self, intrinsic: Intrinsic, arguments: &[Operand], plain: Meaning) -> Meaning {
        let name = intrinsic.name();
        let known = match name.split_once('.') {
            Some(("amdgcn", rest)) => self.amdgpu(rest, arguments, &plain),
            Some(("nvvm", rest)) => self.nvptx(rest, arguments, &plain),
            _ if name.starts_with("expect") => {
                Some(Meaning::pure().with(Op::Copy, [self.subject.term(arguments[0])]))
            }
            _ => None,
        };
        let is_arithmetic = !intrinsic.accesses_memory()
            && !intrinsic.is_convergent()
            && !arguments.is_empty()
            && !["mma", "movmatrix"].iter().any(|part| name.contains(part));
        let follows_operands = plain.wave == Seed::FromOperands || name.starts_with("nvvm.");
        let is_load = ["buffer.load", "image.load", "image.sample", "masked.load"]
            .iter()
            .any(|it| name.contains(it));
        match known {
            Some(known) => known,
            None if is_arithmetic && follows_operands => Meaning::pure(),
            None if is_load && !name.contains("atomic") => Meaning { group: plain.wave, ..plain },
            None => plain,
        }
    }

    fn amdgpu(&self, name: &str, arguments: &[Operand], plain: &Meaning) -> Option<Meaning> {
        let term = |index: usize| self.subject.term(arguments[index]);
        let own = || Meaning { group: plain.group, ..Meaning::new(plain.kind, plain.wave) };
        let shuffle = |meaning: Meaning, lane| {
            meaning.needing(Level::Wave, Collective::Shuffle, Proviso::BlindLane(term(lane)))
        };
        let is_shared = AMDGPU_SHARED.split(' ').any(|start| name.starts_with(start));
        let shared = || Meaning { group: Seed::FromOperands, ..own() };
        Some(match name {
            _ if let Some(axis) = axis_after("workitem.id.", name) => {
                query(Query::ThreadId, plain.wave, axis)
            }
            _ if let Some(axis) = axis_after("workgroup.id.", name) => {
                query(Query::GroupId, Seed::FromOperands, axis)
            }
            "wavefrontsize" => Meaning::pure().with(Op::Query(Query::WaveSize), []),
            "mbcnt.lo" | "mbcnt.hi" if term(0) == Term::Number(-1) => {
                let first = if name == "mbcnt.lo" { 0 } else { 32 };
                Meaning::new(InstKind::Pure, plain.wave).with(Op::LanesBelow { first }, [term(1)])
            }
            "s.barrier" | "s.barrier.wait" => {
                own().needing(Level::Group, Collective::Barrier, Proviso::Always)
            }
            "ballot" | "icmp" | "fcmp" => own().with(Op::Ballot, []),
            "readlane" => shuffle(shared(), 1),
            "wave.shuffle" => shuffle(own(), 1),
            "ds.swizzle" => own().needing(Level::Wave, Collective::Shuffle, Proviso::Always),
            // From gfx10 on, each half of a wave of 64 reads within itself.
            "ds.bpermute"
                if self
                    .subject
                    .module
                    .subtarget(self.subject.function, self.context)
                    .permutes_whole_wave() =>
            {
                shuffle(Meaning { wave: self.decided_by(arguments, &[0]), ..own() }, 0)
            }
            "ds.bpermute" => shuffle(own(), 0),
            "endpgm" => own().with(Op::Exit, []),
            _ if is_shared => shared(),
            _ => return None,
        })
    }

    fn nvptx(&self, name: &str, arguments: &[Operand], plain: &Meaning) -> Option<Meaning> {
        let term = |index: usize| self.subject.term(arguments[index]);
        let own = || Meaning::new(plain.kind, plain.wave);
        let in_warp = |wave| Meaning { wave, group: PER_WAVE, ..own() };
        let masked = |meaning: Meaning, collective, mask| {
            meaning.needing(Level::Wave, collective, Proviso::FullMask(term(mask)))
        };
        let agreed = |mask| in_warp(self.decided_by(arguments, &[mask]));
        let barrier =
            |meaning: Meaning| meaning.needing(Level::Group, Collective::Barrier, Proviso::Always);
        const ASKS_WARP: Seed =
            Seed::AlwaysUniform("a vote gives all threads of a warp the same result");
        if let Some(register) = name.strip_prefix("read.ptx.sreg.") {
            return Some(match register {
                _ if let Some(axis) = axis_after("tid.", register) => {
                    query(Query::ThreadId, plain.wave, axis)
                }
                _ if let Some(axis) = axis_after("ctaid.", register) => {
                    query(Query::GroupId, Seed::FromOperands, axis)
                }
                _ if let Some(axis) = axis_after("ntid.", register) => {
                    query(Query::GroupSize, Seed::FromOperands, axis)
                }
                "laneid" => Meaning::new(InstKind::Pure, Seed::Source("it reads the lane's id"))
                    .with(Op::Query(Query::Lane), []),
                "warpsize" => Meaning::pure().with(Op::Query(Query::WaveSize), []),
                "warpid" | "smid" => in_warp(Seed::FromOperands),
                _ if PTX_SHARED.split(' ').any(|start| register.starts_with(start)) => {
                    Meaning::pure()
                }
                _ => return None,
            });
        }
        Some(match name.split('.').collect::<Vec<_>>()[..] {
            ["barrier", "cta", "red", .., "all"] => barrier(Meaning::new(
                plain.kind,
                Seed::AlwaysUniform("it gives the whole block one result"),
            )),
            ["barrier", "cta", "sync", .., "all"] | ["barrier", "cluster", "wait", ..] => {
                barrier(own())
            }
            ["bar", "warp", "sync"] => masked(own(), Collective::Barrier, 0),
            ["activemask"] | ["vote", "ballot"] => in_warp(ASKS_WARP).with(Op::Ballot, []),
            ["vote", _] => in_warp(ASKS_WARP),
            ["vote", "ballot", "sync"] => {
                masked(agreed(0).with(Op::Ballot, []), Collective::Vote, 0)
            }
            ["vote", _, "sync"] | ["match", "all", ..] => masked(agreed(0), Collective::Vote, 0),
            ["match", "any", ..] => masked(own(), Collective::Vote, 0),
            ["redux", "sync", ..] => masked(agreed(1), Collective::Other, 1),
            ["shfl", "sync", "idx", "i32" | "f32"] => {
                let meaning =
                    in_warp(self.decided_by(arguments, &[0, 2, 3])).with(Op::Broadcast, [term(3)]);
                masked(meaning, Collective::Shuffle, 0)
            }
            ["shfl", "sync", ..] => masked(own(), Collective::Shuffle, 0),
            ["shfl", ..] => {
                own().needing(Level::Wave, Collective::Shuffle, Proviso::BlindLane(term(1)))
            }
            ["exit"] => own().with(Op::Exit, []),
            _ => return None,
        })
    }

    /// The seed of a call whose result threads share if they share these of its arguments.
    pub(super) fn decided_by(&self, arguments: &[Operand], deciding: &[usize]) -> Seed {
        let values =
            (0..arguments.len()).filter(|&it| self.subject.value_of(arguments[it]).is_some());
        let bits = values.take(64).enumerate().filter(|(_, index)| deciding.contains(index));
        Seed::FromSome(bits.fold(0, |mask, (at, _)| mask | 1 << at))
    }
}

fn query(query: Query, seed: Seed, axis: i64) -> Meaning {
    Meaning::new(InstKind::Pure, seed).with(Op::Query(query), [Term::Number(axis)])
}

fn axis_after(start: &str, name: &str) -> Option<i64> {
    let axis = name.strip_prefix(start)?;
    ["x", "y", "z"].iter().position(|&known| known == axis).map(|axis| axis as i64)
}

/// Whether assembly has a barrier for the whole group. With a count of threads, PTX's is not.
fn is_barrier(text: &[u8]) -> bool {
    text.split(|byte| b";\n".contains(byte)).any(|statement| {
        let opcode =
            statement.trim_ascii().split(u8::is_ascii_whitespace).next().unwrap_or_default();
        let known = [&b"s_barrier"[..], b"bar.sync", b"barrier.sync", b"barrier.sync.aligned"];
        known.contains(&opcode) && !statement.contains(&b',')
    })
}
