//! Checking that a call's arguments fit each other, on the host as for a device.

use std::fmt;
use std::ops::Range;

use super::shape::{limited, rows, sides, sides_for_group};
use super::{Description, Parameter, Role};
use crate::data::{Data, DataMut, Input, Output, not_on_host};
use crate::error::{Error, Result, error};
use crate::grid::check_grid;
use crate::trusted::launch::Extent;
use crate::value::Value;

/// What is given for one parameter. Data comes with how many of its elements make one of the parameter's.
#[allow(missing_docs)]
pub enum Argument<'a> {
    /// For the item's index, which needs nothing.
    Index,
    /// For it or for a group, where no other argument gives the items.
    Range(Range<u64>),
    Shape([usize; 3]),
    Value(&'a dyn Encoded),
    Input(&'a dyn Data, usize),
    Output(&'a mut dyn DataMut, usize),
}

/// Any [`Value`].
pub trait Encoded {
    #[allow(missing_docs)]
    fn add_words(&self, words: &mut Vec<u64>);
}

impl<T: Value> Encoded for T {
    fn add_words(&self, words: &mut Vec<u64>) {
        self.encode(words);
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

    pub(crate) fn data(&self) -> Option<(&dyn Data, usize)> {
        match self {
            Self::Input(input, lanes) => Some((*input, *lanes)),
            Self::Output(output, lanes) => Some((&**output, *lanes)),
            _ => None,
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

fn is_of_its_kind(role: Role, argument: &Argument<'_>, is_bare: bool) -> bool {
    match (role, argument) {
        (Role::At(1..=3) | Role::Group([(1..), (1..)]), Argument::Index) => !is_bare,
        (Role::At(1), Argument::Range(_))
        | (Role::At(2 | 3) | Role::Group([(1..), (1..)]), Argument::Shape(_)) => is_bare,
        (Role::Value, Argument::Value(_))
        | (
            Role::Each | Role::Keys | Role::Row | Role::Slice | Role::Grid(1..=3),
            Argument::Input(..),
        ) => true,
        (_, Argument::Output(..)) => role.is_written(),
        _ => false,
    }
}

/// The range that gives the items, if one does. It does not end before its start.
pub(super) fn range(arguments: &[Argument<'_>]) -> Option<Range<u64>> {
    arguments.iter().find_map(|own| match own {
        Argument::Range(range) => Some(range.start..range.end.max(range.start)),
        _ => None,
    })
}

/// Returns the items, of which each per-item argument has exactly as many. For a range they are one.
pub(super) fn check(
    description: &Description,
    arguments: &[Argument<'_>],
    is_for_host: bool,
) -> Result<Extent> {
    let (parameters, axes, is_bare) = (
        &description.parameters,
        description.axes(),
        description.is_bare(),
    );
    let pairs = || parameters.iter().zip(arguments);
    if parameters.len() != arguments.len()
        || !pairs().all(|(own, argument)| is_of_its_kind(own.role, argument, is_bare))
    {
        return Err(error!(
            InvalidInput,
            "the arguments are not of the parameters' kinds"
        ));
    }
    if description.is_by_row()
        && (axes != 2
            || arguments
                .iter()
                .any(|own| matches!(own, Argument::Range(_))))
    {
        return Err(error!(
            InvalidInput,
            "a result for each row needs items in rows and columns; take `#[at] at: [usize; 2]`"
        ));
    }
    let (mut first, group, mut has_other_data) = (None, description.group(), false);
    for (parameter, argument) in pairs() {
        let own = match (parameter.role, argument, argument.data()) {
            (.., Some((data, _))) if is_for_host && !data.is_on_host() => Err(not_on_host()),
            (_, Argument::Range(range), _) => Ok(Extent::flat((!range.is_empty()).into())),
            (_, Argument::Shape(shape), _) => Ok(Extent(*shape)),
            (Role::Row | Role::RowMut, _, Some((data, lanes))) => {
                rows(data, lanes, axes).map(|own| own.items)
            }
            (Role::Each | Role::Keys | Role::Mut, _, Some((data, lanes))) => match group {
                Some([rows, _]) => sides_for_group(data, lanes, rows),
                None => sides(data, lanes, axes),
            },
            (.., Some((data, lanes))) => {
                sides(data, lanes, 1).map_err(about(parameter))?;
                has_other_data = true;
                continue;
            }
            (.., None) => continue,
        };
        let own = own
            .and_then(|own| if axes == 1 { Ok(own) } else { limited(own) })
            .map_err(about(parameter))?;
        let (other, extent) = *first.get_or_insert((parameter.name, own));
        if own != extent {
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
    for (parameter, argument) in pairs().take_while(|_| has_other_data) {
        let (Role::Grid(_) | Role::Results, Some((data, lanes))) =
            (parameter.role, argument.data())
        else {
            continue;
        };
        let (results, of) = match description.is_by_row() {
            true => (extent.0[1] as u64, "rows"),
            false => (
                range(arguments).map_or(extent.count() as u64, |own| own.end - own.start),
                "items",
            ),
        };
        let fits = match (parameter.role, data.element_count() / lanes) {
            (Role::Grid(axes), ..) => sides(data, lanes, axes).and_then(|own| {
                if extent.count() == 0 {
                    Ok(())
                } else {
                    check_grid(own.count(), &own.0)
                }
            }),
            (Role::Results, len) if len as u64 != results => Err(error!(
                InvalidInput,
                "it has {len} elements, for {results} {of}"
            )),
            _ => Ok(()),
        };
        fits.map_err(about(parameter))?;
    }
    Ok(extent)
}
