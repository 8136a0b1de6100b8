//! All that a device's safety rests on. Neither the macro nor `lower/` is trusted: any [`ir::Kernel`]
//! and any arguments either are refused here or run without undefined behaviour.
//!
//! A kernel goes `check` -> `passes` -> `print` -> `launch`, under these rules:
//!
//! 1. The typed form holds no text. Names are numbered, and constants are printed from their bits.
//! 2. Every operation is total. Signed arithmetic is done unsigned, shifts are masked, and a divisor
//!    that would trap is replaced by 1. Rust's panics are [checks](ir::Statement::Check) beside them,
//!    on which nothing here relies.
//! 3. Every index is forced into range, unless a pass has proved that it lies there.
//! 4. In one launch, memory has one [access](ir::Access), and what is written overlaps nothing else.
//! 5. Every variable is initialised. There are no calls, every loop is counted, and every jump is forward.
//! 6. In a work-group, nothing that differs between lanes reaches the code outside phases, and no jump
//!    leaves a phase. Barriers stand only outside phases, so all lanes reach each. No group waits for another.
//! 7. Private memory, constants, code and nesting are limited.
//!
//! Beside that path, `algorithms` has fixed OpenCL C for sorting and filtering.

pub mod ir;
pub mod scalar;

pub(crate) mod algorithms;
pub(crate) mod check;
pub(crate) mod launch;
pub(crate) mod passes;
pub(crate) mod print;
