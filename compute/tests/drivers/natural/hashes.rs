//! Hashes, ciphers, checksums and number theory.

use std::array;

use dyncl_compute::Result;
use fastrand::Rng;

use super::{Found, Trial, exact};

pub const TRIALS: &[Trial<ops::Kernels>] = &[
    ("crc32", crc32),
    ("murmur3", murmur3),
    ("siphash", siphash),
    ("chacha20", chacha20),
    ("sha1", sha1),
    ("rc4", rc4),
    ("miller_rabin", miller_rabin),
    ("modular_inverse", modular_inverse),
];

#[dyncl_compute::device]
pub mod ops {
    const CRC_TABLE: [u32; 256] = {
        let mut table = [0; 256];
        let mut byte = 0;
        while byte < table.len() {
            let mut crc = byte as u32;
            let mut bit = 0;
            while bit < 8 {
                crc = if crc & 1 == 1 {
                    0xedb8_8320 ^ (crc >> 1)
                } else {
                    crc >> 1
                };
                bit += 1;
            }
            table[byte] = crc;
            byte += 1;
        }
        table
    };

    /// The CRC-32 of each packet.
    #[kernel]
    pub fn crc32(#[each] packet: [u8; 24], checksum: &mut u32) {
        *checksum = !packet.iter().fold(u32::MAX, |crc, &byte| {
            CRC_TABLE[usize::from(crc as u8 ^ byte)] ^ (crc >> 8)
        });
    }

    /// The 32-bit MurmurHash3 of the first `len` bytes of each key.
    #[kernel]
    pub fn murmur3(seed: u32, #[each] key: [u8; 20], #[each] len: u8, hash: &mut u32) {
        let scramble = |k: u32| {
            k.wrapping_mul(0xcc9e_2d51)
                .rotate_left(15)
                .wrapping_mul(0x1b87_3593)
        };
        let mut blocks = key[..len as usize].chunks_exact(4);
        let mut h = seed;
        for block in &mut blocks {
            h ^= scramble(u32::from_le_bytes(block.try_into().unwrap()));
            h = h.rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64);
        }
        let tail = blocks
            .remainder()
            .iter()
            .rev()
            .fold(0, |k, &byte| (k << 8) | u32::from(byte));
        h ^= scramble(tail) ^ u32::from(len);
        h = (h ^ (h >> 16)).wrapping_mul(0x85eb_ca6b);
        h = (h ^ (h >> 13)).wrapping_mul(0xc2b2_ae35);
        *hash = h ^ (h >> 16);
    }

    struct Sip {
        v0: u64,
        v1: u64,
        v2: u64,
        v3: u64,
    }

    impl Sip {
        fn with_key((k0, k1): (u64, u64)) -> Self {
            Self {
                v0: k0 ^ 0x736f_6d65_7073_6575,
                v1: k1 ^ 0x646f_7261_6e64_6f6d,
                v2: k0 ^ 0x6c79_6765_6e65_7261,
                v3: k1 ^ 0x7465_6462_7974_6573,
            }
        }

        fn rounds(&mut self, count: usize) {
            let Self { v0, v1, v2, v3 } = self;
            for _ in 0..count {
                *v0 = v0.wrapping_add(*v1);
                *v1 = v1.rotate_left(13) ^ *v0;
                *v0 = v0.rotate_left(32);
                *v2 = v2.wrapping_add(*v3);
                *v3 = v3.rotate_left(16) ^ *v2;
                *v0 = v0.wrapping_add(*v3);
                *v3 = v3.rotate_left(21) ^ *v0;
                *v2 = v2.wrapping_add(*v1);
                *v1 = v1.rotate_left(17) ^ *v2;
                *v2 = v2.rotate_left(32);
            }
        }

        fn write(&mut self, word: u64) {
            self.v3 ^= word;
            self.rounds(2);
            self.v0 ^= word;
        }

        fn finish(mut self) -> u64 {
            self.v2 ^= 0xff;
            self.rounds(4);
            self.v0 ^ self.v1 ^ self.v2 ^ self.v3
        }
    }

    /// The SipHash-2-4 of each message.
    #[kernel]
    pub fn siphash(key: (u64, u64), #[each] message: [u64; 3], hash: &mut u64) {
        let mut sip = Sip::with_key(key);
        for word in message {
            sip.write(word);
        }
        sip.write((message.len() as u64 * 8) << 56);
        *hash = sip.finish();
    }

    fn quarter_round(state: &mut [u32; 16], [a, b, c, d]: [usize; 4]) {
        for (first, second) in [(16, 12), (8, 7)] {
            state[a] = state[a].wrapping_add(state[b]);
            state[d] = (state[d] ^ state[a]).rotate_left(first);
            state[c] = state[c].wrapping_add(state[d]);
            state[b] = (state[b] ^ state[c]).rotate_left(second);
        }
    }

    /// Encrypts each block in place, with its index as the counter.
    #[kernel]
    pub fn chacha20(key: [u32; 8], nonce: [u32; 3], #[at] counter: usize, block: &mut [u8; 64]) {
        let mut initial = [0; 16];
        initial[..4].copy_from_slice(&[0x6170_7865, 0x3320_646e, 0x7962_2d32, 0x6b20_6574]);
        initial[4..12].copy_from_slice(&key);
        initial[12] = counter as u32;
        initial[13..].copy_from_slice(&nonce);

        let mut state = initial;
        for _ in 0..10 {
            for i in 0..4 {
                quarter_round(&mut state, [i, 4 + i, 8 + i, 12 + i]);
            }
            for i in 0..4 {
                quarter_round(
                    &mut state,
                    [i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4],
                );
            }
        }
        for (chunk, (word, start)) in block.chunks_exact_mut(4).zip(state.iter().zip(initial)) {
            for (byte, mask) in chunk.iter_mut().zip(word.wrapping_add(start).to_le_bytes()) {
                *byte ^= mask;
            }
        }
    }

    /// The SHA-1 digest of each 32-byte message.
    #[kernel]
    pub fn sha1(#[each] message: [u8; 32], digest: &mut [u32; 5]) {
        const INITIAL: [u32; 5] = [
            0x6745_2301,
            0xefcd_ab89,
            0x98ba_dcfe,
            0x1032_5476,
            0xc3d2_e1f0,
        ];

        let mut w = [0_u32; 80];
        for (word, bytes) in w.iter_mut().zip(message.chunks(4)) {
            *word = u32::from_be_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
        }
        w[8] = 1 << 31;
        w[15] = 256;
        for t in 16..80 {
            w[t] = (w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16]).rotate_left(1);
        }

        let [mut a, mut b, mut c, mut d, mut e] = INITIAL;
        for (t, &word) in w.iter().enumerate() {
            let (f, k) = match t {
                0..20 => ((b & c) | (!b & d), 0x5a82_7999),
                20..40 => (b ^ c ^ d, 0x6ed9_eba1),
                40..60 => ((b & c) | (b & d) | (c & d), 0x8f1b_bcdc),
                _ => (b ^ c ^ d, 0xca62_c1d6),
            };
            let next = [f, e, k, word]
                .into_iter()
                .fold(a.rotate_left(5), u32::wrapping_add);
            (a, b, c, d, e) = (next, a, b.rotate_left(30), c, d);
        }
        *digest = std::array::from_fn(|i| INITIAL[i].wrapping_add([a, b, c, d, e][i]));
    }

    struct Rc4 {
        state: [u8; 256],
        i: u8,
        j: u8,
    }

    impl Rc4 {
        fn new(key: &[u8]) -> Self {
            let mut state: [u8; 256] = std::array::from_fn(|i| i as u8);
            let mut j = 0_u8;
            for (i, &k) in (0..256).zip(key.iter().cycle()) {
                j = j.wrapping_add(state[i]).wrapping_add(k);
                state.swap(i, j.into());
            }
            Self { state, i: 0, j: 0 }
        }
    }

    impl Iterator for Rc4 {
        type Item = u8;

        fn next(&mut self) -> Option<u8> {
            self.i = self.i.wrapping_add(1);
            self.j = self.j.wrapping_add(self.state[self.i as usize]);
            let (i, j) = (self.i as usize, self.j as usize);
            self.state.swap(i, j);
            Some(self.state[self.state[i].wrapping_add(self.state[j]) as usize])
        }
    }

    /// Encrypts each message with its own key, dropping 64 bytes of keystream.
    #[kernel]
    pub fn rc4(#[each] key: [u8; 5], message: &mut [u8; 16]) {
        for (byte, mask) in message.iter_mut().zip(Rc4::new(&key).skip(64)) {
            *byte ^= mask;
        }
    }

    fn mul_mod(a: u64, b: u64, modulus: u64) -> u64 {
        (u128::from(a) * u128::from(b) % u128::from(modulus)) as u64
    }

    fn pow_mod(mut base: u64, mut exponent: u64, modulus: u64) -> u64 {
        let mut power = 1;
        while exponent > 0 {
            if exponent & 1 == 1 {
                power = mul_mod(power, base, modulus);
            }
            base = mul_mod(base, base, modulus);
            exponent >>= 1;
        }
        power
    }

    /// Tests each number below 2^40 for primality.
    #[kernel]
    pub fn miller_rabin(#[each] n: u64, prime: &mut bool) {
        const BASES: [u64; 5] = [2, 3, 5, 7, 11];

        if n < 2 || BASES.iter().any(|&p| n.is_multiple_of(p)) {
            *prime = BASES.contains(&n);
            return;
        }
        let twos = (n - 1).trailing_zeros();
        *prime = BASES.iter().all(|&base| {
            let first = pow_mod(base, (n - 1) >> twos, n);
            first == 1
                || std::iter::successors(Some(first), |&x| Some(mul_mod(x, x, n)))
                    .take(twos as usize)
                    .any(|x| x == n - 1)
        });
    }

    /// The inverse of each value, if it is coprime to the modulus.
    #[kernel]
    pub fn modular_inverse(modulus: u32, #[each] value: u32, inverse: &mut Option<u32>) {
        let (mut r, mut next_r) = (i64::from(modulus), i64::from(value));
        let (mut t, mut next_t) = (0_i64, 1);
        while next_r != 0 {
            let quotient = r / next_r;
            (r, next_r) = (next_r, r - quotient * next_r);
            (t, next_t) = (next_t, t - quotient * next_t);
        }
        *inverse = (r == 1).then(|| t.rem_euclid(modulus.into()) as u32);
    }
}

fn bytes<const N: usize>(rng: &mut Rng) -> Vec<[u8; N]> {
    Vec::from_iter((0..64).map(|_| array::from_fn(|_| rng.u8(..))))
}

fn crc32(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let mut checksums = vec![0_u32; 64];
    ops.crc32(&bytes::<24>(rng), &mut checksums)?;
    Ok(exact(checksums))
}

fn murmur3(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let keys = bytes::<20>(rng);
    let lens = Vec::from_iter((0..64).map(|_| rng.u8(..=20)));
    let mut hashes = vec![0_u32; 64];
    ops.murmur3(rng.u32(..), &keys, &lens, &mut hashes)?;
    Ok(exact(hashes))
}

fn siphash(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let messages = Vec::from_iter((0..64).map(|_| [(); 3].map(|()| rng.u64(..))));
    let mut hashes = vec![0_u64; 64];
    ops.siphash((rng.u64(..), rng.u64(..)), &messages, &mut hashes)?;
    Ok(exact(hashes))
}

fn chacha20(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let key: [u32; 8] = array::from_fn(|_| rng.u32(..));
    let nonce: [u32; 3] = array::from_fn(|_| rng.u32(..));
    let mut blocks = bytes::<64>(rng);
    ops.chacha20(key, nonce, &mut blocks)?;
    Ok(exact(blocks))
}

fn sha1(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let mut digests = vec![[0_u32; 5]; 64];
    ops.sha1(&bytes::<32>(rng), &mut digests)?;
    Ok(exact(digests))
}

fn rc4(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let mut messages = bytes::<16>(rng);
    ops.rc4(&bytes::<5>(rng), &mut messages)?;
    Ok(exact(messages))
}

fn miller_rabin(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let mut numbers = vec![0_u64, 1, 2, 11, 2047, 3_215_031_751, 4_294_967_311];
    numbers.resize_with(64, || rng.u64(..1 << 40) | 1);
    let mut primes = vec![false; 64];
    ops.miller_rabin(&numbers, &mut primes)?;
    Ok(exact(primes))
}

fn modular_inverse(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let values = Vec::from_iter((0..64).map(|_| rng.u32(..)));
    let mut inverses = vec![None::<u32>; 64];
    ops.modular_inverse(u32::MAX, &values, &mut inverses)?;
    Ok(exact(inverses))
}
