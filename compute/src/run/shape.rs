//! How many items, rows and columns an argument has.

use super::{Argument, Description, Parameter, Role};
use crate::data::Data;
use crate::error::{Result, error};
use crate::trusted::launch::{Extent, Layout};
use crate::trusted::passes::ranges::MAX_VOLUME;

/// The number of values of so many elements each.
fn count(data: &dyn Data, lanes: usize) -> Result<usize> {
    let len = data.element_count();
    match len.checked_rem(lanes) {
        _ if lanes == 1 => Ok(len),
        Some(0) => Ok(len / lanes),
        _ => Err(error!(
            InvalidInput,
            "its {len} elements do not divide into arrays of {lanes}"
        )),
    }
}

pub(super) fn limited(extent: Extent) -> Result<Extent> {
    match extent.count() {
        ..=MAX_VOLUME => Ok(extent),
        count => Err(error!(
            InvalidInput,
            "it has {count} items, but several dimensions take {MAX_VOLUME} at most"
        )),
    }
}

/// The sides of data, in values of so many elements. Their product is the number of those values.
#[inline]
pub(crate) fn sides(data: &dyn Data, lanes: usize, axes: usize) -> Result<Extent> {
    match (lanes, axes) {
        (1, 1) if data.pitch().is_none() => Ok(Extent::flat(data.element_count())),
        _ => shaped_sides(data, lanes, axes),
    }
}

fn shaped_sides(data: &dyn Data, lanes: usize, axes: usize) -> Result<Extent> {
    let (count, mut extent) = (count(data, lanes)?, Extent::flat(1));
    let wanted = if axes == 2 {
        "rows, columns"
    } else {
        "layers, rows, columns"
    };
    let shape = match data.given_shape() {
        _ if data.pitch().is_some() => {
            return Err(error!(
                InvalidInput,
                "only a parameter that is a row takes padded rows"
            ));
        }
        _ if axes == 1 => return Ok(Extent::flat(count)),
        _ if axes > 3 => {
            return Err(error!(
                InvalidInput,
                "items that have rows are in two dimensions at most"
            ));
        }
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
    match extent.count() == count {
        true => Ok(extent),
        false => Err(error!(
            InvalidInput,
            "it has {} elements, which is not the shape {shape:?}",
            data.element_count()
        )),
    }
}

/// The same for a group of so many rows. To a group of one, data without rows is one row.
pub(super) fn sides_for_group(data: &dyn Data, lanes: usize, rows: usize) -> Result<Extent> {
    let is_flat = data
        .given_shape()
        .is_none_or(|shape| shape.len() < 2 || lanes > 1 && shape[1..] == [lanes]);
    sides(data, lanes, if rows == 1 && is_flat { 1 } else { 2 })
}

/// How a launch finds the elements of a parameter's data.
#[inline]
pub(super) fn layout(
    description: &Description,
    parameter: &Parameter,
    argument: &Argument<'_>,
) -> Result<Layout> {
    match (parameter.role, argument.data()) {
        (Role::Grid(axes), Some((data, lanes))) => sides(data, lanes, axes).map(Layout::Grid),
        (Role::Row | Role::RowMut, Some((data, lanes))) => {
            let RowShape { len, pitch, .. } = rows(data, lanes, description.axes())?;
            Ok(Layout::Rows { len, pitch })
        }
        _ => Ok(Layout::Flat),
    }
}

/// Where each item's row is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowShape {
    pub items: Extent,
    pub len: usize,
    pub pitch: usize,
}

pub(crate) fn rows(data: &dyn Data, lanes: usize, axes: usize) -> Result<RowShape> {
    let (Some(pitch), Some(&[rows, len]), 1) = (data.pitch(), data.given_shape(), axes) else {
        let Extent([layers, rows, len]) = sides(data, lanes, axes + 1)?;
        return Ok(RowShape {
            items: Extent([1, layers, rows]),
            len,
            pitch: len,
        });
    };
    let (count, needed) = (
        count(data, lanes)?,
        rows.checked_sub(1)
            .map_or(0, |before| before.saturating_mul(pitch).saturating_add(len)),
    );
    match len <= pitch && needed <= count {
        true => Ok(RowShape {
            items: Extent::flat(rows),
            len,
            pitch,
        }),
        false => Err(error!(
            InvalidInput,
            "its {count} elements have no room for {rows} rows of {len} that start {pitch} apart"
        )),
    }
}
