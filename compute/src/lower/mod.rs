//! From a function's [tree](crate::tree) to the [typed form](crate::trusted::ir). Nothing here is trusted.
//!
//! This is an interpreter that does all that it can now, and emits statements for the rest. It inlines each
//! call, and takes structs, enums, references, closures and iterators apart into numbers. rustc has checked
//! the types, so the interpreter needs few of them: it goes by the [values](value::Value) that it meets.
//!
//! What panics in Rust becomes a check. After a failed one an item goes on with any values, which the typed
//! form makes harmless.

mod call;
mod capture;
mod compare;
mod constant;
mod control;
mod convert;
pub(crate) mod entry;
mod expression;
mod float;
mod group;
mod integer;
mod iterator;
mod library;
mod number;
mod operator;
mod pattern;
mod pointer;
mod prune;
pub(crate) mod reduce;
pub(crate) mod scan;
mod slice;
pub(crate) mod stages;
mod storage;
pub(crate) mod tiles;
mod value;
mod view;
mod wide;

use std::collections::HashMap;
use std::rc::Rc;
use std::{fmt, mem};

use self::call::{Frame, Instance};
use self::constant::Constants;
use self::entry::{Source, Style};
use self::number::Number;
use self::storage::Arrays;
use crate::error::{Error, Location, error};
use crate::tree::{Implementations, Line, Printer};
use crate::trusted::ir::{Kernel, Parameter, Statement};

/// How many expressions and statements one kernel may take, with its calls inlined.
const MAX_WORK: usize = 2_000_000;
/// How deep expressions and calls nest.
const MAX_DEPTH: usize = 1000;

/// A check, and what to say when it fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub message: &'static str,
    pub location: Location,
}

/// Between a check's number and its site in the typed form. A launch reports the highest site that has
/// failed, and that should be the earliest check: in a group, it may have caused the others.
pub(crate) fn flip_site(number: u16) -> u16 {
    crate::trusted::check::CUT_LOOP - number
}

/// Why an expression has no value.
enum Stop {
    /// It returns, breaks or panics. What follows it is not emitted.
    Diverges,
    /// It needs a value that no path has stored, so it should never run. It becomes a check that fails.
    Absent,
    Refused(Error),
}

type Flow<T> = Result<T, Stop>;

#[derive(Default)]
struct Lowering {
    /// Its body is the block that is being emitted.
    kernel: Kernel,
    style: Style,
    /// In a piece of a launch with groups: for each axis, the piece's first item and the call's items.
    piece: Option<[[Number; 2]; 2]>,
    /// What each parameter is given.
    sources: Vec<Source>,
    /// Each one's number, from 1 on.
    sites: HashMap<Site, usize>,
    printers: Vec<Printer>,
    frame: Frame,
    /// The lane of the phase around this point.
    lane: Option<group::Running>,
    /// How many loops are around this point.
    loops: usize,
    /// The last line of the user's that has been passed.
    location: Location,
    /// The functions that are being inlined.
    calls: Vec<&'static str>,
    instances: HashMap<usize, Rc<Instance>>,
    /// Those of each module that has been met.
    implementations: Vec<Implementations>,
    arrays: Arrays,
    constants: Constants,
    /// It numbers values, labels and storage.
    serial: u32,
    /// The serial number of the oldest storage that has changed its shape in the innermost loop.
    oldest_change: u32,
    /// The operations of a reduction's step.
    weight: Option<u64>,
    /// Whether each work-item takes a block of a reduction, and not a lane.
    takes_blocks: bool,
    work: usize,
    depth: usize,
}

impl Lowering {
    fn next_serial(&mut self) -> u32 {
        self.serial += 1;
        self.serial
    }

    fn emit(&mut self, statement: Statement) {
        self.work += 1;
        self.kernel.body.push(statement);
    }

    fn parameter(&mut self, parameter: Parameter, source: Source) -> usize {
        self.kernel.parameters.push(parameter);
        self.sources.push(source);
        self.sources.len() - 1
    }

    /// The library's own code has the line of its caller.
    fn at(&mut self, line: Line) {
        if !self.frame.is_library {
            self.location = (self.frame.instance.body.file, line);
        }
    }

    fn refuse<T>(&self, what: impl fmt::Display) -> Flow<T> {
        let (file, line) = self.location;
        Err(Stop::Refused(error!(
            Unsupported,
            "{what}, at {file}:{line}"
        )))
    }

    /// For what rustc would have refused, or what is reached only through a trait that kernels lack.
    fn unexpected<T>(&self, what: impl fmt::Display) -> Flow<T> {
        self.refuse(format_args!("a device cannot run {what}"))
    }

    /// Goes a level deeper, within the limits.
    fn descend<T>(&mut self, inside: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.work += 1;
        if self.work > MAX_WORK {
            return self.refuse("with its helpers inlined, it has too many operations; split it");
        } else if self.depth >= MAX_DEPTH {
            return self.refuse(format_args!(
                "it nests more than {MAX_DEPTH} deep; name parts with `let`"
            ));
        }
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        result
    }

    /// Emits into a block of its own. Also returns whether its end can be reached.
    fn nested(
        &mut self,
        inside: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<(Vec<Statement>, bool)> {
        let outer = mem::take(&mut self.kernel.body);
        let result = inside(self);
        let ends = self.ends(result);
        Ok((mem::replace(&mut self.kernel.body, outer), ends?))
    }

    /// Closes a block that had this result, and returns whether its end can be reached.
    fn ends(&mut self, result: Flow<()>) -> Flow<bool> {
        match result {
            Ok(()) => Ok(true),
            Err(Stop::Diverges) => Ok(false),
            Err(Stop::Absent) => {
                let result =
                    self.panic("dyncl-compute took this code for unreachable; please report that");
                self.ends(result)
            }
            Err(refused) => Err(refused),
        }
    }

    /// Rust's panic, unless `condition` holds.
    fn check(&mut self, condition: Number, message: &'static str) -> Flow<()> {
        if condition.constant() != Some(1) {
            let (location, next) = (self.location, self.sites.len() + 1);
            let number = *self.sites.entry(Site { message, location }).or_insert(next);
            self.emit(Statement::Check(
                condition.operand,
                number.try_into().map_or(0, flip_site),
            ));
        }
        match condition.constant() {
            Some(0) => Err(Stop::Diverges),
            _ => Ok(()),
        }
    }

    fn panic<T>(&mut self, message: &'static str) -> Flow<T> {
        self.check(false.into(), message).and(Err(Stop::Diverges))
    }
}
