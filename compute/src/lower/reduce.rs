//! The passes of a reduction.
//!
//! # The order of a reduction
//!
//! It is the same on every device and on the host. A pass cuts its input into blocks of [`BLOCK`]. In a
//! block, lane `l` combines the identity with the items `l`, `l + LANES`, `l + 2 * LANES` and so on, and
//! the lanes' results are the next pass's input. The last [`LANES`] are combined from first to last.
//!
//! A work-item is usually one lane. But a CPU's first pass gives it a whole block, as a loop over the lanes then
//! reads consecutive items and becomes vector code.
//!
//! The pass that combines the last values has one lane, and at most [`LANES`] inputs.

use super::entry::Source;
use super::number::Number;
use super::prune::weight;
use super::stages::{Mapped, Stage};
use super::storage::Place;
use super::value::Value;
use super::{Flow, Lowering};
use crate::run::{Description, Reduction};
use crate::tree::Unroll;
use crate::trusted::ir::{Access, Input, Op};
use crate::trusted::scalar::USIZE;
use crate::types::Type;

pub(crate) const LANES: usize = 32;
/// The items of a lane in a whole block.
const STEPS: usize = 128;
pub(crate) const BLOCK: usize = STEPS * LANES;

/// The heaviest step of a reduction that is unrolled.
pub(super) const MAX_UNROLLED_WEIGHT: u64 = 64;
/// The heaviest step of a later pass whose loop is unrolled completely.
const MAX_FULLY_UNROLLED_WEIGHT: u64 = 16;
/// NVIDIA's compiler gives more registers to a kernel that requires so few work-items, and so more loads in flight.
const SMALL_GROUP: usize = 32;
/// The largest value of which a CPU's work-item keeps one for each lane.
const MAX_LANE_BYTES: usize = 32;

/// The results of a pass over so many items.
pub(crate) fn partial_count(items: usize) -> usize {
    items.div_ceil(BLOCK) * LANES
}

/// What a pass reads.
enum Inputs {
    Items(Vec<Mapped>),
    Partials(Value),
}

/// One pass of a reduction.
struct Pass<'a> {
    description: &'a Description,
    reduction: &'a Reduction,
    inputs: Inputs,
    /// How many inputs there are, or with a result for each row, how many a row has.
    count: Number,
}

impl Lowering {
    pub fn reduction(
        &mut self,
        description: &Description,
        reduction: &Reduction,
        stage: Stage,
    ) -> Flow<()> {
        let inputs = match stage {
            Stage::Items => Inputs::Items(self.mapped_arguments(description)?),
            _ => Inputs::Partials(self.slice_parameter(
                Access::Read,
                &reduction.ty,
                Source::Partials,
            )?),
        };
        let pass = Pass {
            description,
            reduction,
            inputs,
            count: self.number_parameter(USIZE, Source::Count),
        };
        let (step, _) = self.nested(|this| {
            let total = pass.identity(this).and_then(|own| this.own(own))?;
            pass.add(this, &total, pass.count)
        })?;
        self.weight = weight(&step);
        // `are_reused` means that a first attempt needed too much private memory, so the lanes' totals may not fit.
        self.takes_blocks = self.style.is_cpu
            && stage == Stage::Items
            && !description.is_by_row()
            && reduction.ty.size() <= MAX_LANE_BYTES
            && !self.arrays.are_reused;
        match self.takes_blocks {
            true => pass.block(self),
            false => pass.lane(self),
        }
    }

    /// Whether one step of the reduction or scan has at most so many operations.
    pub fn weighs_at_most(&self, most: u64) -> bool {
        self.weight.is_some_and(|weight| weight <= most)
    }
}

impl Pass<'_> {
    fn identity(&self, this: &mut Lowering) -> Flow<Value> {
        this.constant_of(&self.reduction.ty, &self.reduction.identity)
    }

    /// Combines `total` with the input at `index`.
    fn add(&self, this: &mut Lowering, total: &Value, index: Number) -> Flow<()> {
        let value = match &self.inputs {
            Inputs::Items(arguments) => this.call_for(self.description, arguments, index)?,
            Inputs::Partials(all) => this.element(all, index)?,
        };
        let combined = this.call_described(self.reduction.combine, vec![total.clone(), value])?;
        this.store(total, combined)
    }

    /// Each work-item is a lane, and writes its result. With a result for each row, the lanes of one row
    /// follow those of the row before.
    fn lane(&self, this: &mut Lowering) -> Flow<()> {
        let (is_later, is_by_row) = (
            matches!(self.inputs, Inputs::Partials(_)),
            self.description.is_by_row(),
        );
        let lanes = match is_later || is_by_row {
            true => this.number_parameter(USIZE, Source::Lanes),
            false => LANES.into(),
        };
        let (mut item, mut start) = (this.input(USIZE, Input::Item), 0_usize.into());
        if is_by_row {
            let per_row = this.number_parameter(USIZE, Source::PerRow);
            let row = this.op(Op::Div, &[item, per_row]);
            (item, start) = (
                this.op(Op::Rem, &[item, per_row]),
                this.mul(row, self.count),
            );
        }
        // In a pass with one lane, `item` is 0 here, so the constant divisor is right for that pass too.
        let (block, lane) = (
            this.op(Op::Div, &[item, LANES.into()]),
            this.op(Op::Rem, &[item, LANES.into()]),
        );
        let block = this.mul(block, BLOCK);
        let first = this.add(block, lane);
        let (left, first) = (this.excess(self.count, first), this.add(start, first));

        let total = self.identity(this).and_then(|own| this.own(own))?;
        let run = |this: &mut Lowering, steps, lanes: Number, unroll| {
            this.repeat(steps, Unroll::By(unroll), &mut |this, step| {
                let offset = this.mul(step, lanes);
                let index = this.add(first, offset);
                self.add(this, &total, index)
            })
            .map(|()| Value::unit())
        };
        // A later pass has too few lanes to keep a GPU's memory busy, unless each has many loads in flight.
        let mut unroll = 16;
        if is_later
            && !is_by_row
            && this.style.has_groups()
            && this.weighs_at_most(MAX_FULLY_UNROLLED_WEIGHT)
        {
            (this.kernel.work_items, unroll) = (Some(SMALL_GROUP), STEPS as u8);
        }
        // A pass with one lane never has a whole block, so the unrolled loop can use a constant stride.
        let is_whole = match this.weighs_at_most(MAX_UNROLLED_WEIGHT) {
            true => this.less((BLOCK - LANES).into(), left),
            false => false.into(),
        };
        this.branch(
            is_whole,
            |this| run(this, STEPS.into(), LANES.into(), unroll),
            |this| {
                let steps = steps_for(this, left, lanes);
                run(this, steps, lanes, 1)
            },
        )?;
        write(this, &self.reduction.ty, total)
    }

    /// Each work-item takes a block, and writes the results of its lanes.
    fn block(&self, this: &mut Lowering) -> Flow<()> {
        // A block is enough work for a core, and larger groups would leave some idle.
        this.kernel.work_items = Some(1);
        let block = this.input(USIZE, Input::Item);
        let first = this.mul(block, BLOCK);
        let left = this.excess(self.count, first);
        let totals = this.array_from(LANES, &mut |this, _| self.identity(this))?;
        let totals = this.own(totals)?;
        let run = |this: &mut Lowering, steps, is_whole: bool| {
            this.repeat(steps, Unroll::By(1), &mut |this, step| {
                let offset = this.mul(step, LANES);
                let (start, rest) = (this.add(first, offset), this.excess(left, offset));
                let lanes = if is_whole {
                    LANES.into()
                } else {
                    this.min(rest, LANES)
                };
                this.repeat(lanes, Unroll::By(1), &mut |this, lane| {
                    let (total, index) = (this.element(&totals, lane)?, this.add(start, lane));
                    self.add(this, &total, index)
                })
            })
            .map(|()| Value::unit())
        };
        let is_whole = match this.weighs_at_most(MAX_UNROLLED_WEIGHT) {
            true => this.at_most(BLOCK.into(), left),
            false => false.into(),
        };
        this.branch(
            is_whole,
            |this| run(this, STEPS.into(), true),
            |this| {
                let steps = steps_for(this, left, LANES.into());
                run(this, steps, false)
            },
        )?;
        write(
            this,
            &Type::Array(self.reduction.ty.clone().into(), LANES, LANES),
            totals,
        )
    }
}

/// The iterations of a lane's loop, which reads with a stride of `lanes` from the `left` inputs that remain.
fn steps_for(this: &mut Lowering, left: Number, lanes: Number) -> Number {
    let round_up = this.sub(lanes, 1_usize);
    let left = this.add(left, round_up);
    let steps = this.op(Op::Div, &[left, lanes]);
    this.min(steps, STEPS)
}

/// Writes the work-item's element of the results.
fn write(this: &mut Lowering, ty: &Type, value: Value) -> Flow<()> {
    let (_, element) = this.memory(Access::Own, ty, Source::Results)?;
    this.store_at(&Place::of(element, false), value)
}
