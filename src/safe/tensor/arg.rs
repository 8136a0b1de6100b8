//! Tensors as the arguments of kernels.

use std::any::{TypeId, type_name};

use bytemuck::Pod;

use super::object::Elements;
use super::on_device::{OnDevice, Stored, address_sign};
use super::{Tensor, TensorElement};
use crate::safe::error::{Result, error};
use crate::safe::kernel::{Arg, ArgType, AsArg, ByReference, Class};

impl<T: TensorElement> AsArg<ByReference> for &Tensor<T> {
    const TYPE: &'static ArgType = &arg_type::<T, T::Form>(false);

    fn as_arg(&mut self) -> Result<Arg<'_>> {
        self.elements.arg::<false>()
    }
}

impl<T: TensorElement> AsArg<ByReference> for &mut Tensor<T> {
    const TYPE: &'static ArgType = &arg_type::<T, T::Form>(true);

    fn as_arg(&mut self) -> Result<Arg<'_>> {
        if let Elements::Device(device) = &mut self.elements {
            device.unshare()?;
        }
        self.elements.arg::<true>()
    }
}

impl<T: TensorElement> Elements<T> {
    fn arg<const WRITES: bool>(&self) -> Result<Arg<'_>> {
        let Self::Device(device @ OnDevice { stored, .. }) = self else {
            return Err(error!(
                InvalidInput,
                "a tensor on the host cannot be a kernel's argument; `to` brings it to a device"
            ));
        };
        let ty = match stored {
            Stored::Form => &const { arg_type::<T, T::Form>(WRITES) },
            Stored::U32 => &const { arg_type::<T, u32>(WRITES) },
            Stored::I32 => &const { arg_type::<T, i32>(WRITES) },
            Stored::U64 => &const { arg_type::<T, u64>(WRITES) },
            Stored::I64 => &const { arg_type::<T, i64>(WRITES) },
        };
        Ok(Arg::memory(ty, device.memory()))
    }
}

/// A pointer to `S`, which messages call a `Tensor<T>`.
const fn arg_type<T, S: Pod>(writes: bool) -> ArgType {
    let mut ty = ArgType::of::<S>(Class::Pointer, "Tensor", writes);
    if let Some(element) = &mut ty.element {
        element.id = checked_as::<S>;
        element.name = type_name::<T>;
    }
    ty
}

/// Without a device, an address has no known width, so `kernels!` leaves it to the launch.
fn checked_as<S: 'static>() -> TypeId {
    address_sign::<S>().map_or(TypeId::of::<S>(), |_| TypeId::of::<()>())
}

#[cfg(feature = "verify")]
mod described {
    use super::{Tensor, TensorElement};
    use crate::safe::kernel::verify::declaration::Described;
    use crate::safe::{CType, KernelType};

    impl<T: TensorElement<Form: KernelType>> Described for &Tensor<T> {
        const ELEMENT: CType = T::Form::C_TYPE;
    }

    impl<T: TensorElement<Form: KernelType>> Described for &mut Tensor<T> {
        const ELEMENT: CType = T::Form::C_TYPE;
    }
}
