//! The generator is an ordinary `#[device]` module, so that kernels of any crate can call it.

/// Random numbers that depend only on a seed and a stream, and so are the same on every device.
///
/// The generator is Philox 4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as
/// 1, 2, 3" (2011). It is not for cryptography.
///
/// ```
/// #[dyncl_compute::device]
/// mod ops {
///     use dyncl_compute::random::Random;
///
///     fn dart(#[at] stream: u64, seed: u64) -> u32 {
///         let mut random = Random::new(seed, stream);
///         u32::from(random.uniform().hypot(random.uniform()) < 1.0)
///     }
///
///     #[reduce(identity = 0, map = dart)]
///     pub fn hits(a: u32, b: u32) -> u32 {
///         a + b
///     }
/// }
///
/// let hits = ops::Kernels::new(&dyncl_compute::Place::auto())?.hits(0..40_000, 7)?;
/// assert!(hits.abs_diff(31_416) < 300);
/// # Ok::<(), dyncl_compute::Error>(())
/// ```
#[crate::device]
pub mod random {
    /// The four random words of a counter, for a key.
    ///
    /// ```
    /// use dyncl_compute::random::philox;
    ///
    /// assert_eq!(philox([0; 4], [0; 2]), [0x6627_E8D5, 0xE169_C58D, 0xBC57_AC4C, 0x9B00_DBD8]);
    /// ```
    pub fn philox(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
        let ([mut a, mut b, mut c, mut d], [mut low, mut high]) = (counter, key);
        #[unroll]
        for _ in 0..10 {
            let (first, second) = (u64::from(a) * 0xD251_1F53, u64::from(c) * 0xCD9E_8D57);
            (a, b) = ((second >> 32) as u32 ^ b ^ low, second as u32);
            (c, d) = ((first >> 32) as u32 ^ d ^ high, first as u32);
            (low, high) = (
                low.wrapping_add(0x9E37_79B9),
                high.wrapping_add(0xBB67_AE85),
            );
        }
        [a, b, c, d]
    }

    /// One stream of random numbers. It has 2⁶⁴ words.
    #[derive(Clone, Debug)]
    pub struct Random {
        seed: u64,
        stream: u64,
        drawn: u64,
        /// Those of the last counter that have not been drawn come first.
        words: (u32, u32, u32, u32),
    }

    impl Random {
        /// Give each item a `stream` of its own, such as its index, and each launch another `seed`.
        pub fn new(seed: u64, stream: u64) -> Self {
            Self {
                seed,
                stream,
                drawn: 0,
                words: (0, 0, 0, 0),
            }
        }

        /// Returns the next random `u32`. These are the words that `philox` returns for the
        /// counters 0, 1, 2 and so on, with the stream as the counter's upper half and the seed as
        /// the key.
        pub fn u32(&mut self) -> u32 {
            if self.drawn & 3 == 0 {
                let halves = |whole: u64| [whole as u32, (whole >> 32) as u32];
                let ([a, b], [c, d]) = (halves(self.drawn >> 2), halves(self.stream));
                let [a, b, c, d] = philox([a, b, c, d], halves(self.seed));
                self.words = (a, b, c, d);
            }
            let (word, b, c, d) = self.words;
            (self.words, self.drawn) = ((b, c, d, 0), self.drawn.wrapping_add(1));
            word
        }

        /// Returns a random `u64`, made from the next two `u32`s. The first is its low half.
        pub fn u64(&mut self) -> u64 {
            u64::from(self.u32()) | u64::from(self.u32()) << 32
        }

        /// Returns an integer in `0..end`, or 0 if `end` is 0. Each integer's probability is within
        /// 2⁻⁶⁴ of uniform.
        pub fn below(&mut self, end: u32) -> u32 {
            (u128::from(self.u64()).wrapping_mul(end.into()) >> 64) as u32
        }

        /// Returns a uniform float from 0 up to but not including 1. It is a multiple of 2⁻²⁴.
        pub fn uniform(&mut self) -> f32 {
            (self.u32() >> 8) as f32 * (f32::EPSILON * 0.5)
        }

        /// Returns a normally distributed float, with mean 0 and standard deviation 1. Its last
        /// bits may differ between devices.
        pub fn normal(&mut self) -> f32 {
            let radius = (-2.0 * (1.0 - self.uniform()).ln()).sqrt();
            radius * (std::f32::consts::TAU * self.uniform()).cos()
        }
    }
}
