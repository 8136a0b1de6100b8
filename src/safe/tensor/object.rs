//! The tensor itself: making it, and its shape and place.

use std::any::type_name;
use std::fmt;

use bytemuck::Zeroable;

use super::on_device::OnDevice;
use super::on_host::{OnHost, copy_of, with_room};
use super::shape::Shape;
use super::{Place, TensorElement};
use crate::safe::Queue;
use crate::safe::error::{Result, error};

/// Elements with a shape, on the host or on a device. The [`Place`] is chosen at run time, so an
/// app holds one type whether or not it has a GPU.
///
/// The last axis is contiguous, as in C, and the shape `[]` has one element. Clones are cheap: they
/// share their elements until one of them is written. A tensor only stores and transfers data; it
/// has no arithmetic.
///
/// On a device, pass it to a kernel like a buffer of the elements' [forms](TensorElement). On the
/// host, borrow it as a slice.
///
/// ```
/// use dyncl::{Place, Program, Tensor};
///
/// const SOURCE: &str = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }";
///
/// let original = Tensor::from_slice(&Place::auto(), &[2, 2], &[1, 2, 3, 4])?;
/// let mut doubled = original.clone();
/// doubled.dispatch_mut(
///     |queue, tensor| {
///         let mut kernel = Program::build(queue.context(), SOURCE)?.kernel("twice")?;
///         // SAFETY: each work-item touches its own element.
///         unsafe { queue.launch(&mut kernel, tensor.len(), (tensor,)) }
///     },
///     |values| {
///         values.iter_mut().for_each(|value| *value *= 2);
///         Ok(())
///     },
/// )?;
/// assert_eq!(doubled.range(1..)?.to_vec()?, [6, 8]);
/// assert_eq!(original.to_vec()?, [1, 2, 3, 4]);
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone)]
pub struct Tensor<T> {
    pub(super) shape: Shape,
    /// As many as the shape has.
    pub(super) elements: Elements<T>,
}

#[derive(Clone)]
pub(super) enum Elements<T> {
    Host(OnHost<T>),
    Device(OnDevice<T>),
}

impl<T: TensorElement> Tensor<T> {
    /// Makes a tensor of the value whose form is all zeros: 0, or `false`.
    pub fn zeros(place: &Place, shape: &[usize]) -> Result<Self> {
        let zero = T::from_form(Zeroable::zeroed()).ok_or_else(|| {
            error!(
                InvalidInput,
                "`{}` has no value whose form is zero",
                type_name::<T>()
            )
        })?;
        Self::filled(place, shape, zero)
    }

    /// Makes a tensor whose elements are all `value`.
    pub fn filled(place: &Place, shape: &[usize], value: T) -> Result<Self> {
        let shape = Shape::of::<T>(shape)?;
        let elements = match place {
            Place::Host => {
                let mut values = with_room(shape.len())?;
                values.resize(shape.len(), value);
                Elements::Host(OnHost::new(values))
            }
            Place::Device(queue) => Elements::Device(OnDevice::filled(queue, shape.len(), value)?),
        };
        Ok(Self { shape, elements })
    }

    /// Makes a tensor that holds a copy of `values`, which must have as many elements as the shape.
    pub fn from_slice(place: &Place, shape: &[usize], values: &[T]) -> Result<Self> {
        let shape = Shape::of::<T>(shape)?;
        shape.check_holds(values.len())?;
        let elements = match place {
            Place::Host => Elements::Host(OnHost::new(copy_of(values)?)),
            Place::Device(queue) => Elements::Device(OnDevice::upload(queue, values)?),
        };
        Ok(Self { shape, elements })
    }

    /// As [`Tensor::from_slice`], but on the host the tensor takes over the vector, without a copy.
    pub fn from_vec(place: &Place, shape: &[usize], values: Vec<T>) -> Result<Self> {
        let shape = Shape::of::<T>(shape)?;
        shape.check_holds(values.len())?;
        let elements = Elements::Host(OnHost::new(values));
        Self { shape, elements }.to(place)
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.shape.axes()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where the tensor lives.
    pub fn place(&self) -> Place {
        match &self.elements {
            Elements::Host(_) => Place::Host,
            Elements::Device(device) => Place::Device(device.queue.clone()),
        }
    }

    /// Gives the elements another shape of the same length, without a copy.
    pub fn reshape(&mut self, shape: &[usize]) -> Result<()> {
        let (old, new) = (&self.shape, Shape::of::<T>(shape)?);
        let (have, need) = (old.len(), new.len());
        if have != need {
            return Err(error!(
                InvalidInput,
                "reshape: {old:?} has {have} elements, but {new:?} has {need}"
            ));
        }
        self.shape = new;
        Ok(())
    }

    /// Runs `on_device` with the tensor and its queue, or `on_host` with its elements: whichever
    /// fits its place.
    pub fn dispatch<R>(
        &self,
        on_device: impl FnOnce(&Queue, &Self) -> Result<R>,
        on_host: impl FnOnce(&[T]) -> Result<R>,
    ) -> Result<R> {
        match &self.elements {
            Elements::Host(host) => on_host(host.values()),
            Elements::Device(device) => on_device(&device.queue, self),
        }
    }

    /// As [`Tensor::dispatch`], for closures that write the tensor.
    pub fn dispatch_mut<R>(
        &mut self,
        on_device: impl FnOnce(&Queue, &mut Self) -> Result<R>,
        on_host: impl FnOnce(&mut [T]) -> Result<R>,
    ) -> Result<R> {
        match &mut self.elements {
            Elements::Host(host) => on_host(host.values_mut()?),
            Elements::Device(device) => on_device(&device.queue.clone(), self),
        }
    }
}

impl<T> fmt::Debug for Tensor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = match &self.elements {
            Elements::Host(_) => "the host".to_owned(),
            Elements::Device(device) => device.queue.device().to_string(),
        };
        f.debug_struct("Tensor")
            .field("element", &type_name::<T>())
            .field("shape", &self.shape)
            .field("place", &place)
            .finish()
    }
}
