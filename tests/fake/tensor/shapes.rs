//! Shapes, ranges and indices.

use dyncl::{Place, Result, Tensor};
use fake_driver::Script;

use crate::{on, open, refused};

#[test]
fn a_mismatch_shows_the_shapes_and_changes_nothing() -> Result<()> {
    let (_fake, [queue]) = open(Script::default());
    for place in &[Place::Host, on(&queue)] {
        let mut tensor = Tensor::from_slice(place, &[2, 3], &[1, 2, 3, 4, 5, 6])?;
        let (other, mut short) = (Tensor::zeros(place, &[3, 2])?, [9; 5]);
        refused(
            Tensor::from_slice(place, &[2, 3], &short),
            "[2, 3] has 6 elements, but the slice has 5",
        );
        refused(tensor.store(&short), "[2, 3] has 6");
        refused(tensor.load(&mut short), "[2, 3] has 6");
        refused(
            tensor.reshape(&[4, 2]),
            "[2, 3] has 6 elements, but [4, 2] has 8",
        );
        refused(
            tensor.copy_from(&other),
            "shape [3, 2], but the destination has [2, 3]",
        );
        refused(
            tensor.copy_range_from(1.., &other),
            "shape [3, 2], but the destination has [1, 3]",
        );
        refused(tensor.range(1..3), "[2, 3]: the range 1..3");
        refused(tensor.range(..=usize::MAX), "[2, 3]");
        refused(Tensor::<u8>::zeros(place, &[])?.range(..), "no axis");
        assert_eq!(
            (tensor.shape(), tensor.to_vec()?, short),
            (&[2, 3][..], vec![1, 2, 3, 4, 5, 6], [9; 5])
        );
    }
    Ok(())
}

#[test]
fn a_shape_that_is_too_large_is_an_error() -> Result<()> {
    let (_fake, [queue]) = open(Script::default());
    let half = usize::MAX / 2 + 1;
    for place in &[Place::Host, on(&queue)] {
        // The first two wrap around to a length of 0.
        for shape in [&[half, 2][..], &[0, half, 2], &[half / 4]] {
            let words = format!("{shape:?} overflows");
            refused(Tensor::<u32>::zeros(place, shape), &words);
            refused(Tensor::<u32>::zeros(place, &[0])?.reshape(shape), &words);
        }
    }
    assert!(Tensor::<u8>::zeros(&on(&queue), &[half - 1]).is_err());
    Ok(())
}

#[test]
fn the_host_indexes_with_the_last_axis_fastest() -> Result<()> {
    let values = Vec::from_iter(0..24);
    let whole = Tensor::from_slice(&Place::Host, &[4, 3, 2], &values)?;
    let mut part = whole.range(1..)?.range(1..=1)?;
    assert_eq!((whole.get(&[3, 1, 0])?, part.get(&[0, 2, 1])?), (&20, &17));
    for index in [&[0, 0][..], &[0, 3, 0], &[0, 0, 0, 0], &[usize::MAX; 3]] {
        refused(
            part.get(index),
            &format!("{index:?} is not within the shape [1, 3, 2]"),
        );
    }
    *part.get_mut(&[0, 1, 0])? = 0;
    part.iter_mut()?.for_each(|value| *value += 1);
    assert_eq!(part.as_slice()?, [13, 14, 1, 16, 17, 18]);
    assert!(whole.iter()?.eq(&values));
    assert_eq!(Tensor::filled(&Place::Host, &[], 5)?.get(&[])?, &5);
    Ok(())
}

#[cfg(feature = "ndarray")]
#[test]
fn arrays_of_any_strides_go_there_and_back() -> Result<()> {
    let (_fake, [queue]) = open(Script::default());
    let array = ndarray::Array3::from_shape_fn([2, 3, 4], |(a, b, c)| 100 * a + 10 * b + c);
    let reversed = array.slice(ndarray::s![.., ..;-1, 1..;2]);
    let empty = array.slice(ndarray::s![.., ..0, ..]);
    for view in [array.view(), array.t(), reversed, empty] {
        for place in &[Place::Host, on(&queue)] {
            assert_eq!(
                Tensor::from_array(place, &view)?.to_array()?,
                view.into_dyn()
            );
        }
    }
    Ok(())
}
