//! A device's numbers and vectors.

use crate::safe::info::info_funcs;
use crate::{Device, DotProductAcceleration, DotProductInputs, FpAtomics, FpConfig};

info_funcs! {
    impl Device as QUERIES;

    /// How `half` behaves.
    pub fn half_fp_config -> FpConfig = CL_DEVICE_HALF_FP_CONFIG, with "cl_khr_fp16";
    /// How `float` behaves.
    pub fn single_fp_config -> FpConfig = CL_DEVICE_SINGLE_FP_CONFIG;
    /// How `double` behaves; empty if the device lacks it.
    pub fn double_fp_config -> FpConfig = CL_DEVICE_DOUBLE_FP_CONFIG, since 1.2, with "cl_khr_fp64";
    /// The atomic operations on `half`.
    pub fn half_fp_atomic_capabilities_ext -> FpAtomics = CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT, with "cl_ext_float_atomics";
    /// The atomic operations on `float`.
    pub fn single_fp_atomic_capabilities_ext -> FpAtomics = CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT, with "cl_ext_float_atomics";
    /// The atomic operations on `double`.
    pub fn double_fp_atomic_capabilities_ext -> FpAtomics = CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT, with "cl_ext_float_atomics";
    /// The best length for vectors of `char`.
    pub fn preferred_vector_width_char -> u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR;
    /// The best length for vectors of `short`.
    pub fn preferred_vector_width_short -> u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT;
    /// The best length for vectors of `int`.
    pub fn preferred_vector_width_int -> u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT;
    /// The best length for vectors of `long`.
    pub fn preferred_vector_width_long -> u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG;
    /// The best length for vectors of `half`; 0 if the device lacks the type.
    pub fn preferred_vector_width_half -> u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, since 1.1;
    /// The best length for vectors of `float`.
    pub fn preferred_vector_width_float -> u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT;
    /// The best length for vectors of `double`; 0 if the device lacks the type.
    pub fn preferred_vector_width_double -> u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE;
    /// How many `char`s fit in one of the hardware's vectors.
    pub fn native_vector_width_char -> u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, since 1.1;
    /// How many `short`s fit in one of the hardware's vectors.
    pub fn native_vector_width_short -> u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, since 1.1;
    /// How many `int`s fit in one of the hardware's vectors.
    pub fn native_vector_width_int -> u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, since 1.1;
    /// How many `long`s fit in one of the hardware's vectors.
    pub fn native_vector_width_long -> u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, since 1.1;
    /// How many `half`s fit in one of the hardware's vectors; 0 if the device lacks the type.
    pub fn native_vector_width_half -> u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, since 1.1;
    /// How many `float`s fit in one of the hardware's vectors.
    pub fn native_vector_width_float -> u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, since 1.1;
    /// How many `double`s fit in one of the hardware's vectors; 0 if the device lacks the type.
    pub fn native_vector_width_double -> u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, since 1.1;
    /// The inputs that integer dot products take.
    pub fn integer_dot_product_capabilities -> DotProductInputs = CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES, since 3.1, with "cl_khr_integer_dot_product";
    /// Which dot products of 8-bit vectors are faster than plain code.
    pub fn integer_dot_product_acceleration_properties_8bit -> DotProductAcceleration = CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT, since 3.1, with "cl_khr_integer_dot_product";
    /// Which dot products of four bytes packed in an integer are faster than plain code.
    pub fn integer_dot_product_acceleration_properties_4x8bit_packed -> DotProductAcceleration = CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED, since 3.1, with "cl_khr_integer_dot_product";
}
