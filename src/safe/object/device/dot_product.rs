//! Which integer dot products a device accelerates.

use crate::InfoValue;
use crate::safe::info::Fixed;

/// Which integer dot products are faster than the same sum written out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "cl_device_integer_dot_product_acceleration_properties")]
pub struct DotProductAcceleration {
    /// Of two signed vectors.
    pub signed: bool,
    /// Of two unsigned vectors.
    pub unsigned: bool,
    /// Of a signed and an unsigned vector.
    pub mixed: bool,
    /// Of two signed vectors, added to a sum that saturates.
    pub saturating_signed: bool,
    /// Of two unsigned vectors, added to a sum that saturates.
    pub saturating_unsigned: bool,
    /// Of a signed and an unsigned vector, added to a sum that saturates.
    pub saturating_mixed: bool,
}

impl Fixed for DotProductAcceleration {
    type Raw = [u32; 6];

    fn from_raw(raw: Self::Raw) -> Self {
        Self {
            signed: raw[0] != 0,
            unsigned: raw[1] != 0,
            mixed: raw[2] != 0,
            saturating_signed: raw[3] != 0,
            saturating_unsigned: raw[4] != 0,
            saturating_mixed: raw[5] != 0,
        }
    }

    #[inline]
    fn into_value(self) -> InfoValue {
        let forms = [
            ("signed", self.signed),
            ("unsigned", self.unsigned),
            ("mixed", self.mixed),
            ("saturating_signed", self.saturating_signed),
            ("saturating_unsigned", self.saturating_unsigned),
            ("saturating_mixed", self.saturating_mixed),
        ];
        let fast = forms.into_iter().filter(|(_, fast)| *fast);
        InfoValue::List(
            fast.map(|(name, _)| InfoValue::Text(name.to_owned()))
                .collect(),
        )
    }
}
