//! Checking that a call's arguments fit each other, on the host as for a device.

use std::fmt;

use super::{Description, Parameter, Role};
use crate::data::{Data, DataMut, Input, Output, not_on_host};
use crate::error::{Error, Result, error};
use crate::grid::check_grid;
use crate::trusted::launch::Extent;
use crate::trusted::passes::ranges::MAX_VOLUME;
use crate::value::{Value, words_of};

/// What is given for one parameter. Data comes with how many of its elements make one of the parameter's.
#[allow(missing_docs)]
pub enum Argument<'a> {
    /// For the item's index, which needs nothing.
    Index,
    Value(&'a dyn Encoded),
    Input(&'a dyn Data, usize),
    Output(&'a mut dyn DataMut, usize),
}

/// Any [`Value`].
pub trait Encoded {
    #[allow(missing_docs)]
    fn words(&self) -> Vec<u64>;
}

impl<T: Value> Encoded for T {
    fn words(&self) -> Vec<u64> {
        words_of(self)
    }
}

impl<'a> Argument<'a> {
    /// For what the kernel reads.
    pub fn input<T, S: Input<T>>(input: &'a S) -> Self {
        Self::Input(input, S::LANES)
    }

    /// For what the kernel writes.
    pub fn output<T, S: Output<T>>(output: &'a mut S) -> Self {
        Self::Output(output, S::LANES)
    }

    pub(super) fn data(&self) -> Option<(&dyn Data, usize)> {
        match self {
            Self::Input(input, lanes) => Some((*input, *lanes)),
            Self::Output(output, lanes) => Some((&**output, *lanes)),
            Self::Index | Self::Value(_) => None,
        }
    }
}

impl fmt::Debug for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Argument").finish_non_exhaustive()
    }
}

pub(super) fn about(parameter: &Parameter) -> impl Fn(Error) -> Error {
    move |error| error.__about(format_args!("`{}`", parameter.name))
}

/// Returns the items, of which each per-item argument has exactly as many.
pub(super) fn check(
    description: &Description,
    arguments: &[Argument<'_>],
    is_for_host: bool,
) -> Result<Extent> {
    let (parameters, axes, mut first) = (&description.parameters, description.axes(), None);
    let fits = |(parameter, argument): (&Parameter, &Argument<'_>)| {
        matches!(
            (parameter.role, argument),
            (Role::Value, Argument::Value(_))
                | (Role::At(1..=3), Argument::Index)
                | (
                    Role::Each | Role::Slice | Role::Grid(1..=3),
                    Argument::Input(..)
                )
                | (Role::Mut | Role::Counters, Argument::Output(..))
        )
    };
    if parameters.len() != arguments.len() || !parameters.iter().zip(arguments).all(fits) {
        return Err(error!(
            InvalidInput,
            "the arguments are not of the parameters' kinds"
        ));
    }
    let with_data = || {
        parameters
            .iter()
            .zip(arguments)
            .filter_map(|(parameter, argument)| Some((parameter, argument.data()?)))
    };
    for (parameter, (data, lanes)) in with_data() {
        if is_for_host && !data.is_on_host() {
            return Err(about(parameter)(not_on_host()));
        }
        let is_per_item = matches!(parameter.role, Role::Each | Role::Mut);
        let own =
            sides(data, lanes, if is_per_item { axes } else { 1 }).map_err(about(parameter))?;
        if is_per_item
            && let (other, extent) = *first.get_or_insert((parameter.name, own))
            && own != extent
        {
            let [own, extent] = [own, extent].map(|all| {
                Vec::from_iter(all.0[3 - axes..].iter().map(usize::to_string)).join(" by ")
            });
            return Err(error!(
                InvalidInput,
                "`{}` has {own} items, but `{other}` has {extent}", parameter.name
            ));
        }
    }
    let (_, extent) = first.ok_or_else(|| error!(InvalidInput, "no argument gives its items"))?;
    for (parameter, (data, lanes)) in with_data() {
        if let Role::Grid(axes) = parameter.role {
            let fits = |own: Extent| {
                if extent.count() == 0 {
                    Ok(())
                } else {
                    check_grid(own.count(), &own.0)
                }
            };
            sides(data, lanes, axes)
                .and_then(fits)
                .map_err(about(parameter))?;
        }
    }
    Ok(extent)
}

/// The sides of data, in values of so many elements. Their product is the number of those values.
pub(crate) fn sides(data: &dyn Data, lanes: usize, axes: usize) -> Result<Extent> {
    let len = data.element_count();
    if len.checked_rem(lanes) != Some(0) {
        return Err(error!(
            InvalidInput,
            "its {len} elements do not divide into arrays of {lanes}"
        ));
    }
    let (count, mut extent) = (len / lanes, Extent::flat(1));
    let wanted = if axes == 2 {
        "rows, columns"
    } else {
        "layers, rows, columns"
    };
    let shape = match data.given_shape() {
        _ if axes == 1 => return Ok(Extent::flat(count)),
        None => {
            return Err(error!(
                InvalidInput,
                "it needs a shape, as in `&(&data, [{wanted}])`"
            ));
        }
        Some(shape) => shape,
    };
    match shape {
        [outer @ .., last] if outer.len() == axes && *last == lanes => {
            extent.0[3 - axes..].copy_from_slice(outer)
        }
        [.., last] if shape.len() == axes => {
            extent.0[3 - axes..].copy_from_slice(shape);
            // The shape may count the elements, or the arrays of them.
            if extent.count() != count && last.is_multiple_of(lanes) {
                extent.0[2] /= lanes;
            }
        }
        _ => {
            return Err(error!(
                InvalidInput,
                "it has the shape {shape:?}, but needs `[{wanted}]`"
            ));
        }
    }
    match extent.count() {
        product if product != count => Err(error!(
            InvalidInput,
            "it has {len} elements, which is not the shape {shape:?}"
        )),
        ..=MAX_VOLUME => Ok(extent),
        _ => Err(error!(
            InvalidInput,
            "it has {count} items, but several dimensions take {MAX_VOLUME} at most"
        )),
    }
}
