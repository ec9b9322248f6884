//! What an intrinsic's name alone says about it on AMDGPU, in IR and in MIR.

use crate::ir::model::intrinsic::{Class, Intrinsic};
use crate::releases::Dialect;
use crate::ssa::{Rule, Seed};

/// Why an intrinsic is a source, by a part of its name. The first match counts.
const SOURCE_RULES: [(&str, Rule); 10] = [
    ("workitem.id", "it reads the work-item id"),
    ("tidig", "it reads the work-item id"),
    ("mbcnt", "it counts the lanes below its own"),
    ("atomic", "it is atomic, so lanes take turns"),
    ("interp", "it reads a pixel's own attributes"),
    ("permlane", "it moves data between lanes"),
    ("dpp", "it moves data between lanes"),
    ("swizzle", "it moves data between lanes"),
    ("mma", "each lane holds its own part of a matrix"),
    ("mfma", "each lane holds its own part of a matrix"),
];

/// Intrinsics that LLVM lets follow their operands, though lanes can differ, by prefix.
const OVERLOOKED_SOURCES: [(&str, Rule); 7] = [
    ("amdgcn.ds.permute", "lanes that nothing is sent to get 0, which LLVM overlooks"),
    ("amdgcn.ds.bpermute", "it can read inactive lanes, which LLVM overlooks"),
    ("amdgcn.ds.bvh.stack", "it pops the lane's own stack, which LLVM overlooks"),
    ("amdgcn.interp.", "it reads other lanes of the quad, which LLVM overlooks"),
    ("amdgcn.cooperative.atomic.load", "each lane gets its own part, which LLVM overlooks"),
    ("amdgcn.smfmac", "each lane holds its own part of a matrix, which LLVM overlooks"),
    ("amdgcn.cvt.scale.pk", "its scale comes from another lane, which LLVM overlooks"),
];

impl Intrinsic {
    /// The seed of a call, before any refinement that looks at its operands.
    pub fn amdgpu_seed(self, dialect: Dialect) -> Seed {
        let name = self.name();
        match self.class() {
            Class::AlwaysUniform => {
                Seed::AlwaysUniform("the intrinsic's result is in a scalar register")
            }
            Class::Source => {
                let rule = SOURCE_RULES.iter().find(|(part, _)| name.contains(part));
                Seed::Source(
                    rule.map_or("the intrinsic's result depends on the lane", |&(_, rule)| rule),
                )
            }
            Class::Default if dialect.sound => repaired_seed(name),
            Class::Default => Seed::FromOperands,
        }
    }
}

fn repaired_seed(name: &str) -> Seed {
    if let Some(&(_, rule)) = OVERLOOKED_SOURCES.iter().find(|(prefix, _)| name.starts_with(prefix))
    {
        return Seed::Source(rule);
    }
    let is_update =
        name.contains(".atomic.") && !name.contains(".load") && !name.contains(".store");
    match name {
        _ if is_update && name.starts_with("amdgcn.") => {
            Seed::Source("it is atomic, so lanes take turns, which LLVM overlooks")
        }
        _ if name.starts_with("amdgcn.wave.reduce.") => {
            Seed::AlwaysUniform("a reduction gives all lanes the same result")
        }
        _ => Seed::FromOperands,
    }
}
