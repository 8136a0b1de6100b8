//! How the host accesses shared virtual memory: the second parameter of [`SvmVec`](crate::SvmVec).
//!
//! There is no fallback from one grain to the other. To choose at run time, call
//! [`Context::supports`](crate::Context::supports).

/// Coarse-grained memory, which the host must map before accessing it. It needs
/// [`Feature::SvmCoarse`](crate::Feature::SvmCoarse).
#[derive(Clone, Copy, Debug)]
pub struct Coarse;

/// Fine-grained memory, which the host accesses without mapping. It needs
/// [`Feature::SvmFine`](crate::Feature::SvmFine).
#[derive(Clone, Copy, Debug)]
#[doc(alias = "CL_MEM_SVM_FINE_GRAIN_BUFFER")]
pub struct Fine;

/// [`Coarse`] or [`Fine`].
pub trait Grain: sealed::Grain {}

impl Grain for Coarse {}
impl Grain for Fine {}

pub(crate) mod sealed {
    use crate::Feature;
    use crate::raw::{CL_MEM_SVM_FINE_GRAIN_BUFFER, cl_svm_mem_flags};

    pub trait Grain: Send + Sync + 'static {
        const FEATURE: Feature;
        const FLAGS: cl_svm_mem_flags;
        const NEEDS_MAPPING: bool;
    }

    impl Grain for super::Coarse {
        const FEATURE: Feature = Feature::SvmCoarse;
        const FLAGS: cl_svm_mem_flags = 0;
        const NEEDS_MAPPING: bool = true;
    }

    impl Grain for super::Fine {
        const FEATURE: Feature = Feature::SvmFine;
        const FLAGS: cl_svm_mem_flags = CL_MEM_SVM_FINE_GRAIN_BUFFER;
        const NEEDS_MAPPING: bool = false;
    }
}
