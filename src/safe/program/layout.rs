//! The layout of a typedef or a struct, as a device has shown it.

pub(crate) struct Layout {
    /// The part of a linked program, and the name of the type there.
    pub(crate) part: usize,
    pub(crate) name: String,
    pub(crate) size: usize,
    /// Whether it is a struct or a union.
    pub(crate) is_struct: bool,
    /// In order, with a vector's lanes one by one. The bytes between are padding. It is empty if they
    /// are not known.
    pub(crate) numbers: Vec<Number>,
}

/// One integer or float within a type. Its sign is not known.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    pub(crate) offset: usize,
    pub(crate) size: usize,
    pub(crate) is_float: bool,
}

/// What each number is set to, in a type's first sample and in its second. The bytes differ for every
/// kind and width of number. It takes two because padding may hold anything, such as an older sample.
pub(super) const SAMPLE_VALUES: [i8; 2] = [-3, -5];

/// The bytes of one kind of number in each sample, on a little-endian device.
struct Pattern {
    bytes: [&'static [u8]; 2],
    is_float: bool,
}

macro_rules! pattern {
    ($number:ty, is_float: $is_float:literal) => {
        Pattern {
            bytes: [
                &(SAMPLE_VALUES[0] as $number).to_le_bytes(),
                &(SAMPLE_VALUES[1] as $number).to_le_bytes(),
            ],
            is_float: $is_float,
        }
    };
}

const HALF: Pattern = Pattern {
    bytes: [&[0x00, 0xC2], &[0x00, 0xC5]],
    is_float: true,
};
const BOOL: Pattern = Pattern {
    bytes: [&[1], &[1]],
    is_float: false,
};

/// The longest first.
const PATTERNS: [Pattern; 8] = [
    pattern!(f64, is_float: true),
    pattern!(i64, is_float: false),
    pattern!(f32, is_float: true),
    pattern!(i32, is_float: false),
    HALF,
    pattern!(i16, is_float: false),
    pattern!(i8, is_float: false),
    BOOL,
];

/// Reads the numbers back from the bytes of a type's two samples.
#[inline]
pub(super) fn numbers_in([mut first, mut second]: [&[u8]; 2]) -> Vec<Number> {
    let (mut numbers, mut offset) = (Vec::new(), 0);
    while !first.is_empty() && !second.is_empty() {
        let is_here =
            |own: &&Pattern| first.starts_with(own.bytes[0]) && second.starts_with(own.bytes[1]);
        let number = PATTERNS.iter().find(is_here).map(|own| Number {
            offset,
            size: own.bytes[0].len(),
            is_float: own.is_float,
        });
        let step = number.map_or(1, |number| number.size);
        numbers.extend(number);
        (first, second, offset) = (&first[step..], &second[step..], offset + step);
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::{SAMPLE_VALUES, numbers_in};

    #[test]
    fn padding_is_told_from_numbers_whatever_it_holds() {
        for padding in [[0; 4], [0xA5; 4], (-3_i32).to_le_bytes()] {
            let [first, second] = SAMPLE_VALUES.map(|value| {
                let (single, double) = (
                    f32::from(value).to_le_bytes(),
                    f64::from(value).to_le_bytes(),
                );
                [&single[..], &padding, &double, &value.to_le_bytes()].concat()
            });
            let numbers = numbers_in([&first, &second]).into_iter();
            let numbers = Vec::from_iter(numbers.map(|own| (own.offset, own.size, own.is_float)));
            assert_eq!(numbers, [(0, 4, true), (8, 8, true), (16, 1, false)]);
        }
    }
}
