//! Checking a launch's arguments against the kernel's parameters, and passing them.

use std::fmt;

use dyncl::{ArgList, Context, Pod, Queue};

use super::data::{Elements, ElementsMut, Input, Layout, Output};
use super::entry::is_two_dimensional;
use super::tree::{Parameter, Role};
use crate::error::{Error, Result, error};
use crate::grid::{MAX_AREA, check_grid};

/// What is given for one parameter.
pub struct Argument<'a>(Given<'a>);

enum Given<'a> {
    Index,
    Value(&'a dyn Bytes),
    Input(&'a dyn Elements),
    Output(&'a mut dyn ElementsMut),
}

trait Bytes {
    fn size(&self) -> usize;
    fn push(&self, list: &mut ArgList<'_>);
}

impl<T: Pod> Bytes for T {
    fn size(&self) -> usize {
        size_of::<T>()
    }

    fn push(&self, list: &mut ArgList<'_>) {
        list.push(*self);
    }
}

impl<'a> Argument<'a> {
    /// For the item's index, which needs nothing.
    pub fn index() -> Self {
        Self(Given::Index)
    }

    /// For a value.
    pub fn value(form: &'a impl Pod) -> Self {
        Self(Given::Value(form))
    }

    /// For what the kernel reads.
    pub fn input<T>(input: &'a impl Input<T>) -> Self {
        Self(Given::Input(input))
    }

    /// For what the kernel writes.
    pub fn output<T>(output: &'a mut impl Output<T>) -> Self {
        Self(Given::Output(output))
    }

    fn layout(&self) -> Option<Layout<'_>> {
        match &self.0 {
            Given::Input(input) => Some(input.layout()),
            Given::Output(output) => Some(output.layout()),
            Given::Index | Given::Value(_) => None,
        }
    }
}

impl fmt::Debug for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Argument").finish_non_exhaustive()
    }
}

/// The items of a launch. In one dimension they are one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Extent {
    pub rows: usize,
    pub columns: usize,
}

impl Extent {
    pub fn count(self) -> usize {
        self.rows * self.columns
    }
}

/// Gives the items, of which each per-item argument has exactly as many. `context` is `None` on the host.
pub(crate) fn check(
    parameters: &[Parameter],
    arguments: &[Argument<'_>],
    context: Option<&Context>,
) -> Result<Extent> {
    if parameters.len() != arguments.len() {
        return Err(error!(
            InvalidInput,
            "it takes {} arguments",
            parameters.len()
        ));
    }
    let (is_two_dimensional, mut first) = (is_two_dimensional(parameters), None);
    for (parameter, argument) in parameters.iter().zip(arguments) {
        let Some(layout) = check_kind(parameter, argument, context)? else {
            continue;
        };
        let count = layout
            .count(parameter.ty.size())
            .map_err(about(parameter))?;
        let [rows, columns] = match parameter.role {
            Role::Each | Role::Mut if is_two_dimensional => sides(parameter, &layout)?,
            Role::Each | Role::Mut => [1, count],
            _ => continue,
        };
        let own = Extent { rows, columns };
        let (other, extent) = *first.get_or_insert((parameter.name, own));
        if own != extent {
            let [own, extent] =
                [own, extent].map(|Extent { rows, columns }| match is_two_dimensional {
                    true => format!("{rows} by {columns}"),
                    false => columns.to_string(),
                });
            return Err(about(parameter)(format!(
                "has {own} items, but `{other}` has {extent}"
            )));
        }
    }
    let (_, extent) = first.ok_or_else(|| error!(InvalidInput, "no argument gives its items"))?;
    for (parameter, argument) in parameters.iter().zip(arguments) {
        if parameter.role == Role::Grid
            && let Some(layout) = argument.layout()
            && let sides @ [rows, columns] = sides(parameter, &layout)?
            && extent.count() > 0
        {
            check_grid(rows * columns, sides)
                .map_err(|cause| about(parameter)(format!("is refused: {cause}")))?;
        }
    }
    if context.is_some() {
        check_overlaps(parameters, arguments)?;
    }
    Ok(extent)
}

/// Gives the layout of an argument that has elements.
fn check_kind<'a>(
    parameter: &Parameter,
    argument: &'a Argument<'_>,
    context: Option<&Context>,
) -> Result<Option<Layout<'a>>> {
    match (parameter.role, &argument.0) {
        (Role::Value, Given::Value(value)) if value.size() == parameter.ty.size() => {}
        (Role::At, Given::Index)
        | (Role::Each | Role::Slice | Role::Grid, Given::Input(_))
        | (Role::Mut | Role::Counters, Given::Output(_)) => {}
        _ => return Err(about(parameter)("is of the wrong kind".into())),
    }
    let layout = argument.layout();
    if let Some(Layout { context: own, .. }) = &layout
        && own.as_ref() != context
    {
        let (own, kernels) = match (own, context) {
            (None, _) => ("on the host", "on a device"),
            (_, None) => ("on a device", "on the host"),
            _ => ("in one context", "in another"),
        };
        let reason =
            format!("is {own}, and the kernels are {kernels}; `Tensor::to` moves a tensor");
        return Err(about(parameter)(reason));
    }
    Ok(layout)
}

fn sides(parameter: &Parameter, layout: &Layout<'_>) -> Result<[usize; 2]> {
    let [rows, columns] = layout
        .sides(parameter.ty.size())
        .map_err(about(parameter))?;
    match rows * columns {
        ..=MAX_AREA => Ok([rows, columns]),
        area => Err(about(parameter)(format!(
            "has {area} items, but two dimensions take {MAX_AREA} at most"
        ))),
    }
}

/// Sub-buffers can overlap despite the borrow checker.
fn check_overlaps(parameters: &[Parameter], arguments: &[Argument<'_>]) -> Result<()> {
    for (index, argument) in arguments.iter().enumerate() {
        let Given::Output(output) = &argument.0 else {
            continue;
        };
        let written = output.layout();
        for other in (0..arguments.len()).filter(|&other| other != index) {
            if let Some(layout) = arguments[other].layout()
                && written.overlaps(&layout)?
            {
                let reason = format!("is written, and overlaps `{}`", parameters[other].name);
                return Err(about(&parameters[index])(reason));
            }
        }
    }
    Ok(())
}

fn about(parameter: &Parameter) -> impl Fn(String) -> Error {
    move |reason| error!(InvalidInput, "`{}` {reason}", parameter.name)
}

/// For each empty slice in turn, a buffer of one element, which is read after a failed check.
pub(super) fn stand_ins(
    parameters: &[Parameter],
    arguments: &[Argument<'_>],
    queue: &Queue,
) -> Result<Vec<Box<dyn Elements>>> {
    let mut stand_ins = Vec::new();
    for (parameter, argument) in parameters.iter().zip(arguments) {
        if let (Role::Slice, Given::Input(slice)) = (parameter.role, &argument.0)
            && let layout @ Layout { len: 0, .. } = slice.layout()
        {
            let len = layout
                .lanes(parameter.ty.size())
                .map_err(about(parameter))?;
            stand_ins.push(slice.zeros(queue, len)?);
        }
    }
    Ok(stand_ins)
}

/// The arguments of C for arguments that have been [checked](check).
pub(super) fn list<'a>(
    parameters: &[Parameter],
    arguments: &'a mut [Argument<'_>],
    stand_ins: &'a [Box<dyn Elements>],
) -> Result<ArgList<'a>> {
    let (mut list, mut stand_ins) = (ArgList::new(), stand_ins.iter());
    for (parameter, argument) in parameters.iter().zip(arguments) {
        let (len, sides) = match (parameter.role, argument.layout()) {
            (Role::Slice | Role::Counters, Some(layout)) => (
                Some(
                    layout
                        .count(parameter.ty.size())
                        .map_err(about(parameter))?,
                ),
                None,
            ),
            (Role::Grid, Some(layout)) => (None, Some(sides(parameter, &layout)?)),
            _ => (None, None),
        };
        match &mut argument.0 {
            Given::Index => {}
            Given::Value(value) => value.push(&mut list),
            Given::Input(_) if len == Some(0) => stand_ins
                .next()
                .into_iter()
                .for_each(|own| own.push(&mut list)),
            Given::Input(input) => input.push(&mut list),
            Given::Output(output) => output.push_mut(&mut list),
        }
        if let Some(len) = len {
            push_len(&mut list, len);
        }
        if let Some([rows, columns]) = sides {
            list.push(rows as u32).push(columns as u32);
        }
    }
    Ok(list)
}

pub(super) fn push_len(list: &mut ArgList<'_>, len: usize) {
    match usize::BITS {
        64 => list.push(len as u64),
        _ => list.push(len as u32),
    };
}
