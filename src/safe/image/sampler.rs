//! Samplers: how a kernel's coordinates become pixels.

use crate::raw::{self, cl_bool, cl_sampler};
use crate::safe::driver::{Handle, create, has, identified_by_handle, unique_id};
use crate::safe::error::{Result, error};
use crate::safe::info::{info_funcs, info_source, info_walk, open_enum};
use crate::safe::kernel::{Arg, ArgType, AsArg, ByReference, Class, Value};
use crate::safe::object::KeptSampler;
use crate::safe::{Context, Feature};

/// How a kernel reads an image: its coordinates, addressing mode and filter mode. Pass `&sampler`
/// for a `sampler_t`.
///
/// A context creates one sampler for each combination of modes, and keeps it until the context is
/// released. So building the same sampler again is cheap, and a `Sampler` may be dropped while a
/// launch uses it.
///
/// ```
/// use dyncl::{AddressingMode, Feature, FilterMode, Sampler};
///
/// # let queue = dyncl::Queue::auto()?;
/// if queue.context().supports(Feature::Images) {
///     let tiling = Sampler::builder(queue.context())
///         .normalized_coords(true)
///         .addressing_mode(AddressingMode::REPEAT)
///         .filter_mode(FilterMode::LINEAR)
///         .build()?;
///     assert_eq!(tiling.addressing_mode()?, AddressingMode::REPEAT);
/// }
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("cl_sampler", "clGetSamplerInfo"))]
pub struct Sampler {
    context: Context,
    kept: KeptSampler,
}

impl Sampler {
    /// Returns a builder. The defaults are unnormalized coordinates, [`FilterMode::NEAREST`] and
    /// [`AddressingMode::CLAMP_TO_EDGE`].
    pub fn builder(context: &Context) -> SamplerBuilder<'_> {
        SamplerBuilder {
            context,
            normalized: false,
            addressing: AddressingMode::CLAMP_TO_EDGE,
            filter: FilterMode::NEAREST,
        }
    }

    /// Takes over one reference to a sampler, which is released with the context.
    ///
    /// # Safety
    ///
    /// `raw` is NULL, which is an error, or a live sampler of `context`, and the caller owns the
    /// reference.
    #[inline]
    pub unsafe fn from_raw(context: &Context, raw: cl_sampler) -> Result<Self> {
        let kept = KeptSampler {
            handle: Handle::given(raw)?,
            id: unique_id(),
            modes: None,
        };
        context.samplers()?.push(kept);
        Ok(Self {
            context: context.clone(),
            kept,
        })
    }

    /// The handle, which is valid while this sampler lives. No reference is handed over.
    pub fn as_raw(&self) -> cl_sampler {
        self.kept.handle.0
    }

    /// The context that the sampler belongs to.
    #[doc(alias = "CL_SAMPLER_CONTEXT")]
    pub fn context(&self) -> &Context {
        &self.context
    }
}

/// The options of a new sampler, from [`Sampler::builder`].
#[derive(Debug)]
#[must_use]
pub struct SamplerBuilder<'c> {
    context: &'c Context,
    normalized: bool,
    addressing: AddressingMode,
    filter: FilterMode,
}

impl SamplerBuilder<'_> {
    /// Sets whether coordinates run from 0.0 to 1.0, instead of counting pixels.
    pub fn normalized_coords(self, normalized: bool) -> Self {
        Self { normalized, ..self }
    }

    /// Sets what a kernel reads beyond the image's edges. The repeating modes need normalized
    /// coordinates.
    pub fn addressing_mode(self, addressing: AddressingMode) -> Self {
        Self { addressing, ..self }
    }

    /// Sets what a kernel reads at coordinates between pixels.
    pub fn filter_mode(self, filter: FilterMode) -> Self {
        Self { filter, ..self }
    }

    /// Makes the sampler, which needs [`Feature::Images`].
    #[doc(alias("clCreateSampler", "clCreateSamplerWithProperties"))]
    #[inline]
    pub fn build(self) -> Result<Sampler> {
        self.context.require(Feature::Images)?;
        self.check_modes()?;
        let modes = [
            cl_bool::from(self.normalized),
            self.addressing.0,
            self.filter.0,
        ];
        let mut samplers = self.context.samplers()?;
        let kept = match samplers.iter().find(|kept| kept.modes == Some(modes)) {
            Some(&kept) => kept,
            None => {
                let kept = KeptSampler {
                    handle: self.create(modes)?,
                    id: unique_id(),
                    modes: Some(modes),
                };
                samplers.push(kept);
                kept
            }
        };
        Ok(Sampler {
            context: self.context.clone(),
            kept,
        })
    }

    #[inline]
    fn create(&self, [normalized, addressing, filter]: [u32; 3]) -> Result<Handle> {
        let (gate, context) = (self.context.gate(), self.context.as_raw());
        let properties = [
            [raw::CL_SAMPLER_NORMALIZED_COORDS, normalized],
            [raw::CL_SAMPLER_ADDRESSING_MODE, addressing],
            [raw::CL_SAMPLER_FILTER_MODE, filter],
            [0, 0],
        ]
        .map(|pair| pair.map(u64::from));
        // SAFETY: the context is alive, and the list ends with 0.
        unsafe {
            match has!(gate, clCreateSamplerWithProperties) {
                true => create!(
                    gate,
                    clCreateSamplerWithProperties(context, properties.as_ptr().cast())
                ),
                false => create!(
                    gate,
                    clCreateSampler(context, normalized, addressing, filter)
                ),
            }
        }
        .map(Handle)
    }

    /// Drivers accept modes with which reading is undefined.
    #[inline]
    fn check_modes(&self) -> Result<()> {
        let Self {
            normalized,
            addressing,
            filter,
            ..
        } = *self;
        let can_address = match addressing {
            AddressingMode::NONE | AddressingMode::CLAMP | AddressingMode::CLAMP_TO_EDGE => true,
            AddressingMode::REPEAT | AddressingMode::MIRRORED_REPEAT => normalized,
            _ => false,
        };
        if can_address && matches!(filter, FilterMode::NEAREST | FilterMode::LINEAR) {
            return Ok(());
        }
        let coords = if normalized {
            "normalized"
        } else {
            "unnormalized"
        };
        Err(error!(
            InvalidInput,
            "there is no sampler with {addressing:?}, {filter:?} and {coords} coordinates"
        ))
    }
}

impl AsArg<ByReference> for &Sampler {
    const TYPE: &'static ArgType = &ArgType {
        class: Class::Sampler,
        container: "Sampler",
        element: None,
        writes: false,
    };

    #[inline]
    fn as_arg(&mut self) -> Result<Arg<'_>> {
        let (KeptSampler { handle, id, .. }, context) = (self.kept, &self.context);
        Ok(Arg {
            ty: <Self as AsArg<ByReference>>::TYPE,
            value: Value::Object {
                handle,
                id,
                context,
            },
            used: None,
        })
    }
}

open_enum! {
    /// What a kernel reads beyond the edges of an image.
    #[doc(alias = "cl_addressing_mode")]
    pub struct AddressingMode(u32) {
        /// The kernel must stay within the image.
        NONE = CL_ADDRESS_NONE;
        /// The nearest pixel of the edge.
        CLAMP_TO_EDGE = CL_ADDRESS_CLAMP_TO_EDGE;
        /// Black, which is transparent if the format has alpha.
        CLAMP = CL_ADDRESS_CLAMP;
        /// The image repeats.
        REPEAT = CL_ADDRESS_REPEAT;
        /// The image repeats, mirrored at each edge.
        MIRRORED_REPEAT = CL_ADDRESS_MIRRORED_REPEAT;
    }
}

open_enum! {
    /// What a kernel reads between the pixels of an image.
    #[doc(alias = "cl_filter_mode")]
    pub struct FilterMode(u32) {
        /// The nearest pixel.
        NEAREST = CL_FILTER_NEAREST;
        /// Linear interpolation of the neighbouring pixels. Only `read_imagef` can use it.
        LINEAR = CL_FILTER_LINEAR;
    }
}

identified_by_handle!(Sampler);
info_source!(
    Sampler,
    |this| this.context().gate(),
    clGetSamplerInfo(this.as_raw())
);
info_walk!(Sampler: QUERIES);
info_funcs! {
    impl Sampler as QUERIES;

    /// Whether coordinates run from 0.0 to 1.0.
    pub fn normalized_coords -> bool = CL_SAMPLER_NORMALIZED_COORDS;
    /// What a kernel reads beyond the image's edges.
    pub fn addressing_mode -> AddressingMode = CL_SAMPLER_ADDRESSING_MODE;
    /// What a kernel reads at coordinates between pixels.
    pub fn filter_mode -> FilterMode = CL_SAMPLER_FILTER_MODE;
    /// The driver's count of references, which is good only for finding leaks.
    pub fn reference_count -> u32 = CL_SAMPLER_REFERENCE_COUNT;
    /// The keys and values that it was made with, and a closing 0.
    pub fn properties -> Vec<u64> = CL_SAMPLER_PROPERTIES, since 3.0;
    fn context_handle -> Handle = CL_SAMPLER_CONTEXT;
}
