//! Runs of [`RUN`] items, which one work-item takes, and tiles of them, which a group takes. Filters mark their
//! items in these, and scans build on them.

use super::entry::{Source, Style};
use super::number::Number;
use super::prune::weight;
use super::reduce::MAX_UNROLLED_WEIGHT;
use super::storage::{Place, Shape};
use super::value::Value;
use super::{Flow, Lowering, Stop};
use crate::run::Description;
use crate::tree::Unroll;
use crate::trusted::algorithms::RUN;
use crate::trusted::ir::Access::Scatter;
use crate::trusted::ir::{Input, Lanes, Variable};
use crate::trusted::scalar::Scalar::{U16, U32};
use crate::trusted::scalar::USIZE;
use crate::types::Type;

pub(crate) const TILE_LANES: usize = RUN * RUN;
/// Padded rows of 32 put the runs of neighbouring lanes in different banks of local memory.
pub(crate) const TILE_GROUP: [usize; 2] = [8, 32];
const PADDED_LANES: usize = TILE_GROUP[0] * (TILE_GROUP[1] + 1);
/// The largest total for which a group is used.
const MAX_SHARED_TOTAL: usize = 32;

impl Style {
    /// Whether the device is a GPU that allows the library's own work-groups.
    pub fn has_groups(self) -> bool {
        self.local_bytes > 0
    }

    /// Whether a group takes a tile of totals of this type. Otherwise a work-item takes a run.
    pub fn has_tiles(self, total: &Type) -> bool {
        total.size() <= MAX_SHARED_TOTAL && self.has_room(3 * total.size())
    }

    pub(super) fn has_room(self, bytes_of_a_lane: usize) -> bool {
        (bytes_of_a_lane + 1).saturating_mul(PADDED_LANES) <= self.local_bytes
    }
}

pub(super) type Make<'a> = &'a mut dyn FnMut(&mut Lowering, Number) -> Flow<Value>;

impl Lowering {
    /// Each work-item writes the mask of one run.
    pub fn marks(&mut self, description: &Description) -> Flow<()> {
        let has_tiles = self.style.has_tiles(&Type::Number(U32));
        self.use_tiles(has_tiles);
        let (arguments, count) = (
            self.mapped_arguments(description)?,
            self.number_parameter(USIZE, Source::Count),
        );
        let masks = self.slice_parameter(Scatter, &Type::Number(U16), Source::Results)?;
        let mut test = |this: &mut Self, item| {
            let passes = this
                .call_for(description, &arguments, item)
                .and_then(|own| this.number(own))?;
            Ok(this.cast(passes, U32).into())
        };
        let unroll = self.unroll_for(|this| test(this, count))?;
        let is_staged = has_tiles && self.style.has_room(RUN * 4);
        let staged = is_staged
            .then(|| self.stage(count, unroll, Number::from(0_u32).into(), &mut test))
            .transpose()?;
        self.for_each_run(|this, run| {
            let mask = this.own(Number::from(0_u32).into())?;
            this.for_each_child(
                run,
                (!is_staged).then_some(count),
                Unroll::By(if is_staged { RUN as u8 } else { 1 }),
                &mut |this, place, item| {
                    let bit = match &staged {
                        Some(staged) => this.staged(staged, place)?,
                        None => test(this, item)?,
                    };
                    let (bit, so_far, place) = (
                        this.number(bit)?,
                        this.number(mask.clone())?,
                        this.cast(place, U32),
                    );
                    let bit = this.shl(bit, place);
                    let bits = this.or(so_far, bit);
                    this.store(&mask, bits.into())
                },
            )?;
            // The typed form drops a write past the end.
            let (mask, to) = (this.number(mask)?, this.element(&masks, run)?);
            let mask = this.cast(mask, U16);
            this.store(&to, mask.into())
        })?;
        self.pad_tiles();
        Ok(())
    }

    pub fn use_tiles(&mut self, has_tiles: bool) {
        if has_tiles {
            (self.kernel.axes, self.kernel.group) = (2, Some(TILE_GROUP));
        }
    }

    pub fn pad_tiles(&mut self) {
        for variable in &mut self.kernel.variables {
            if let Variable::Slots { is_padded, .. } = variable {
                *is_padded = true;
            }
        }
    }

    /// Notes how heavy one step is, and returns how a loop of such steps is unrolled.
    pub fn unroll_for(&mut self, step: impl FnOnce(&mut Self) -> Flow<Value>) -> Flow<Unroll> {
        let (trial, _) = self.nested(|this| this.for_each_run(|this, _| step(this).map(drop)))?;
        self.weight = weight(&trial);
        let is_light = self.weighs_at_most(2 * MAX_UNROLLED_WEIGHT);
        Ok(Unroll::By(if is_light && self.is_uniform() {
            RUN as u8
        } else {
            1
        }))
    }

    /// The index of the group's tile.
    pub fn tile_index(&mut self) -> Number {
        let origin = self.input(U32, Input::Origin(1));
        let tile = self.shr(origin, TILE_GROUP[1].ilog2());
        self.cast(tile, USIZE)
    }

    /// Has each work-item call `body` with the index of its run.
    fn for_each_run(&mut self, body: impl FnOnce(&mut Self, Number) -> Flow<()>) -> Flow<()> {
        if !self.is_uniform() {
            let run = self.input(USIZE, Input::Item);
            return body(self, run);
        }
        self.phase(Lanes::All, |this, lane| {
            let run = this.run_of(lane.index);
            body(this, run)
        })
    }

    pub fn run_of(&mut self, lane: Number) -> Number {
        let tile = self.tile_index();
        self.scaled(tile, TILE_LANES, lane)
    }

    /// `a * factor + b`
    pub fn scaled(&mut self, a: Number, factor: usize, b: Number) -> Number {
        let product = self.mul(a, factor);
        self.add(product, b)
    }

    /// `body` is given each child's place in the run, and its index. Without `count`, it also runs past the end.
    pub fn for_each_child(
        &mut self,
        run: Number,
        count: Option<Number>,
        unroll: Unroll,
        body: &mut dyn FnMut(&mut Self, Number, Number) -> Flow<()>,
    ) -> Flow<()> {
        let first = self.mul(run, RUN);
        let left = count.map_or(RUN.into(), |count| self.excess(count, first));
        let left = self.min(left, RUN);
        let left = self.cast(left, U32);
        self.repeat(RUN.into(), unroll, &mut |this, place| {
            let (narrow, index) = (this.cast(place, U32), this.add(first, place));
            let is_there = this.less(narrow, left);
            this.when(is_there, |this| body(this, place, index))
        })
    }

    /// Puts the tile's children in local memory, and `filler` past the end. Neighbouring lanes take neighbouring
    /// children, which a GPU reads at once.
    pub fn stage(
        &mut self,
        count: Number,
        unroll: Unroll,
        filler: Value,
        make: Make<'_>,
    ) -> Flow<Place> {
        let staged = self.new_runs();
        self.phase(Lanes::All, |this, lane| {
            // Local memory is not zeroed where constant indices show that all of it is written.
            this.repeat(RUN.into(), Unroll::Fully, &mut |this, step| {
                let to = this.in_run(&staged, None, step)?;
                this.store(&to, filler.clone())
            })?;
            let tile = this.tile_index();
            let first = this.scaled(tile, RUN * TILE_LANES, lane.index);
            let mut fill = |this: &mut Self, is_whole: bool| {
                let unroll = if is_whole { unroll } else { Unroll::By(1) };
                this.repeat(RUN.into(), unroll, &mut |this, step| {
                    let index = this.scaled(step, TILE_LANES, first);
                    let is_there = if is_whole {
                        true.into()
                    } else {
                        this.less(index, count)
                    };
                    this.when(is_there, |this| {
                        let (value, to) = (make(this, index)?, this.in_run(&staged, None, step)?);
                        this.store(&to, value)
                    })
                })
            };
            // Without branches, all reads start before the first has ended.
            let last = this.add(first, (RUN - 1) * TILE_LANES);
            let is_whole = if unroll == Unroll::By(1) {
                false.into()
            } else {
                this.less(last, count)
            };
            let is_partial = this.not(is_whole);
            this.when(is_whole, |this| fill(this, true))?;
            this.when(is_partial, |this| fill(this, false))
        })?;
        Ok(staged)
    }

    /// The child of the lane's own run that has this place.
    pub fn staged(&mut self, staged: &Place, place: Number) -> Flow<Value> {
        let lane = self.lane.ok_or(Stop::Absent)?.index;
        let (step, within) = (self.shr(lane, RUN.ilog2()), self.and(lane, RUN - 1));
        let owner = self.scaled(within, RUN, place);
        self.in_run(staged, Some(owner), step)
            .and_then(|own| self.load(own))
    }

    /// [`RUN`] values for each lane.
    pub fn new_runs(&mut self) -> Place {
        let runs = self.new_variable();
        let slots = runs.storage.slots();
        self.shape_array(&slots, RUN);
        self.shape(&runs.storage, |_| Shape::Lanes(slots));
        runs
    }

    pub fn in_run(&mut self, runs: &Place, lane: Option<Number>, place: Number) -> Flow<Value> {
        let run = self.slot(&runs.clone().into(), lane)?;
        self.element(&run, place)
    }

    pub fn put(&mut self, results: &Value, index: Number, value: Value) -> Flow<()> {
        let to = self.element(results, index)?;
        self.store(&to, value)
    }
}
