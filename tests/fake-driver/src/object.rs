//! Objects: validation, reference counts and destruction.

use crate::Result;
use crate::api::sharing::Semaphore;
use crate::api::{context::Context, device::Device, event::Event, kernel::Kernel};
use crate::api::{memory::Memory, program::Program, queue::Queue, sampler::Sampler};
use crate::handle::{self, Handle};
use crate::instance::{Callback, Driver};
use dyncl::raw::*;
use std::ptr::null_mut;

/// How many destroyed objects' handles rest before the oldest is used again.
const QUARANTINE: usize = 4096;

/// Indices into the script. An object of a context counts as its first device's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub platform: usize,
    pub device: Option<usize>,
}

/// A kind of object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A platform; never counted as alive.
    Platform,
    /// A device; only sub-devices are counted as alive.
    Device,
    /// A context.
    Context,
    /// A command queue.
    Queue,
    /// A buffer, sub-buffer, image or pipe.
    Memory,
    /// A sampler.
    Sampler,
    /// A program.
    Program,
    /// A kernel.
    Kernel,
    /// An event.
    Event,
    /// A semaphore.
    Semaphore,
    /// An allocation of shared virtual memory.
    Svm,
}

impl Kind {
    fn invalid(self) -> cl_int {
        match self {
            Self::Platform => CL_INVALID_PLATFORM,
            Self::Device => CL_INVALID_DEVICE,
            Self::Context => CL_INVALID_CONTEXT,
            Self::Queue => CL_INVALID_COMMAND_QUEUE,
            Self::Memory => CL_INVALID_MEM_OBJECT,
            Self::Sampler => CL_INVALID_SAMPLER,
            Self::Program => CL_INVALID_PROGRAM,
            Self::Kernel => CL_INVALID_KERNEL,
            Self::Event => CL_INVALID_EVENT,
            Self::Semaphore => CL_INVALID_SEMAPHORE_KHR,
            Self::Svm => CL_INVALID_VALUE,
        }
    }
}

macro_rules! bodies {
    ($($kind:ident $get:ident $get_mut:ident),*) => {
        pub(crate) enum Body {
            Platform,
            $($kind($kind)),*
        }

        impl Body {
            pub fn kind(&self) -> Kind {
                match self {
                    Self::Platform => Kind::Platform,
                    $(Self::$kind(_) => Kind::$kind),*
                }
            }
        }

        /// Access to objects that were checked, or that another object holds.
        #[allow(dead_code, reason = "some kinds never change")]
        impl Driver {$(
            pub fn $get(&self, handle: Handle) -> &$kind {
                let Body::$kind(body) = &self.object(handle).body else { unreachable!() };
                body
            }

            pub fn $get_mut(&mut self, handle: Handle) -> &mut $kind {
                let Body::$kind(body) = &mut self.object_mut(handle).body else { unreachable!() };
                body
            }
        )*}
    };
}

bodies!(
    Device device device_mut, Context context context_mut, Queue queue queue_mut,
    Memory memory memory_mut, Sampler sampler sampler_mut, Program program program_mut,
    Kernel kernel kernel_mut, Event event event_mut, Semaphore semaphore semaphore_mut
);

pub(crate) struct Object {
    pub body: Body,
    pub place: Place,
    /// Its context, which for a context is itself; NULL for platforms and devices.
    pub context: Handle,
    /// The application's references.
    pub references: u32,
    /// The references of other objects and of pending commands.
    holds: u32,
    parents: Vec<Handle>,
    pub destructors: Vec<Callback>,
}

impl Object {
    pub fn is_counted(&self) -> bool {
        match &self.body {
            Body::Platform => false,
            Body::Device(device) => !device.parent.is_null(),
            _ => true,
        }
    }
}

impl Driver {
    pub fn object(&self, handle: Handle) -> &Object {
        &self.objects[&handle]
    }

    pub fn object_mut(&mut self, handle: Handle) -> &mut Object {
        self.objects.get_mut(&handle).expect("a live object")
    }

    /// Makes an object that keeps `parents` alive, and belongs where the first of them does.
    pub fn create(&mut self, body: Body, parents: &[Handle]) -> Handle {
        self.insert(body, self.object(parents[0]).place, parents)
    }

    pub fn insert(&mut self, body: Body, place: Place, parents: &[Handle]) -> Handle {
        let reused = match self.retired.len() {
            _ if self.script.reuses_handles => self.retired.pop_back(),
            QUARANTINE.. => self.retired.pop_front(),
            _ => None,
        };
        let handle = reused.unwrap_or_else(handle::fresh);
        handle::bind(
            handle,
            self.instance,
            self.platforms[place.platform].dispatch,
        );
        let context = match body {
            Body::Context(_) => handle,
            _ => parents
                .last()
                .map_or(null_mut(), |&parent| self.object(parent).context),
        };
        parents.iter().for_each(|&parent| self.hold(parent));
        let (parents, destructors) = (parents.into(), Vec::new());
        let object = Object {
            body,
            place,
            context,
            references: 1,
            holds: 0,
            parents,
            destructors,
        };
        self.objects.insert(handle, object);
        handle
    }

    /// Checks that the application may use `handle` as this kind, and returns its context.
    pub fn check(&mut self, kind: Kind, handle: Handle) -> Result<Handle> {
        // An object that only its children keep alive can be reached through their queries.
        let only_looks = || {
            let name = self.function.map_or("", |function| function.name());
            name.starts_with("clGet") || name.starts_with("clRetain")
        };
        let fault = match self.objects.get(&handle) {
            Some(object) if object.body.kind() != kind => "is of another kind",
            Some(object) if object.references > 0 || only_looks() => return Ok(object.context),
            None if handle.is_null() => "is NULL",
            None if !self.retired.contains(&handle) => "is not one of this driver's",
            _ => "was already released",
        };
        self.violation(kind.invalid(), format_args!("the {kind:?} handle {fault}"))
    }

    /// As [`check`](Self::check), and it must share a context with the checked `other`.
    pub fn check_with(&mut self, kind: Kind, handle: Handle, other: Handle) -> Result {
        if self.check(kind, handle)? == self.object(other).context {
            return Ok(());
        }
        self.violation(
            CL_INVALID_CONTEXT,
            format_args!("the {kind:?} is of another context"),
        )
    }

    pub fn retain(&mut self, handle: Handle, kind: Kind) -> Result {
        self.check(kind, handle)?;
        let object = self.object_mut(handle);
        object.references += u32::from(object.is_counted());
        Ok(())
    }

    pub fn release(&mut self, handle: Handle, kind: Kind) -> Result {
        self.check(kind, handle)?;
        if kind == Kind::Queue {
            self.flush(handle);
        }
        let object = self.object_mut(handle);
        object.references -= u32::from(object.is_counted());
        self.collect(handle);
        Ok(())
    }

    pub fn hold(&mut self, handle: Handle) {
        self.object_mut(handle).holds += 1;
    }

    pub fn let_go(&mut self, handle: Handle) {
        self.object_mut(handle).holds -= 1;
        self.collect(handle);
    }

    fn collect(&mut self, handle: Handle) {
        let object = self.object(handle);
        if object.references > 0 || object.holds > 0 {
            return;
        }
        let object = self.objects.remove(&handle).expect("a live object");
        self.retired.push_back(handle);
        if let Body::Memory(Memory {
            storage: Some(storage),
            ..
        }) = &object.body
        {
            self.give_back(object.place, storage);
        }
        self.due.extend(object.destructors.into_iter().rev());
        object
            .parents
            .into_iter()
            .for_each(|parent| self.let_go(parent));
    }

    pub unsafe fn on_destruction(
        &mut self,
        handle: Handle,
        notify: crate::api::Notify,
        data: Handle,
        kind: Kind,
    ) -> Result {
        self.check(kind, handle)?;
        let notify = notify.ok_or(CL_INVALID_VALUE)?;
        self.object_mut(handle)
            .destructors
            .push(Callback::new(move || notify(handle, data)));
        Ok(())
    }
}
