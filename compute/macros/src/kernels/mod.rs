//! The type `Kernels`. Each of its methods tries the device, and else loops over the user's function.

mod entry;
mod forms;

use proc_macro2::TokenStream;
use quote::quote;

use self::forms::{filter, find, launch, reduce};
use crate::module::Context;
use crate::signature::{Kind, Marked};
use crate::twin::{self, allow_all};

pub fn kernels(functions: &[Marked], context: &Context) -> TokenStream {
    let (mut items, mut methods, mut entries) = (TokenStream::new(), Vec::new(), Vec::new());
    for function in functions {
        let made = function.kind().and_then(|kind| match kind {
            Kind::Helper => Ok(None),
            // Its twin has the error.
            _ if twin::require_plain(&function.item.sig).is_err() => Ok(None),
            Kind::Kernel => launch(function, context).map(Some),
            Kind::Find => find(function, context).map(Some),
            Kind::Filter { keeps_indices } => filter(function, keeps_indices, context).map(Some),
            Kind::Reduce {
                identity,
                map,
                form,
            } => reduce(function, &identity, map.as_ref(), form, functions, context).map(Some),
        });
        match made {
            Ok(Some(entry)) => {
                items.extend(entry.items);
                methods.push(entry.method);
                entries.extend(entry.plain);
            }
            Ok(None) => {}
            Err(error) => items.extend(error.into_compile_error()),
        }
    }
    let (root, private, allow) = (&context.root, context.private(), allow_all());
    quote! {
        /// Runs this module's kernels, on an OpenCL device or on the host's cores.
        ///
        /// Make one with [`auto`](Self::auto), which chooses the faster side for each call, or with
        /// [`new`](Self::new), which runs all calls at one place. Each kernel, reduction, search, scan and filter of the
        /// module is a method, and so are the sorts of `dyncl_compute::Algorithms`.
        ///
        /// Threads may share it, and its clones share the programs that have been built.
        #[derive(::core::clone::Clone, ::core::fmt::Debug)]
        #[allow(dead_code)]
        pub struct Kernels(#root::Algorithms);

        #allow
        const _: () = {
            use #private as __private;

            #items

            const __ENTRIES: &[fn() -> __private::Entry] = &[#(__private::Entry::of::<#entries>),*];

            impl ::core::ops::Deref for Kernels {
                type Target = #root::Algorithms;

                fn deref(&self) -> &Self::Target {
                    &self.0
                }
            }

            impl Kernels {
                /// Kernels that run at `place`. Each is built when it is first used.
                pub fn new(place: &#root::Place) -> #root::Result<Self> {
                    __private::Runner::new(__ENTRIES, place).map(#root::Algorithms).map(Self)
                }

                /// Kernels for slices, each call of which runs on the side that has proved faster: a GPU, or the
                /// host's cores. No driver is loaded until there has been enough work to pay for that.
                pub fn auto() -> Self {
                    Self(#root::Algorithms(__private::Runner::auto(__ENTRIES, __private::Surroundings::REAL)))
                }

                /// Keeps the programs that are built from now on in `cache`.
                #[must_use]
                pub fn with_cache(self, cache: &#root::dyncl::ProgramCache) -> Self {
                    Self(self.0.with_cache(cache))
                }

                /// Builds all kernels that are not generic, to learn whether the device can run them. On the
                /// host, it reports what no device could.
                pub fn build(&self) -> #root::Result<()> {
                    self.0.0.build()
                }

                /// The OpenCL C of the kernel or reduction of this name. On the host, it is the form for a GPU.
                pub fn source(&self, name: &str) -> #root::Result<::std::string::String> {
                    self.0.0.source(name)
                }

                /// Runs `work`, whose kernels do not wait for their checks. Those are read once, at the end.
                /// After a failed check, later kernels do nothing.
                pub fn batch<__R>(&self, work: impl ::core::ops::FnOnce(&mut Self) -> #root::Result<__R>) -> #root::Result<__R> {
                    self.0.0.batch(|runner| work(&mut Self(#root::Algorithms(runner))))
                }

                #(#methods)*
            }
        };
    }
}
