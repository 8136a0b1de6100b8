//! `info_funcs!`: one entry gives a query's getter, gate, docs, `Debug` and place in listings.

use std::fmt;

use super::fetch::{answer, undecodable};
use super::{Decode, Info, InfoValue, Query, Queryable};

/// A query with its decoder for listings. The tables of these are consts, so that a decoder is
/// compiled only for a program that lists.
pub(crate) type Listed = (&'static Query, fn(&[u8]) -> Option<InfoValue>);

pub(crate) fn decode_for_listing<T: Decode>(bytes: &[u8]) -> Option<InfoValue> {
    T::decode(bytes).map(T::into_value)
}

/// Asks every query of the tables. One that fails does not spoil another.
#[inline]
pub(crate) fn walk(source: &dyn Queryable, tables: &[&[Listed]]) -> Vec<Info> {
    let mut listing = Vec::new();
    for (query, decode) in tables.iter().copied().flatten() {
        let mut value = None;
        let asked = answer(source, query, &mut |bytes| {
            value = decode(bytes);
            value.is_some()
        });
        let value = asked.and_then(|()| value.ok_or_else(|| undecodable(query)));
        listing.push(Info {
            name: query.name,
            value,
        });
    }
    listing
}

/// Shows the queries that have an answer.
#[inline]
pub(crate) fn debug(f: &mut fmt::Formatter<'_>, name: &str, listing: Vec<Info>) -> fmt::Result {
    let mut fields = f.debug_struct(name);
    for info in listing {
        if let Ok(value) = info.value {
            fields.field(info.name, &format_args!("{value}"));
        }
    }
    fields.finish_non_exhaustive()
}

/// Declares queries of a [`Queryable`] object, and a table of them for [`info_walk!`].
///
/// ```text
/// info_funcs! {
///     impl Device as QUERIES;
///
///     /// Docs.
///     pub fn uuid -> Uuid = CL_DEVICE_UUID, since 3.1, with "cl_khr_device_uuid";
///     /// Docs.
///     pub fn built_in_kernels -> Vec<String> as Names = CL_DEVICE_BUILT_IN_KERNELS, since 1.2;
/// }
/// ```
///
/// With both `since` and `with`, either is enough. `as` names the type that decodes the answer,
/// where that is not the getter's own. A query whose answer is an object has a private entry for
/// the handle, and a public getter beside the table.
macro_rules! info_funcs {
    (
        impl $object:ty as $table:ident;
        $(
            $(#[$attribute:meta])*
            $visibility:vis fn $getter:ident -> $type:ty $(as $wire:ty)? = $param:ident
                $(, since $version:literal)? $(, with $extension:literal)?;
        )*
    ) => {
        #[allow(non_upper_case_globals, unused_imports)]
        pub(super) mod queries {
            use super::*;
            $(
                pub(in $crate::safe) static $getter: $crate::safe::info::Query =
                    $crate::safe::info::Query::new::<
                        $crate::safe::info::info_funcs!(@first $($wire,)? $type)
                    >(stringify!($param), $crate::raw::$param as _)
                    $(.since(stringify!($version)))? $(.with($extension))?;
            )*
        }

        pub(in $crate::safe) const $table: &[$crate::safe::info::Listed] = &[$((
            &queries::$getter,
            $crate::safe::info::decode_for_listing::<
                $crate::safe::info::info_funcs!(@first $($wire,)? $type)
            >,
        )),*];

        // A private entry may serve only the listing.
        #[allow(dead_code)]
        impl $object {$($crate::safe::info::with_aliases! { $param
            $(#[$attribute])*
            #[doc = ""]
            #[doc = concat!(
                "Asks `", stringify!($param), "`",
                $(", since OpenCL ", stringify!($version),)? $(", with `", $extension, "`",)? "."
            )]
            #[inline]
            $visibility fn $getter(&self) -> $crate::Result<$type> {
                $crate::safe::info::get(self, &queries::$getter) $(.map(<$type as From<$wire>>::from))?
            }
        })*}
    };
    (@first $first:ty $(, $rest:ty)?) => { $first };
}

/// Gives an object `queries()`, `raw_query()` and `Debug`, from its tables.
macro_rules! info_walk {
    ($object:ident $(<$lifetime:lifetime>)?: $($table:path),+) => {
        impl $object $(<$lifetime>)? {
            /// Runs every query that this type has a getter for, and returns the results.
            #[inline]
            pub fn queries(&self) -> Vec<$crate::Info> {
                $crate::safe::info::walk(self, &[$($table),+])
            }

            /// Runs any query, such as a vendor's, and returns its bytes (64 MiB at most).
            ///
            /// # Safety
            ///
            /// The driver must be able to answer or refuse `param` for this object, and must not
            /// read from the result buffer (`param_value`), which it does for
            /// `CL_PROGRAM_BINARIES`.
            #[inline]
            pub unsafe fn raw_query(&self, param: u32) -> $crate::Result<Vec<u8>> {
                // SAFETY: the caller vouches for `param`.
                unsafe { $crate::safe::info::bytes(self, param, $crate::safe::info::Width::Any) }
            }
        }

        impl std::fmt::Debug for $object $(<$lifetime>)? {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                $crate::safe::info::debug(f, stringify!($object), self.queries())
            }
        }
    };
}

/// Implements [`Queryable`] by a `clGet*Info` function and the handles that it takes first.
macro_rules! info_source {
    (
        $object:ty, |$this:ident| $gate:expr, $function:ident($($handle:expr),+)
        $(, |$param:pat_param| $cache:expr)?
    ) => {
        impl $crate::safe::info::Queryable for $object {
            #[inline]
            fn gate(&self) -> &$crate::safe::driver::Gate {
                let $this = self;
                $gate
            }

            #[inline]
            unsafe fn query(
                &self,
                param: u32,
                size: usize,
                value: *mut std::ffi::c_void,
                size_ret: *mut usize,
            ) -> $crate::Result<()> {
                let $this = self;
                // SAFETY: the object keeps its handles alive, and the caller vouches for the rest.
                unsafe {
                    $crate::safe::driver::call!(
                        $gate,
                        $function($($handle,)+ param, size, value, size_ret)
                    )
                }
            }

            $(fn cache(&self, $param: u32) -> Option<&$crate::safe::info::AnswerCache> {
                let $this = self;
                $cache
            })?
        }
    };
}

/// Only rustdoc pays for the generated list of names.
#[cfg(not(doc))]
macro_rules! with_aliases {
    ($query:ident $getter:item) => {
        $getter
    };
}

#[cfg(doc)]
pub(crate) use crate::raw::aliases::with_aliases;
#[cfg(not(doc))]
pub(crate) use with_aliases;
pub(crate) use {info_funcs, info_source, info_walk};
