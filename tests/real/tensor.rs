//! Tensors of every element type at every kind of place.

use std::fmt::Debug;

use dyncl::vector::{Float3, UChar16};
use dyncl::{ArgList, Place, Program, Queue, Selector, Tensor, TensorElement};
use fastrand::Rng;
use test_harness::{Outcome, cases, example, run, with_two_drivers};

cases![
    every_element_goes_between_any_two_places_of_two_drivers,
    a_bool_tensor_keeps_its_values_in_another_context,
    kernels_see_device_forms_and_write_no_clone,
    the_example_multiplies_on_the_device_and_without_opencl,
];

/// A user's element, with a form of another size than its own.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Letter(char);

impl TensorElement for Letter {
    type Form = [u8; 3];

    fn to_form(self) -> Option<[u8; 3]> {
        u32::from(self.0).to_le_bytes().first_chunk().copied()
    }

    fn from_form([a, b, c]: [u8; 3]) -> Option<Self> {
        char::from_u32(u32::from_le_bytes([a, b, c, 0])).map(Self)
    }
}

fn every_element_goes_between_any_two_places_of_two_drivers() -> Outcome {
    with_two_drivers(|| {
        let devices = Selector::new().devices()?;
        let stranger = devices
            .iter()
            .find(|device| device.platform() != devices[0].platform());
        let first = Queue::for_device(&devices[0])?;
        let queues = [
            Queue::builder(first.context()).build()?,
            Queue::for_device(&devices[0])?,
            Queue::for_device(stranger.expect("a second platform"))?,
            first,
        ];
        let places = &[&[Place::Host][..], &queues.map(Place::Device)].concat();
        macro_rules! integers {
            ($($integer:ident)*) => { $(round_trips(places, |rng| rng.$integer(..))?;)* };
        }
        integers!(i8 u8 i16 u16 i32 u32 i64 u64 isize usize);
        round_trips(places, Rng::f32)?;
        round_trips(places, Rng::f64)?;
        round_trips(places, Rng::bool)?;
        round_trips(places, |rng| Float3::new([rng.f32(), rng.f32(), rng.f32()]))?;
        round_trips(places, |rng| UChar16::new(rng.u128(..).to_le_bytes()))?;
        round_trips(places, |rng| Letter(rng.char(..)))?;
        #[cfg(feature = "half")]
        round_trips(places, |rng| half::f16::from_f32(rng.f32()))?;
        #[cfg(feature = "num-complex")]
        {
            round_trips(places, |rng| {
                num_complex::Complex::new(rng.f32(), rng.f32())
            })?;
            round_trips(places, |rng| {
                num_complex::Complex::new(rng.f64(), rng.f64())
            })?;
        }
        Ok(())
    })
}

/// Random shapes, empty ones too, go each way between each pair. No write reaches another tensor.
fn round_trips<T: TensorElement + Debug + PartialEq>(
    places: &[Place],
    random: fn(&mut Rng) -> T,
) -> dyncl::Result<()> {
    let rng = &mut Rng::with_seed(std::any::type_name::<T>().bytes().map(u64::from).sum());
    let pairs = places
        .iter()
        .flat_map(|from| places.iter().map(move |to| (from, to)));
    for (from, to) in pairs {
        let mut full: Vec<_> = (0..rng.usize(1..=3)).map(|_| rng.usize(1..5)).collect();
        round_trip(from, to, &full, rng, random)?;
        if rng.u8(..4) == 0 {
            let axis = rng.usize(..full.len());
            full[axis] = 0;
            round_trip(from, to, &full, rng, random)?;
        }
    }
    Ok(())
}

fn round_trip<T: TensorElement + Debug + PartialEq>(
    from: &Place,
    to: &Place,
    shape: &[usize],
    rng: &mut Rng,
    random: fn(&mut Rng) -> T,
) -> dyncl::Result<()> {
    let (len, stride) = (shape.iter().product(), shape[1..].iter().product::<usize>());
    let [values, mut model] = [(); 2].map(|()| Vec::from_iter((0..len).map(|_| random(rng))));
    let source = Tensor::from_slice(from, shape, &values)?;
    let mut moved = source.to(to)?;
    let what = format!("{source:?} to {moved:?}");
    assert!(moved.place() == *to && moved.shape() == shape, "{what}");
    assert_eq!(moved.to_vec()?, values, "{what}");

    moved.store(&model)?;
    let (before, rows) = (moved.clone(), rng.usize(..=shape[0]));
    let [start, target] = [(); 2].map(|()| rng.usize(..=shape[0] - rows));
    moved.copy_range_from(target..target + rows, &source.range(start..start + rows)?)?;
    assert_eq!(before.to_vec()?, model, "{what}");
    model[target * stride..][..rows * stride]
        .copy_from_slice(&values[start * stride..][..rows * stride]);

    let value = random(rng);
    let mut back = Tensor::filled(from, shape, value)?;
    assert_eq!(back.to_vec()?, vec![value; len], "{what}");
    back.copy_from(&moved)?;
    moved.fill(value)?;
    let mut loaded = values.clone();
    back.load(&mut loaded)?;
    assert_eq!((back.place() == *from, loaded), (true, model), "{what}");
    assert_eq!(
        (source.to_vec()?, moved.to_vec()?),
        (values, vec![value; len]),
        "{what}"
    );
    Ok(())
}

fn a_bool_tensor_keeps_its_values_in_another_context() -> Outcome {
    let (here, there) = (Place::Device(Queue::auto()?), Place::Device(Queue::auto()?));
    assert!(here != there);
    let mut loaded = [false; 6];
    Tensor::filled(&here, &[2, 3], true)?
        .to(&there)?
        .load(&mut loaded)?;
    assert_eq!(loaded, [true; 6]);
    assert_eq!(Tensor::<bool>::zeros(&there, &[])?.to_vec()?, [false]);
    Ok(())
}

fn kernels_see_device_forms_and_write_no_clone() -> Outcome {
    const SOURCE: &str = "
        kernel void advance(global const size_t *by, global ptrdiff_t *sums, global uchar *flags) {
            size_t i = get_global_id(0);
            sums[i] -= (ptrdiff_t)by[i];
            flags[i] = flags[i] == 1 ? 0 : 200;
        }";
    let queue = Queue::auto()?;
    let mut kernel = Program::build(queue.context(), SOURCE)?.kernel("advance")?;
    let place = &Place::Device(queue.clone());
    let by = Tensor::from_slice(place, &[3], &[100_usize, 3, 4])?.range(1..)?;
    let mut sums = Tensor::from_slice(place, &[2], &[1_isize, 10])?;
    let mut flags = Tensor::from_slice(place, &[2], &[true, false])?;

    let (first_sums, first_flags) = (sums.clone(), flags.range(..)?);
    // SAFETY: work-item i touches element i of each tensor, and all hold two.
    unsafe { queue.launch(&mut kernel, 2, (&by, &mut sums, &mut flags))? };
    // The kernel still holds these two buffers, and this tensor is on another queue.
    let second_sums = sums.to(&Place::Device(Queue::builder(queue.context()).build()?))?;
    let second_flags = flags.clone();
    let mut args = ArgList::new();
    args.push(&by);
    args.push(&mut sums);
    args.push(&mut flags);
    // SAFETY: as above.
    unsafe { queue.launch(&mut kernel, 2, &mut args)? };
    drop(args);

    assert_eq!(
        [first_sums.to_vec()?, second_sums.to_vec()?, sums.to_vec()?],
        [[1, 10], [-2, 6], [-5, 2]]
    );
    assert_eq!(
        [
            first_flags.to_vec()?,
            second_flags.to_vec()?,
            flags.to_vec()?
        ],
        [[true, false], [false, true], [true, true]]
    );
    Ok(())
}

fn the_example_multiplies_on_the_device_and_without_opencl() -> Outcome {
    let finished = run(&mut example("tensor")?)?;
    finished.assert_ends_with(&format!("tensor: ok on {}", Queue::auto()?.device()));
    let finished = run(example("tensor")?.env("DYNCL_DISABLE", "1"))?;
    assert!(
        finished.success() && finished.last_line().starts_with("tensor: ok on the CPU ("),
        "{finished}"
    );
    Ok(())
}
