//! Handing arguments to the driver, when they have changed.

use std::ptr;

use super::Kernel;
use super::arg::{Arg, ArgType, Value};
use super::limits::local_size;
use crate::safe::driver::{Handle, call};
use crate::safe::error::{Result, error};
use crate::safe::resource::SvmAllocation;

const NO_OBJECT: Handle = Handle(ptr::null_mut());

/// What the driver holds for one parameter.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// The type that last passed the check.
    pub(super) checked: Option<&'static ArgType>,
    /// The type that `key` was made for, or `None` if the driver's value is not known. One comparison then tests both.
    keyed: Option<&'static ArgType>,
    /// The [`Arg::key`] of the argument, if it is set and has one.
    key: u128,
    /// The argument, if it is a memory object or a sampler, and else NULL. It may be gone once its
    /// launch has returned.
    pub(super) object: Handle,
}

impl Slot {
    pub(super) const UNSET: Self = Self {
        checked: None,
        keyed: None,
        key: 0,
        object: NO_OBJECT,
    };

    /// One type can have several addresses, which costs only a further check.
    #[inline(always)]
    fn has_type(&self, ty: &'static ArgType) -> bool {
        is_type(self.checked, ty)
    }
}

#[inline(always)]
fn is_type(known: Option<&'static ArgType>, ty: &'static ArgType) -> bool {
    ptr::eq(known.map_or(ptr::null(), ptr::from_ref), ty)
}

impl Arg<'_> {
    /// Tells the argument from all others of its type. A large value has no key.
    #[inline(always)]
    fn key(&self) -> Option<u128> {
        match self.value {
            Value::Bytes(bytes) => {
                let mut key = [0; 16];
                key.get_mut(..bytes.len())?.copy_from_slice(bytes);
                Some(u128::from_ne_bytes(key))
            }
            Value::Object { id, .. } => Some(id.into()),
            Value::Svm(allocation) => Some(allocation.id.into()),
            Value::Null => Some(0),
            Value::Local(len) => Some(len as u128),
        }
    }
}

impl Kernel {
    /// Makes the driver hold `args`, of which the last `indirect` are only reached through pointers.
    ///
    /// # Safety
    ///
    /// Where the driver does not tell the parameters, each argument is of its parameter's kind.
    #[inline(always)]
    pub(super) unsafe fn bind(&mut self, args: &[Arg<'_>], indirect: usize) -> Result<()> {
        let (args, reached) = args.split_at(args.len() - indirect);
        self.check_count(args.len())?;
        if self.svm_leaves(args, reached) {
            self.replace_instance()?;
        }
        self.check_local_memory(args)?;
        if !reached.is_empty() {
            self.declare_reached(reached)?;
        }
        for (index, arg) in args.iter().enumerate() {
            let (slot, key) = (&self.slots[index], arg.key());
            if !(is_type(slot.keyed, arg.ty) && key == Some(slot.key)) {
                // SAFETY: the caller's promise.
                unsafe { self.set(index, arg.ty, arg.value) }
                    .map_err(|error| self.blame(index, error))?;
                if let Some(key) = key {
                    let slot = &mut self.slots[index];
                    (slot.keyed, slot.key) = (Some(arg.ty), key);
                }
            }
        }
        Ok(())
    }

    /// Whether the instance holds shared virtual memory that these arguments cannot displace.
    ///
    /// NVIDIA accepts anything else for such a parameter, and then refuses every launch for good.
    /// A list of indirect memory stays when that memory is gone, and some drivers take no empty one.
    #[inline(always)]
    fn svm_leaves(&self, args: &[Arg<'_>], reached: &[Arg<'_>]) -> bool {
        if self.svm_slots.is_empty() {
            return false;
        }
        // A plain loop, which lets a tuple's arguments stay in registers.
        for (index, arg) in args.iter().enumerate() {
            if !matches!(arg.value, Value::Svm(_)) && self.svm_slots.contains(&index) {
                return true;
            }
        }
        reached.is_empty() && self.svm_slots.contains(&args.len())
    }

    #[cold]
    #[inline(never)]
    fn replace_instance(&mut self) -> Result<()> {
        self.rebind(self.program.create_instance(&self.name)?);
        self.slots.fill(Slot::UNSET);
        self.svm_slots.clear();
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`Kernel::bind`].
    unsafe fn set(&mut self, index: usize, ty: &'static ArgType, value: Value<'_>) -> Result<()> {
        if !self.slots[index].has_type(ty) {
            self.accept_type(index, ty)?;
        }
        let (slot, own) = (&mut self.slots[index], self.program.context());
        slot.keyed = None;
        let (size, pointer) = match &value {
            Value::Bytes([]) => return Err(error!(InvalidInput, "a value must have a size")),
            Value::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Value::Object {
                handle, context, ..
            } => {
                own.check_owns("argument", context)?;
                slot.object = *handle;
                (size_of_val(handle), ptr::from_ref(handle).cast())
            }
            Value::Svm(allocation) => return self.set_svm(index, allocation),
            Value::Null => {
                slot.object = NO_OBJECT;
                (size_of::<usize>(), ptr::null())
            }
            Value::Local(len) => (local_size(ty, *len), ptr::null()),
        };
        // SAFETY: the kernel is borrowed mutably, which makes this call thread-safe. The pointer is
        // NULL or to `size` bytes, which the driver copies, and they suit the parameter.
        unsafe {
            call!(
                call_driver_hot;
                own.gate(),
                clSetKernelArg(self.bound.0, index as u32, size, pointer)
            )
        }
    }

    #[cold]
    #[inline(never)]
    fn accept_type(&mut self, index: usize, ty: &'static ArgType) -> Result<()> {
        self.check_type(index, ty)?;
        self.slots[index] = Slot {
            checked: Some(ty),
            ..Slot::UNSET
        };
        Ok(())
    }

    fn set_svm(&mut self, index: usize, allocation: &SvmAllocation) -> Result<()> {
        self.context()
            .check_owns("argument", allocation.context())?;
        if !self.svm_slots.contains(&index) {
            self.svm_slots.push(index);
        }
        // SAFETY: the kernel is borrowed mutably, and the allocation is a live one of its context.
        unsafe {
            call!(
                self.context().gate(),
                clSetKernelArgSVMPointer(self.bound.0, index as u32, allocation.start.0)
            )
        }
    }
}
