//! The kernel of `nonce_search`, which the benchmark runs too.

#[dyncl_compute::device]
pub mod work {
    pub const IV: [u64; 8] = [
        0x6A09_E667_F3BC_C908,
        0xBB67_AE85_84CA_A73B,
        0x3C6E_F372_FE94_F82B,
        0xA54F_F53A_5F1D_36F1,
        0x510E_527F_ADE6_82D1,
        0x9B05_688C_2B3E_6C1F,
        0x1F83_D9AB_FB41_BD6B,
        0x5BE0_CD19_137E_2179,
    ];

    /// The order in which each round takes the message's words, from RFC 7693.
    pub const SIGMA: [[usize; 16]; 10] = [
        [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
        [14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3],
        [11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4],
        [7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8],
        [9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13],
        [2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9],
        [12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11],
        [13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10],
        [6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5],
        [10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0],
    ];

    #[inline(always)]
    fn mix(v: &mut [u64; 16], [a, b, c, d]: [usize; 4], words: [u64; 2]) {
        #[unroll]
        for (word, first, second) in [(words[0], 32, 24), (words[1], 16, 63)] {
            v[a] = v[a].wrapping_add(v[b]).wrapping_add(word);
            v[d] = (v[d] ^ v[a]).rotate_right(first);
            v[c] = v[c].wrapping_add(v[d]);
            v[b] = (v[b] ^ v[c]).rotate_right(second);
        }
    }

    /// The hash of 8 bytes, of the nonce and then the block.
    pub fn hash(nonce: u64, [a, b, c, d]: [u64; 4]) -> u64 {
        let message = [nonce, a, b, c, d, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        let start = IV[0] ^ 0x0101_0008;
        let mut v = [
            start,
            IV[1],
            IV[2],
            IV[3],
            IV[4],
            IV[5],
            IV[6],
            IV[7],
            IV[0],
            IV[1],
            IV[2],
            IV[3],
            IV[4] ^ 40,
            IV[5],
            !IV[6],
            IV[7],
        ];
        // Unrolled, each index is a constant, and the state stays in registers.
        #[unroll]
        for round in 0..12 {
            #[unroll]
            for i in 0..8 {
                // Four columns, and then four diagonals.
                let at = [0, 1, 2, 3].map(|row| row * 4 + (i + i / 4 * row) % 4);
                mix(
                    &mut v,
                    at,
                    [0, 1].map(|half| message[SIGMA[round % 10][2 * i + half]]),
                );
            }
        }
        start ^ v[0] ^ v[8]
    }

    #[find]
    pub fn nonce(#[at] nonce: u64, block: [u64; 4], zeros: u32) -> bool {
        hash(nonce, block).leading_zeros() >= zeros
    }
}
