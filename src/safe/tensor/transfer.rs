//! Moving a tensor's elements, wherever they are.

use std::ops::RangeBounds;

use super::object::Elements;
use super::on_device::OnDevice;
use super::on_host::{OnHost, copy_of};
use super::{Place, Tensor, TensorElement};
use crate::safe::Queue;
use crate::safe::error::Result;

impl<T: TensorElement> Tensor<T> {
    /// Reads the elements into a new vector.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        match &self.elements {
            Elements::Host(host) => copy_of(host.values()),
            Elements::Device(device) => device.download(),
        }
    }

    /// As [`Tensor::to_vec`], but a tensor on the host gives up its vector, unless a clone shares it.
    pub fn into_vec(self) -> Result<Vec<T>> {
        match self.elements {
            Elements::Host(host) => host.into_vec(),
            Elements::Device(device) => device.download(),
        }
    }

    /// Reads the elements into a slice of the same length.
    pub fn load(&self, to: &mut [T]) -> Result<()> {
        self.shape.check_holds(to.len())?;
        match &self.elements {
            Elements::Host(host) => to.copy_from_slice(host.values()),
            Elements::Device(device) => device.load(to)?,
        }
        Ok(())
    }

    /// Sets the elements from a slice of the same length.
    pub fn store(&mut self, from: &[T]) -> Result<()> {
        self.shape.check_holds(from.len())?;
        match &mut self.elements {
            Elements::Host(host) => host.values_mut()?.copy_from_slice(from),
            Elements::Device(device) => device.store(from)?,
        }
        Ok(())
    }

    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        match &mut self.elements {
            Elements::Host(host) => host.values_mut()?.fill(value),
            Elements::Device(device) => device.fill(value)?,
        }
        Ok(())
    }

    /// The same shape and values at `place`, which may be of any context or platform.
    ///
    /// From host to host, and within one context, it is as cheap as a clone.
    pub fn to(&self, place: &Place) -> Result<Self> {
        let elements = match place {
            Place::Host => Elements::Host(self.elements.on_host()?),
            Place::Device(queue) => Elements::Device(self.elements.on_device(queue)?),
        };
        Ok(Self {
            shape: self.shape.clone(),
            elements,
        })
    }

    /// Sets the elements from a tensor of the same shape, at any place. This tensor stays at its
    /// own place.
    pub fn copy_from(&mut self, source: &Self) -> Result<()> {
        self.shape.check_takes(&source.shape)?;
        *self = source.to(&self.place())?;
        Ok(())
    }

    /// A tensor of a range of the first axis, at the same place. Like a clone, it sees no later
    /// write to this one.
    ///
    /// On the host it shares the elements. On a device they are copied within the device, because a
    /// kernel's buffer argument cannot have an offset.
    pub fn range(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let (shape, range) = self.shape.range(range)?;
        let elements = match &self.elements {
            whole if range.len() == self.len() => whole.clone(),
            Elements::Host(host) => Elements::Host(host.range(range)),
            Elements::Device(device) => Elements::Device(device.range(range)?),
        };
        Ok(Self { shape, elements })
    }

    /// Sets a range of the first axis from a tensor of that range's shape, at any place.
    pub fn copy_range_from(&mut self, range: impl RangeBounds<usize>, source: &Self) -> Result<()> {
        let (shape, range) = self.shape.range(range)?;
        shape.check_takes(&source.shape)?;
        match &mut self.elements {
            Elements::Host(host) => source.load(&mut host.values_mut()?[range]),
            Elements::Device(device) => {
                let source = source.elements.on_device(&device.queue)?;
                device.copy_range_from(range, &source)
            }
        }
    }
}

impl<T: TensorElement> Elements<T> {
    fn on_host(&self) -> Result<OnHost<T>> {
        match self {
            Self::Host(host) => Ok(host.clone()),
            Self::Device(device) => device.download().map(OnHost::new),
        }
    }

    fn on_device(&self, queue: &Queue) -> Result<OnDevice<T>> {
        match self {
            Self::Host(host) => OnDevice::upload(queue, host.values()),
            Self::Device(device) => device.to(queue),
        }
    }
}
