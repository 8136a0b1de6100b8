//! Info queries: the table that describes them, and how their answers are fetched and decoded.

mod decode;
mod extensions;
mod fetch;
mod pointed_to;
mod query;
mod table;
mod types;
mod value;

pub use decode::NameVersion;
pub(crate) use decode::{Decode, Fixed, Names, Verbatim, Width, Words};
pub(crate) use extensions::extensions;
pub(crate) use fetch::{AnswerCache, Queryable, bytes, get};
pub(crate) use pointed_to::PointedTo;
pub(crate) use query::Query;
pub(crate) use table::{
    Listed, debug, decode_for_listing, info_funcs, info_source, info_walk, walk, with_aliases,
};
pub(crate) use types::{
    constant_value, debug_constant, debug_flags, flags, flags_value, open_enum,
};
pub use value::{Info, InfoValue};
