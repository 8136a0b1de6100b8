//! Answers of the type `const char*[]`.
//!
//! The pointers are followed once, straight after the driver's call. What is cached and decoded is
//! a copy of the text, so no decoder ever takes bytes for an address.

use std::ptr;

use super::decode::MAX_ANSWER;
use super::{Decode, InfoValue, Width};
use crate::safe::error::{Result, error};

/// The strings that an answer pointed to.
pub(crate) struct PointedTo(Vec<String>);

impl Decode for PointedTo {
    const WIDTH: Width = Width::Pointers;

    #[inline]
    fn decode(bytes: &[u8]) -> Option<Self> {
        let strings = bytes.split(|&byte| byte == 0).filter_map(String::decode);
        Some(Self(strings.filter(|text| !text.is_empty()).collect()))
    }

    #[inline]
    fn into_value(self) -> InfoValue {
        InfoValue::List(self.0.into_iter().map(InfoValue::Text).collect())
    }
}

impl From<PointedTo> for Vec<String> {
    fn from(list: PointedTo) -> Self {
        list.0
    }
}

/// Copies each string with its terminator.
///
/// # Safety
///
/// If `answer` is a whole number of pointers, each is NULL or points to a C string.
pub(super) unsafe fn follow(answer: &[u8]) -> Result<Vec<u8>> {
    let pointers = answer.chunks_exact(size_of::<usize>());
    if !pointers.remainder().is_empty() {
        let size = answer.len();
        return Err(error!(BadAnswer, "{size} bytes are no list of pointers"));
    }
    let mut text = Vec::new();
    for address in pointers.map(bytemuck::pod_read_unaligned::<usize>) {
        let mut next = ptr::with_exposed_provenance::<u8>(address);
        while !next.is_null() {
            if text.len() == MAX_ANSWER {
                return Err(error!(
                    BadAnswer,
                    "the text is over the limit of {MAX_ANSWER} bytes"
                ));
            }
            // SAFETY: `next` lies within a C string, as the loop ends at its terminator.
            let byte = unsafe { next.read() };
            text.push(byte);
            next = if byte == 0 {
                ptr::null()
            } else {
                next.wrapping_add(1)
            };
        }
    }
    Ok(text)
}
