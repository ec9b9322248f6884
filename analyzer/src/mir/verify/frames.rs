//! Checks that on every path each call's frame is closed, at its own size, before the next opens.

use super::{Check, Verifier, require};
use crate::changes;
use crate::error::Result;
use crate::id::IdVec;
use crate::mir::function::Instruction;
use crate::mir::tables::Property;

/// The size of the open frame, if there is one.
type Frame = Option<i64>;

impl Verifier<'_> {
    pub(super) fn call_frames(&self) -> Result<()> {
        let has_frames = self.body.instructions.iter().any(|i| i.name.starts_with("ADJCALLSTACK"))
            || self.body.blocks.iter().any(|block| block.call_frame_size != 0);
        if !has_frames {
            return Ok(());
        }
        let graph = &self.function.graph;
        let mut on_entry = IdVec::filled(None, graph.len());
        let mut pending: Vec<_> = graph.blocks().take(1).map(|entry| (entry, None)).collect();
        while let Some((block, mut frame)) = pending.pop() {
            let data = &self.body.blocks[block];
            let problem = match on_entry[block].replace(frame) {
                Some(earlier) if earlier == frame => continue,
                Some(_) => Some("The exit stack state of a predecessor is inconsistent."),
                None => (self.context.dialect.has(changes::CHECKS_ADJUSTS_STACK)
                    && frame.unwrap_or(0) != data.call_frame_size.into())
                .then_some(
                    "Call frame size on entry does not match value computed from predecessor",
                ),
            };
            if let Some(message) = problem {
                return Err(self.fault(data.offset, message));
            }
            for instruction in self.body.instructions_of(block).iter().filter(|i| !i.is_bundled) {
                self.at(instruction, self.call_frame(instruction, &mut frame))?;
            }
            pending.extend(graph.successors[block].iter().map(|&next| (next, frame)));
        }
        Ok(())
    }

    fn call_frame(&self, instruction: &Instruction<'_>, frame: &mut Frame) -> Check {
        let size = |index: usize| self.body.operands_of(instruction)[index].as_immediate();
        match instruction.name {
            "ADJCALLSTACKUP" => {
                let total = size(0).unwrap_or(0).wrapping_add(size(1).unwrap_or(0));
                require(frame.replace(total).is_none(), "FrameSetup is after another FrameSetup")?;
            }
            "ADJCALLSTACKDOWN" => {
                let open = frame.take().ok_or("FrameDestroy is not after a FrameSetup")?;
                require(
                    open >= 0 && Some(open) == size(0),
                    "FrameDestroy <n> is after FrameSetup <m>",
                )?;
            }
            _ => {
                let returns = instruction.opcode.is(Property::Return);
                return require(
                    frame.is_none() || !returns,
                    "A return block ends with a FrameSetup.",
                );
            }
        }
        require(
            self.is_ssa
                || !self.context.dialect.has(changes::CHECKS_ADJUSTS_STACK)
                || self.function.header().get("frameInfo").get("adjustsStack").is_true(),
            "AdjustsStack not set in presence of a frame pseudo instruction.",
        )
    }
}
