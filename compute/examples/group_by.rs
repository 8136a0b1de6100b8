//! Filters, sorts and groups a table: the large sales of each shop. On a GPU or on all cores.
#![forbid(unsafe_code)]

mod support;

use dyncl_compute::{Order, Place, Result};

#[dyncl_compute::device]
mod ops {
    #[filter]
    pub fn large(#[each] _shop: u16, #[each] cents: u64, least: u64) -> bool {
        cents >= least
    }

    #[reduce(identity = 0, by_key)]
    pub fn totals(a: u64, b: u64) -> u64 {
        a + b
    }
}

fn main() -> Result<()> {
    let sales = (1..=3000_u64).map(|i| ((i * i % 13) as u16, i * 7919 % 10_000));
    let (all_shops, all_cents): (Vec<_>, Vec<_>) = sales.clone().unzip();
    let place = Place::auto();
    let ops = ops::Kernels::new(&place)?;

    let (mut shops, mut cents) = (all_shops.clone(), all_cents.clone());
    let len = ops.large(&all_shops, &all_cents, 9000, &mut shops, &mut cents)?;
    ops.sort_by_key(&mut shops[..len], &mut cents[..len], Order::Ascending)?;
    let (mut groups, mut totals) = ([0; 13], [0; 13]);
    let len = ops.totals(&shops[..len], &cents[..len], &mut groups, &mut totals)?;

    for (shop, total) in groups.into_iter().zip(totals).take(len) {
        println!("shop {shop}: {total}");
        let large = sales
            .clone()
            .filter(|sale| sale.0 == shop && sale.1 >= 9000);
        assert_eq!(total, large.map(|sale| sale.1).sum::<u64>());
    }
    support::report("group_by", &place);
    Ok(())
}
