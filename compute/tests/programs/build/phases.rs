//! Random programs with phases, and with the memory that all items write.
//!
//! Each element of `totals` takes one kind of change, and no earlier value is used, so the order of items
//! does not matter.

use fastrand::Rng;

const CASES: usize = 6;

/// `$n` is a number, and `$do` more statements. `$a` and `$b` are two different `Lanes`. `$lane` is a number
/// that depends on the lane, and reads only `$b` and the input.
const OF_A_GROUP: &str = "
    *$a = group.each(|lane| $lane ^ $a[(lane.index + 5) % 32]);
    group.update($a, |lane, own| *own = own.wrapping_mul(3) ^ $lane);
    group.update($a, |lane, own| if lane.x > lane.y { for k in 0..$lane % 3 { *own ^= $b[[k as usize, lane.x]]; } });
    std::mem::swap($a, $b);
    state = state.wrapping_mul(5) ^ $n;
    for step in 0..$n % 3 { state ^= step; $do }
    for _ in 0..3 { $do if $n % 3 == 0 { break; } $do }
    let mut left = $n % 3; while left > 0 { left -= 1; if $n % 4 == 0 { continue; } $do }
    if $n % 2 == 0 { $do } else { $do }
    if $n % 16 == 0 { return; }
    let pairs = group.each(|lane| ($lane, ($lane % 2 == 0).then_some([lane.row, 7]))); group.update($a, |lane, own| *own ^= pairs[[3 - lane.y, 7 - lane.x]].1.map_or(pairs[lane].0, |at| at[lane.x % 2] as u32));
    let bins = group.atomics::<u32, 40>(); group.each(|lane| bins.add($lane as usize % 40, 1)); state ^= bins.load($n as usize % 40) ^ bins.add(3, 2); group.update($a, |lane, own| *own ^= bins.load(lane.index));
    group.each(|lane| { totals.add(0, $lane); totals.max(1, $lane); if $lane % 9 == 0 { list.push($lane); } });
    totals.xor(2, $n); list.push($n);
    group.each(|lane| assert!($lane % 512 != 511));
";

const OF_AN_ITEM: &str = "
    let at = $n as usize % row.len(); row[at] ^= $n;
    let skipped = $n as usize % 3; for (own, word) in row.iter_mut().zip(input.iter().skip(skipped)) { *own = own.rotate_left(1) ^ word; }
    let by = $n as usize % 4; row.rotate_left(by);
    state = state.wrapping_mul(5) ^ $n;
    for step in 0..$n % 3 { state ^= step; $do }
    if $n % 2 == 0 { $do } else { $do }
    totals.add(0, $n); totals.max(1, $n); totals.xor(2, $n); totals.or(3, 1 << ($n % 32)); totals.and(4, !(1 << ($n % 8))); totals.min(5, $n);
    if $n % 3 == 0 { list.push($n); }
    state ^= input[($n % 1024 / 200) as usize];
";

const LANE_NUMBERS: [&str; 7] = [
    "$b[lane]",
    "$b[[(lane.y + 1) % 4, lane.x]]",
    "($b[[lane.x % 4, lane.y]] ^ state)",
    "$b[input[lane] as usize % 32]",
    "input[31 - lane.index]",
    "(lane.row * 16 + lane.column + lane.is_inside as usize) as u32",
    "(input[lane] >> 3)",
];

struct Writer<'r> {
    rng: &'r mut Rng,
    /// Templates are dealt from a deck, so that each is used.
    deck: Vec<&'static str>,
    templates: &'static str,
    numbers: &'static [&'static str],
}

impl Writer<'_> {
    fn statement(&mut self, depth: u32) -> String {
        if self.deck.is_empty() {
            self.deck = self.templates.trim().lines().collect();
            self.rng.shuffle(&mut self.deck);
        }
        let fitting = self
            .deck
            .iter()
            .position(|own| depth > 0 || !own.contains("$do"));
        let mut text = format!(
            "{{ {} }}\n",
            fitting.map_or("state ^= $n;", |index| self.deck.remove(index))
        );
        for mark in ["$lane", "$n", "$do"] {
            while text.contains(mark) {
                let part = match mark {
                    "$lane" => format!("({})", self.rng.choice(LANE_NUMBERS).unwrap()),
                    "$n" => format!("({})", self.rng.choice(self.numbers).unwrap()),
                    _ => self.statement(depth - 1),
                };
                text = text.replacen(mark, &part, 1);
            }
        }
        let [a, b] = if self.rng.bool() {
            ["out", "spare"]
        } else {
            ["spare", "out"]
        };
        text.replace("$a", a).replace("$b", b)
    }

    fn arms(&mut self) -> String {
        let arms = (0..CASES).map(|case| {
            format!(
                "{case} => {{\n{}}}\n",
                String::from_iter((0..4).map(|_| self.statement(2)))
            )
        });
        arms.collect::<String>() + "_ => {}"
    }
}

pub fn module(rng: &mut Rng) -> String {
    let mut arms = |templates, numbers| {
        Writer {
            rng,
            deck: Vec::new(),
            templates,
            numbers,
        }
        .arms()
    };
    let of_group = arms(
        OF_A_GROUP,
        &[
            "state",
            "$a[state as usize % 32]",
            "input[[1, 2]] >> 4",
            "$b[9] ^ group.origin()[1] as u32",
        ],
    );
    let of_item = arms(
        OF_AN_ITEM,
        &[
            "state",
            "row[0]",
            "input[state as usize % 5] >> 4",
            "state ^ index as u32",
        ],
    );
    format!(
        "#[dyncl_compute::device]
        #[allow(warnings, missing_docs, unused, clippy::all)]
        pub mod phases {{
            use dyncl_compute::{{Append, Atomics, Group, Lanes, Scatter}};

            pub const CASES: u32 = {CASES};

            #[kernel]
            pub fn of_group(case: u32, group: Group<4, 8>, #[each] input: &Lanes<u32, 4, 8>, out: &mut Lanes<u32, 4, 8>, totals: &Atomics<u32>, list: &Append<u32>, slots: &Scatter<u32>) {{
                let (mut state, spare) = (input[0], &mut group.each(|lane| !input[lane]));
                match case {{ {of_group} }}
                group.each(|lane| if lane.is_inside {{ slots.set(lane.column * group.shape()[0] + lane.row, spare[lane] ^ state); }});
            }}

            #[kernel]
            pub fn of_item(case: u32, #[at] index: u64, #[each] input: &[u32], row: &mut [u32], totals: &Atomics<u32>, list: &Append<u32>, slots: &Scatter<u32>) {{
                let mut state = input[0];
                match case {{ {of_item} }}
                slots.set(slots.len() - 1 - index as usize, state);
            }}
        }}\n"
    )
}
