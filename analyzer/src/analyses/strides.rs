//! How far apart the addresses of neighbouring threads are in each load and store.
//!
//! Neighbours are threads of one wave with the same y and z, and with x one apart. A stride is a
//! hint for speed, so unlike a verdict it assumes that no index wraps around.

use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashSet;

use super::calls::{Solver, Unit};
use super::threads::Step;
use super::uniformity::{self, Uniformity};
use crate::ssa::code::{Access, Level, Term};
use crate::ssa::{Inst, Value};
use crate::support::error::Result;

/// How the address of a load or a store changes across a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stride {
    /// All lanes use the same address.
    Same,
    /// Threads with the same y and z do, but a wave may hold several such rows.
    SameInRow,
    /// Each thread uses the bytes after its neighbour's. With how many those are.
    Contiguous(u64),
    /// Neighbours are this many bytes apart.
    Bytes(i64),
    /// Neighbours are evenly apart, by an amount that is known only at run time.
    AtRunTime,
    /// Nothing is known.
    Unknown,
}

/// The stride of each access to memory that is not private, for each unit.
pub(crate) fn strides(units: &[Unit<'_>], cancel: &AtomicBool) -> Result<Vec<Vec<(Inst, Stride)>>> {
    let in_wave =
        Solver::new(units, Level::Wave, cancel)?.for_all_callers(|solver, it, bases, _| {
            let accesses = &units[solver.instances[it].unit].code.accesses;
            let is_same = |(access, is_regular): (&Access, bool)| {
                is_regular && !solver.arithmetic(it).varies(solver.fact(it, access.pointer, 0).form)
            };
            Ok(accesses
                .iter()
                .zip(have_uniform_base(accesses, bases))
                .map(is_same)
                .collect::<Vec<_>>())
        })?;
    Solver::new(units, Level::Row, cancel)?.for_all_callers(|solver, instance, bases, _| {
        let unit = solver.instances[instance].unit;
        let accesses = &units[unit].code.accesses;
        let stride = |(index, (access, is_regular)): (usize, (&Access, bool))| {
            let form = solver.fact(instance, access.pointer, 0).form;
            let stride = match solver.arithmetic(instance).step(form, 64) {
                _ if in_wave[unit][index] => Stride::Same,
                _ if !is_regular => Stride::Unknown,
                Step::None => Stride::SameInRow,
                Step::Fixed(bytes) if bytes == access.bytes as i64 => {
                    Stride::Contiguous(access.bytes)
                }
                Step::Fixed(bytes) => Stride::Bytes(bytes),
                Step::AtRunTime => Stride::AtRunTime,
                Step::Irregular => Stride::Unknown,
            };
            (access.inst, stride)
        };
        Ok(accesses
            .iter()
            .zip(have_uniform_base(accesses, bases))
            .enumerate()
            .map(stride)
            .collect())
    })
}

/// Whether the base of each pointer is uniform where it is used, which may be after its loop.
fn have_uniform_base(accesses: &[Access], bases: &Uniformity) -> impl Iterator<Item = bool> {
    let late: FxHashSet<(Value, Inst)> =
        bases.temporal_uses.iter().map(|it| (it.value, it.user)).collect();
    accesses.iter().map(move |access| {
        let Term::Value(pointer) = access.pointer else { return true };
        let is_assumed = bases.causes[access.inst]
            .is_some_and(|cause| matches!(cause.step, uniformity::Step::Assumed { .. }));
        !(bases.is_divergent[pointer] || is_assumed || late.contains(&(pointer, access.inst)))
    })
}
