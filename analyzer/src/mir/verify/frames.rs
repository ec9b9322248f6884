//! On every path, each call's frame is closed at its own size before the next opens.
//!
//! One walk from the entry carries the open frame along, and each block remembers what it was
//! entered with.

use super::Subject;
use super::site::Site;
use crate::mir::model::tables::Property;
use crate::releases::changes::CHECKS_ADJUSTS_STACK;
use crate::support::error::Result;
use crate::support::id::IdVec;

/// The size of the open frame, if there is one.
type Frame = Option<i64>;

pub(super) fn verify_call_frames(subject: &Subject<'_>) -> Result<()> {
    let (body, graph) = (subject.body, &subject.function.graph);
    if body.blocks.iter().all(|block| block.call_frame_size == 0)
        && !body.instructions.iter().any(|it| it.name.starts_with("ADJCALLSTACK"))
    {
        return Ok(());
    }
    let mut on_entry = IdVec::filled(None, graph.len());
    let mut pending: Vec<_> = graph.blocks().take(1).map(|entry| (entry, None)).collect();
    while let Some((block, mut frame)) = pending.pop() {
        let (data, size) = (&body.blocks[block], frame.unwrap_or(0));
        match on_entry[block].replace(frame) {
            Some(earlier) if earlier == frame => continue,
            Some(_) => return Err(subject.fault(data.offset, "paths meet in different frames")),
            None if subject.enforces(CHECKS_ADJUSTS_STACK)
                && size != data.call_frame_size.into() =>
            {
                let problem = format_args!("this block must say 'call-frame-size {size}'");
                return Err(subject.fault(data.offset, problem));
            }
            None => {}
        }
        for instruction in body.instructions_of(block).iter().filter(|it| !it.is_bundled) {
            frame = frame_after(&subject.site(instruction), frame)?;
        }
        pending.extend(graph.successors[block].iter().map(|&next| (next, frame)));
    }
    Ok(())
}

fn frame_after(site: &Site<'_>, open: Frame) -> Result<Frame> {
    let (subject, size) = (site.subject, |index| site.immediate(index).unwrap_or(0));
    match site.name {
        "ADJCALLSTACKUP" => {
            site.require(open.is_none(), "another call's frame is still open")?;
            // Any frame that is closed was opened, so asking here is enough.
            let is_declared = subject.is_ssa
                || !subject.enforces(CHECKS_ADJUSTS_STACK)
                || subject.function.header().get("frameInfo").get("adjustsStack").is_true();
            site.require(is_declared, "outside SSA form, frameInfo must say 'adjustsStack'")?;
            Ok(Some(size(0).wrapping_add(size(1))))
        }
        "ADJCALLSTACKDOWN" => {
            let closes = open >= Some(0) && open == site.immediate(0);
            site.require(closes, "no frame of this size is open").map(|()| None)
        }
        _ => {
            let abandons = open.is_some() && site.is(Property::Return);
            site.require(!abandons, "it returns while a call's frame is open").map(|()| open)
        }
    }
}
