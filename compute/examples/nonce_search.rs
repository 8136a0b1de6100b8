//! Finds the least nonce that gives a block's BLAKE2b hash so many leading zeros, on a GPU or on all cores.
//!
//! Usage: `nonce_search [ZEROS]`. Each further zero doubles the time.
#![forbid(unsafe_code)]

#[path = "support/blake2b.rs"]
mod blake2b;
mod support;

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;

use dyncl_compute::{Place, Search};

use self::blake2b::work;

fn main() -> support::Result<()> {
    let zeros: u8 = std::env::args()
        .nth(1)
        .map_or(Ok(22), |text| text.parse())?;
    let words = b"a block of thirty-two bytes long".as_chunks().0;
    let (block, zeros) = (
        std::array::from_fn(|index| u64::from_le_bytes(words[index])),
        u32::from(zeros),
    );

    // The bar shows the chance that a nonce would have been found by now.
    let has_bar = io::stderr().is_terminal();
    let search = Search::new(0..u64::MAX, |tried| {
        let chance = 1.0 - (tried as f64 / -f64::from(zeros).exp2()).exp();
        if has_bar {
            eprint!(
                "\r[{:<40}] {tried} tried",
                "#".repeat((chance * 40.0) as usize)
            );
        }
        ControlFlow::Continue(())
    });
    let place = Place::auto();
    let nonce = work::Kernels::new(&place)?
        .nonce(search, block, zeros)?
        .ok_or("no nonce fits")?;
    if has_bar {
        eprintln!();
    }

    println!("nonce {nonce} gives {:016x}", work::hash(nonce, block));
    let first = (nonce.saturating_sub(10_000)..=nonce).find(|&own| work::nonce(own, block, zeros));
    assert_eq!(first, Some(nonce));
    support::report("nonce_search", &place);
    Ok(())
}
