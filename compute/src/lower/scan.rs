//! The passes of a scan or a reduction by key.
//!
//! # The order of a scan
//!
//! It is the same on every device and on the host. The items are the leaves of a tree, in which each node has
//! up to [`RUN`] children. A node's *total* combines the identity with its children's totals, from first to
//! last. A node's *start* stands for all before it. The root's is the identity, a first child has its
//! parent's, and any other combines the start and the total of the child before it. But an item's
//! result combines its parent's start with the total of that parent's items up to its own.
//!
//! So it does not matter how many levels one launch takes. A work-item takes one *run* of children. Where
//! groups are allowed, a group takes a *tile* of three levels.
//!
//! With keys, a total or a start is a pair: how many runs of equal keys have ended, and the values since.

use super::entry::Source;
use super::number::Number;
use super::stages::{Mapped, Stage};
use super::storage::Place;
use super::tiles::{Make, TILE_LANES};
use super::value::Value;
use super::{Flow, Lowering};
use crate::run::{Description, Reduction, Scan};
use crate::tree::Unroll;
use crate::trusted::algorithms::RUN;
use crate::trusted::ir::Access::{Read, Scatter};
use crate::trusted::ir::{Input, Lanes};
use crate::trusted::scalar::Scalar::{U16, U32};
use crate::trusted::scalar::USIZE;
use crate::types::{Class, Type};

/// The type of a total and of a start.
pub(crate) fn total_type(reduction: &Reduction, scan: Scan) -> Type {
    match scan {
        Scan::ByKey => Type::Record(
            Class::Tuple,
            vec![Type::Number(USIZE), reduction.ty.clone()],
        ),
        _ => reduction.ty.clone(),
    }
}

/// What a pass reads.
enum Children {
    Items(Vec<Mapped>),
    Totals(Value),
}

/// One pass of a scan.
struct Pass<'a> {
    description: &'a Description,
    reduction: &'a Reduction,
    scan: Scan,
    children: Children,
    count: Number,
    /// For items with keys.
    masks: Option<Value>,
    /// In a group, the mask of each lane's run.
    own_masks: Option<Value>,
    /// A tile's children, if they have been put in local memory.
    staged: Option<Place>,
    unroll: Unroll,
}

impl Lowering {
    /// `Items` and `Merge` write the total of each tile or run. The other stages take its start, and write that of
    /// each child, or what the scan makes of it.
    pub fn scan(
        &mut self,
        description: &Description,
        reduction: &Reduction,
        scan: Scan,
        stage: Stage,
    ) -> Flow<()> {
        let (total, reads_items) = (
            total_type(reduction, scan),
            matches!(stage, Stage::Items | Stage::Spread),
        );
        let (has_tiles, child) = (
            self.style.has_tiles(&total),
            if reads_items { &reduction.ty } else { &total },
        );
        self.use_tiles(has_tiles);
        let mut pass = Pass {
            description,
            reduction,
            scan,
            children: match reads_items {
                true => Children::Items(self.mapped_arguments(description)?),
                false => Children::Totals(self.slice_parameter(Read, &total, Source::Partials)?),
            },
            count: self.number_parameter(USIZE, Source::Count),
            masks: (reads_items && scan == Scan::ByKey)
                .then(|| self.slice_parameter(Read, &Type::Number(U16), Source::Masks))
                .transpose()?,
            own_masks: None,
            staged: None,
            unroll: Unroll::By(1),
        };
        let spreads = matches!(stage, Stage::Spread | Stage::SpreadMerged);
        let starts = spreads
            .then(|| self.slice_parameter(Read, &total, Source::Starts))
            .transpose()?;
        let results = self.slice_parameter(
            Scatter,
            if spreads { child } else { &total },
            Source::Results,
        )?;
        pass.unroll = self.unroll_for(|this| {
            let (start, child) = (pass.identity(this)?, pass.read(this, pass.count)?);
            let running = this.own(start)?;
            pass.add(this, &running, child, false.into(), &mut |_, _, _| Ok(()))
                .map(|()| Value::unit())
        })?;
        // These reads come first, so that a group waits for memory only once.
        let start = match starts.as_ref().filter(|_| has_tiles) {
            Some(starts) => {
                let tile = self.tile_index();
                Some(pass.start_of(self, starts, tile)?)
            }
            None => None,
        };
        if has_tiles && pass.masks.is_some() {
            pass.own_masks = Some(self.new_lanes(|this, lane| {
                let run = this.run_of(lane.index);
                pass.mask(this, run).map(Value::from)
            })?);
        }
        if has_tiles
            && child.size() <= 16
            && self.style.has_room(RUN * child.size() + 3 * total.size())
        {
            let filler = if reads_items {
                pass.zero(self)?
            } else {
                pass.identity(self)?
            };
            pass.staged = Some(self.stage(
                pass.count,
                pass.unroll,
                filler,
                &mut |this, index| pass.read(this, index),
            )?);
        }
        match has_tiles {
            true => pass.tile(self, start, &results)?,
            false => {
                let run = self.input(USIZE, Input::Item);
                match &starts {
                    Some(starts) => pass
                        .start_of(self, starts, run)
                        .and_then(|start| pass.spread(self, run, start, &results, None))?,
                    None => pass
                        .total(self, run)
                        .and_then(|total| self.put(&results, run, total))?,
                }
            }
        }
        self.pad_tiles();
        Ok(())
    }
}

/// It is given the index of a run of equal keys that has ended, and its total.
type Ended<'a> = &'a mut dyn FnMut(&mut Lowering, Number, Value) -> Flow<()>;

/// It is given a child's place in its run, its index, and the mask from its own bit on, and then its value.
type EachChild<'a> = &'a mut dyn FnMut(&mut Lowering, [Number; 3], Value) -> Flow<()>;

impl Pass<'_> {
    fn zero(&self, this: &mut Lowering) -> Flow<Value> {
        this.constant_of(&self.reduction.ty, &self.reduction.identity)
    }

    fn identity(&self, this: &mut Lowering) -> Flow<Value> {
        let zero = self.zero(this)?;
        Ok(match self.scan {
            Scan::ByKey => Value::tuple([Number::from(0_usize).into(), zero]),
            _ => zero,
        })
    }

    /// The first node of each level starts from the identity, so the root needs no start in memory.
    fn start_of(&self, this: &mut Lowering, starts: &Value, index: Number) -> Flow<Value> {
        let is_first = this.is_zero(index);
        this.branch(
            is_first,
            |this| self.identity(this),
            |this| this.element(starts, index).and_then(|own| this.load(own)),
        )
    }

    fn read(&self, this: &mut Lowering, index: Number) -> Flow<Value> {
        match &self.children {
            Children::Items(arguments) => this.call_for(self.description, arguments, index),
            Children::Totals(all) => this.element(all, index).and_then(|own| this.load(own)),
        }
    }

    fn combine(&self, this: &mut Lowering, a: Value, b: Value) -> Flow<Value> {
        let arguments = vec![this.load(a)?, this.load(b)?];
        this.call_described(self.reduction.combine, arguments)
    }

    /// Combines the variable `running` with a total.
    fn join(&self, this: &mut Lowering, running: &Value, next: Value) -> Flow<()> {
        if self.scan != Scan::ByKey {
            let joined = self.combine(this, running.clone(), next)?;
            return this.store(running, joined);
        }
        let ([ends, since], [more, last]) = (pair(this, running)?, pair(this, &next)?);
        let (so_far, more) = (this.number(ends.clone())?, this.number(more)?);
        let (all, goes_on) = (this.add(so_far, more), this.is_zero(more));
        let joined = this.branch(
            goes_on,
            |this| self.combine(this, since.clone(), last.clone()),
            |this| this.load(last.clone()),
        )?;
        this.store(&ends, all.into())
            .and_then(|()| this.store(&since, joined))
    }

    /// Combines the variable `running` with a child.
    fn add(
        &self,
        this: &mut Lowering,
        running: &Value,
        child: Value,
        is_end: Number,
        ended: Ended<'_>,
    ) -> Flow<()> {
        if self.masks.is_none() {
            return self.join(this, running, child);
        }
        let [ends, since] = pair(this, running)?;
        let total = self.combine(this, since.clone(), child)?;
        this.store(&since, total)?;
        this.when(is_end, |this| {
            let index = this.number(ends.clone())?;
            ended(this, index, since.clone())?;
            let (next, zero) = (this.add(index, 1_usize), self.zero(this)?);
            this.store(&ends, next.into())
                .and_then(|()| this.store(&since, zero))
        })
    }

    /// A bit for each item of the run that is the last with its key. A run past the items has none.
    fn mask(&self, this: &mut Lowering, run: Number) -> Flow<Number> {
        let mask = match (&self.own_masks, &self.masks) {
            (Some(own), _) => this.slot(own, None)?,
            (None, Some(masks)) => {
                let first = this.mul(run, RUN);
                let is_there = this.less(first, self.count);
                this.branch(
                    is_there,
                    |this| this.element(masks, run).and_then(|own| this.load(own)),
                    |_| Ok(Number::of(U16, 0).into()),
                )?
            }
            (None, None) => return Ok(0_u32.into()),
        };
        this.number(mask).map(|mask| this.cast(mask, U32))
    }

    fn for_each_child(&self, this: &mut Lowering, run: Number, body: EachChild<'_>) -> Flow<()> {
        let mask = self.mask(this, run)?;
        // Staged children are filled up with the identity, whose results are dropped.
        let count = self.staged.is_none().then_some(self.count);
        this.for_each_child(run, count, self.unroll, &mut |this, place, index| {
            let child = match &self.staged {
                Some(staged) => this.staged(staged, place)?,
                None => self.read(this, index)?,
            };
            let shift = this.cast(place, U32);
            let marks = this.shr(mask, shift);
            body(this, [place, index, marks], child)
        })
    }

    fn total(&self, this: &mut Lowering, run: Number) -> Flow<Value> {
        let running = self.identity(this).and_then(|own| this.own(own))?;
        self.for_each_child(this, run, &mut |this, [.., marks], child| {
            if self.masks.is_none() {
                return self.join(this, &running, child);
            }
            // Only the values after the last end count. The others could overflow without their start.
            let ([ends, since], is_end) = (pair(this, &running)?, this.and(marks, 1_u32));
            let (so_far, is_end, counts) = (
                this.number(ends.clone())?,
                this.cast(is_end, USIZE),
                this.is_zero(marks),
            );
            let all = this.add(so_far, is_end);
            this.store(&ends, all.into())?;
            this.when(counts, |this| {
                self.combine(this, since.clone(), child)
                    .and_then(|total| this.store(&since, total))
            })
        })?;
        Ok(running)
    }

    /// Writes the results of a run: to the lane's own part of `held` if there is that, or else to memory.
    fn spread(
        &self,
        this: &mut Lowering,
        run: Number,
        start: Value,
        results: &Value,
        held: Option<&Place>,
    ) -> Flow<()> {
        let (reads_items, start) = (
            matches!(self.children, Children::Items(_)),
            this.own(start)?,
        );
        let joins_last = reads_items && self.masks.is_none();
        let running = if joins_last {
            self.identity(this).and_then(|own| this.own(own))?
        } else {
            start.clone()
        };
        self.for_each_child(this, run, &mut |this, [place, index, marks], child| {
            let write = |this: &mut Lowering| {
                let result = if joins_last {
                    self.combine(this, start.clone(), running.clone())?
                } else {
                    running.clone()
                };
                match held {
                    Some(held) => this
                        .in_run(held, None, place)
                        .and_then(|to| this.store(&to, result)),
                    None => this.put(results, index, result),
                }
            };
            if !reads_items || self.scan == Scan::Exclusive {
                write(this)?;
            }
            let bit = this.and(marks, 1_u32);
            let is_end = this.equal(bit, 1_u32);
            self.add(this, &running, child, is_end, &mut |this, index, total| {
                this.put(results, index, total)
            })?;
            if reads_items && self.scan == Scan::Inclusive {
                write(this)?;
            }
            Ok(())
        })
    }

    /// Combines `start` with the values that so many lanes have, from the lane `first` on.
    fn fold(
        &self,
        this: &mut Lowering,
        start: Value,
        lanes: &Value,
        first: Number,
        count: Number,
    ) -> Flow<Value> {
        let running = this.own(start)?;
        this.repeat(RUN.into(), self.unroll, &mut |this, place| {
            let (is_there, lane) = (this.less(place, count), this.add(first, place));
            this.when(is_there, |this| {
                this.slot(lanes, Some(lane))
                    .and_then(|own| self.join(this, &running, own))
            })
        })?;
        Ok(running)
    }

    fn tile(&self, this: &mut Lowering, start: Option<Value>, results: &Value) -> Flow<()> {
        let of_runs = this.new_lanes(|this, lane| {
            let run = this.run_of(lane.index);
            self.total(this, run)
        })?;
        // The first lanes stand for the nodes of the middle level.
        let middle = |this: &mut Lowering, make: Make<'_>| {
            this.new_lanes(|this, lane| {
                let (is_node, node) = (this.less(lane.index, RUN), this.and(lane.index, RUN - 1));
                this.branch(is_node, |this| make(this, node), |this| self.identity(this))
            })
        };
        let of_nodes = middle(this, &mut |this, node| {
            let (start, first) = (self.identity(this)?, this.mul(node, RUN));
            self.fold(this, start, &of_runs, first, RUN.into())
        })?;
        let Some(start) = start else {
            return this.phase(Lanes::All, |this, lane| {
                let is_first = this.is_zero(lane.index);
                this.when(is_first, |this| {
                    let (start, tile) = (self.identity(this)?, this.tile_index());
                    let total = self.fold(this, start, &of_nodes, 0_usize.into(), RUN.into())?;
                    this.put(results, tile, total)
                })
            });
        };
        let before_nodes = middle(this, &mut |this, node| {
            self.fold(this, start.clone(), &of_nodes, 0_usize.into(), node)
        })?;
        let staged = self.staged.as_ref().filter(|_| self.masks.is_none());
        let held = staged.map(|_| this.new_runs());
        this.phase(Lanes::All, |this, lane| {
            let (node, earlier) = (
                this.shr(lane.index, RUN.ilog2()),
                this.and(lane.index, RUN - 1),
            );
            let (start, first) = (this.slot(&before_nodes, Some(node))?, this.mul(node, RUN));
            let (start, run) = (
                self.fold(this, start, &of_runs, first, earlier)?,
                this.run_of(lane.index),
            );
            self.spread(this, run, start, results, held.as_ref())
        })?;
        staged.zip(held).map_or(Ok(()), |(staged, held)| {
            self.unstage(this, &held, staged, results)
        })
    }

    /// Writes each lane's results by way of local memory, so that neighbouring lanes write neighbouring ones.
    fn unstage(
        &self,
        this: &mut Lowering,
        held: &Place,
        staged: &Place,
        results: &Value,
    ) -> Flow<()> {
        this.phase(Lanes::All, |this, _| {
            this.repeat(RUN.into(), self.unroll, &mut |this, place| {
                let (from, to) = (
                    this.in_run(held, None, place)?,
                    this.in_run(staged, None, place)?,
                );
                this.store(&to, from)
            })
        })?;
        this.phase(Lanes::All, |this, lane| {
            let (tile, row, place) = (
                this.tile_index(),
                this.shr(lane.index, RUN.ilog2()),
                this.and(lane.index, RUN - 1),
            );
            let first = this.scaled(tile, RUN * TILE_LANES, lane.index);
            this.repeat(RUN.into(), self.unroll, &mut |this, step| {
                let (owner, index) = (
                    this.scaled(step, RUN, row),
                    this.scaled(step, TILE_LANES, first),
                );
                // The results have as many elements as there are children, and the typed form drops a write past them.
                let value = this.in_run(staged, Some(owner), place)?;
                this.put(results, index, value)
            })
        })
    }
}

fn pair(this: &mut Lowering, value: &Value) -> Flow<[Value; 2]> {
    Ok([
        this.field(value.clone(), "0")?,
        this.field(value.clone(), "1")?,
    ])
}
