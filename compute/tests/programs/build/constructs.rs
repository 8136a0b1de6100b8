//! The constructs of the language beyond numbers, arrays and plain loops.

/// Each line is the inside of a block that has a number as its value. `$u32` and the like become a random
/// operand, `$t` one of the random type `$T`, `$if` a condition, and `$do` statements with effects.
pub const CONSTRUCTS: &str = r#"
    let (a, (b, c)) = ($u8, ($i16, $if)); let all = (b, a); if c { all.0 } else { all.1.into() }
    let (mut a, mut b) = ($t, $t); (a, b) = (b, a ^ b); [a, _] = [b, a]; a ^ b / 2
    let (first, .., last) = ($u16, $u8, $i64, $u16); let later; if $if { later = first } else { $do later = last } later
    let mut p = Point::new($i32, $i32); p.shift($i32); $do p.length()
    let p = Point { y: $i32, ..Point::ORIGIN }; let mut q = -(p + Point::default()) * 3; q -= p; q[$usize % 2]
    let mut p = Point::from(($i32, $i32)); p[$usize % 2] ^= 9; (p < Point::new($i32, 0)) as i32 + (p == p.clone()) as i32 ^ p.x
    let mut ps = [Point::new($i32, 1); 5]; ps[$usize % 5].shift($i32); ps[$usize % 5].length()
    Shape::pick($u8, $i32).size()
    let mut shapes = [Shape::Empty, Shape::pick($u8, $i32)]; if let Shape::Dot(p) = &mut shapes[$usize % 2] { p.x ^= 1; } shapes[1].size()
    let (a, b) = (Shape::pick($u8, 2), Shape::pick($u8, $i32 & 3)); (a == b) as u8 + 2 * (a < b) as u8
    match Shape::pick($u8, $i32) { Shape::Dot(Point { x: n @ ..0, .. }) | Shape::Square { side: n } if { $do $if } => n, Shape::Empty => 1, _ => 2 }
    let level = if $if { Level::Low } else { Level::High }; level as i32 + matches!(level, Level::High if $if) as i32
    half_of_sum($u32, $u32).unwrap_or(7)
    let Some(word) = table.get($usize % 90) else { return $u64 }; *word
    let mut best = None; for i in 0..$u8 % 4 { if best.is_none_or(|old| old ^ 1 < i) { best = Some(i); } } best.map_or(9, |n| n + 1)
    let mut slot = $if.then_some($u16); let old = slot.take().or(Some($u16)).filter(|n| n % 3 > 0); old.and_then(|n| n.checked_mul(3)).unwrap_or_default()
    (x[0] as u8).checked_add($u8 / 8).expect("a byte")
    let (mut n, mut count) = (Some($u8 % 9), 0); while let Some(own) = n { n = own.checked_sub(2); count += 1; } count
    if let Some(a) = table.get($usize % 80) && let [b, ..] = cells && b > 0 { *a ^ b as u32 } else { 1 }
    match (&table[..$usize % 4], $if) { ([], _) => 0, ([only], true) => *only, ([a, rest @ ..], false) => a ^ rest.len() as u32, ([.., z], _) => !z }
    match $u8 as char { 'a'..='z' | '0' => 1, c if c.is_ascii_digit() => 2, c => c.to_ascii_uppercase() as u32 }
    let wide = u128::from($u64) * u128::from($u64) + 5; (wide >> ($u32 % 128)) % 1_000_000_007
    let wide = (i128::from($i64) << 40) / (i128::from($i32) | 1); wide.abs() >> 17
    largest(&[$t, $t, $t]) ^ twice::<$T>($t & 7)
    let mut ring = Ring::<$T, 3>::new($t); ring.push($t); ring.push($t); ring.oldest()
    total::<4>(cells) ^ total([$i32, $i32]) ^ twice(Point::new($i32, 1)).x
    score(&Point::new($i32, $i32)) ^ score(&Shape::pick($u8, 5))
    let mut all = 0; for cell in cells { all ^= cell; $do } all
    let mut all = 0; for word in &table[$usize % 60..][..3] { all ^= word; } all
    for (i, cell) in cells.iter_mut().enumerate().skip($usize % 5) { *cell ^= i as i32; } 0
    for (cell, word) in cells.iter_mut().zip(table.iter().rev()) { *cell ^= *word as i32; } 0
    let mut all = 0_u32; for i in ($u8..=$u8).rev().step_by($usize % 40 + 9) { all = all.rotate_left(3) ^ u32::from(i); } all
    table.iter().copied().skip($usize % 70).take($usize % 5).fold(1, |all, word| all ^ word >> 1)
    table[..$usize % 9].chunks_exact(3).map(|part| u64::from(part[0] ^ part[2])).sum::<u64>()
    table[..6].iter().filter(|&&word| word & 1 << ($u32 % 32) > 0).enumerate().step_by(2).map(|(i, word)| i as u32 ^ word).last().unwrap_or(0)
    cells.iter().any(|&cell| cell < $i32) as u8 + 2 * table[..3].iter().all(|word| *word > $u32) as u8
    table[..8].iter().position(|word| word % 7 == $u32 % 7).unwrap_or(99)
    table[..5].windows(2).map(|pair| pair[0] ^ pair[1] ^ $u32).max().unwrap() ^ (0..4).min_by_key(|&i| cells[i] ^ $i32).unwrap() as u32
    (0..$u8 % 3).chain(7..9).flat_map(|i| 0..i).take_while(|&i| i < 7).count()
    let mut rest = table[..$usize % 5].iter(); let first = rest.next().copied(); rest.fold(first.unwrap_or(3), |a, b| a ^ b)
    Countdown($u8 % 6).filter_map(|n| n.checked_sub(2)).map(u32::from).sum::<u32>()
    let by = $t; let flip = |n: $T| n ^ by; apply(flip, $t) ^ flip(1)
    let mut count = 0; let mut next = || { count += 1; count }; let first = next(); $do first * 10 + next()
    let mut own = $u16; let frozen = move || own; own ^= 5; frozen() ^ own / 2
    let mut n = 0; 'rows: for i in 0..3 { for j in 0..3 { if i + j == $u8 % 5 { continue 'rows; } if $if && j == 2 { break 'rows; } n += j + 1; } } n
    let found = 'search: { if $if { break 'search 1; } $do 2 }; let mut n = $u8 % 5; found + loop { n += 1; if n % 3 == 0 { break n; } }
    const LOCAL: [u16; 3] = [5, 7, 1 << 9]; fn inner(n: usize) -> u16 { LOCAL[n % 3] } inner($usize)
    assert_eq!(x[0] % 8 / 7, 0, "one in {}", 8); debug_assert!(x[1] != 3); assert_ne!([x[2], 1], [2, 1]); 1
    let mut all = $u32; #[unroll] for i in 0..5 { all = all.rotate_left(i) ^ i; } #[unroll(2)] for i in 0..$u32 % 6 { all ^= i << i; } all
    let mut bytes = $u32.to_be_bytes(); bytes.swap($usize % 4, 0); u32::from_le_bytes(bytes)
    let mut part = [0; 6]; part[1..4].copy_from_slice(&table[$usize % 9..][..3]); part.rotate_left($usize % 6); part[2]
    let made: [u32; 7] = std::array::from_fn(|i| table[i] ^ $u32); made.map(|word| word >> 3)[$usize % 7]
    let mut sorted = [$t, $t, $t, $t, $t]; sorted.sort_unstable(); sorted[1] ^ sorted.partition_point(|n| *n < $t) as $T
    (cells == [$i32; 4]) as u8 + 2 * (cells[..2] < cells[2..]) as u8 + 4 * cells.contains(&$i32) as u8
    let (low, high) = cells.split_at_mut(2); std::mem::swap(&mut low[$usize % 2], &mut high[1]); low.reverse(); high[..1].fill($i32); 0
    let (mut a, mut b) = ($t, $t); let chosen = if $if { &mut a } else { &mut b }; *chosen ^= 6; a ^ b / 2
    let mut rest = &table[..$usize % 7]; while let [first, later @ ..] = rest && first & 3 > 0 { rest = later; } rest.len()
    u16::from_be_bytes($u32.to_le_bytes()[1..3].try_into().unwrap()).overflowing_mul($u16).1
    let v = Float3::new([$i16 as f32, 0.5, 2.0]); let mut w = -(v * v + Float3::splat(1.5)) * 2.0; w -= v; w[$usize % 3].to_radians().to_bits()
    let v = UInt2::new([$u32, $u32]); (v / 3 + v / UInt2::splat(5))[$usize % 2]
    Hasher::new($u64).write($u8).write($u32).finish() ^ compute_programs::published::mix($u64)
    let add = |a: u8| -> Result<u8, Level> { Ok(a.checked_add($u8).ok_or(Level::Low)? / 2) }; add($u8).map_err(|own| own as i32).map_or(-1, i32::from)
    (0..3).try_fold($u8, |all, i| all.checked_add(i * 40)).xor($if.then_some(2)).unwrap_or(0) ^ *None.get_or_insert($u8)
    std::iter::successors(Some($u8), |n| n.checked_mul(2)).take(5).chain(std::iter::once(3)).zip(cells.iter().cycle()).fold(0, |all, (a, b)| all ^ i32::from(a) & b)
    cells.iter().scan($i32, |all, cell| { *all ^= cell; (*all & 3 > 0).then_some(*all) }).chain(std::iter::repeat_n(5, 2)).fold(0, std::ops::BitXor::bitxor)
    let mut n = $u8; let mut odd = std::iter::from_fn(|| { n /= 2; (n > 0).then_some(n) }).filter(|n| n % 2 == 1); odd.next().unwrap_or(0) ^ odd.count() as u8
    (0..9).filter(|i| i & $u8 > 0).zip((0..9).filter(|i| i & $u8 == 0)).map(|(a, b)| a * b).fold(0, u8::max) + (0..$u8 % 3).eq(0..2) as u8
    let text = [b' ', $u8, b',', $u8 % 64, b'7', b'\n']; text.trim_ascii().split(|c| c.is_ascii_punctuation()).filter_map(|part| (*part.last()? as char).to_digit(16)).sum::<u32>()
    cells.copy_within($usize % 2..3, $usize % 2); [1, 3, 3, 3, 8].binary_search(&($u8 % 9)).unwrap_or_else(|at| at + 10) + cells.is_sorted() as usize
    [$i32, $i32].map(|n| Point::new(n, 1)).iter().sum::<Point>().x ^ $if.then(|| Point::new($i32, 0)).map_or(Shape::Empty, Shape::Dot).size()
    let mut n = $u8; let made: [u8; 6] = std::array::from_fn(move |_| { n = n.wrapping_add(1); n }); made[$usize % 6] ^ n
    let all = [[$u16, 2], [3, 4]]; let rows: &[[u16; 2]] = if $if { &all } else { &[] }; let mut sum = 0; for row in rows { sum ^= row[0]; } sum
    let all = [Point::new($i32, 1), Point::new($i32, 32)]; let mut best: &Point = &all[0]; for p in &all { if p.x > best.x { best = &p; } } best.y
    let mut now: &[u32] = &table[1..]; let before: &[u32] = &now; now = &table[2..]; before[0] ^ now[0] / 2
    let (mut a, mut b) = (Some($u8), None); if let Some(n) = if $if { &mut a } else { &mut b } { *n ^= 1; } a.or(b).unwrap_or(0)
    let own = &mut $u8.checked_sub(9).ok_or(1_u8); let before = own.unwrap_or(0); *own = own.map(|n| n + 1); before ^ own.unwrap_or(3)
    let (pair, mut n) = ([$u8 & 1, $u8 & 1], 0); #[unroll] for i in 0..2 { if matches!(pair.get(i + 1), Some(&0)) { n += 1; } } n
    let mut row = &table[$usize % 9..]; let at = |i: usize| row[i]; row = table; at(0) ^ row[1]
    let mut own = Countdown($u8 % 4); let count = || own.count(); own = Countdown(5); count() + own.0 as usize
    let mut pair = [$u8, 1]; let most = pair.max([0, 0]); pair[0] ^= 7; most[0] ^ pair[0] / 2
    if x == [77, 78, 79] { println!("{state} and {:?}", ($t, [1.5_f32])); } 0
"#;

pub const HELPERS: &str = "
    use std::ops::{Add, Index, IndexMut, Mul, Neg, SubAssign};

    use compute_programs::published::Hasher;
    use dyncl_compute::dyncl::vector::{Float3, UInt2};

    #[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
    struct Point { x: i32, y: i32 }

    impl Point {
        const ORIGIN: Self = Self::new(0, 0);
        const fn new(x: i32, y: i32) -> Self { Self { x: x >> 4, y: y >> 4 } }
        fn shift(&mut self, by: i32) { self.x ^= by >> 4; }
        fn length(self) -> i32 { self.x.abs() + self.y.abs() }
    }

    impl<'a> std::iter::Sum<&'a Point> for Point { fn sum<I: Iterator<Item = &'a Self>>(all: I) -> Self { all.copied().fold(Self::ORIGIN, Add::add) } }
    impl From<(i32, i32)> for Point { fn from((x, y): (i32, i32)) -> Self { Self::new(y, x) } }
    impl Add for Point { type Output = Self; fn add(self, b: Self) -> Self { Point { x: self.x + b.x, y: self.y + b.y } } }
    impl Mul<i32> for Point { type Output = Self; fn mul(self, b: i32) -> Self { Point { x: self.x * b, y: self.y * b } } }
    impl Neg for Point { type Output = Self; fn neg(self) -> Self::Output { self * -1 } }
    impl SubAssign for Point { fn sub_assign(&mut self, b: Self) { *self = *self + -b; } }
    impl Index<usize> for Point { type Output = i32; fn index(&self, i: usize) -> &i32 { if i == 0 { &self.x } else { &self.y } } }
    impl IndexMut<usize> for Point { fn index_mut(&mut self, i: usize) -> &mut i32 { match i { 0 => &mut self.x, _ => &mut self.y } } }

    #[derive(Clone, Copy, PartialEq, PartialOrd)]
    enum Shape { Empty, Dot(Point), Square { side: i32 } }

    impl Shape {
        fn pick(kind: u8, n: i32) -> Self {
            match kind % 3 { 0 => Self::Dot(Point::new(n, 99)), 1 => Shape::Square { side: n }, _ => Self::Empty }
        }

        fn size(&self) -> i32 {
            match self { Self::Empty => 0, Self::Dot(p) => p.length(), &Self::Square { side } => side }
        }
    }

    #[derive(Clone, Copy)]
    enum Level { Low = -3, High = 40 }

    trait Scored {
        fn points(&self) -> i32;
        fn bonus(&self) -> i32 { self.points() ^ 1 }
    }

    impl Scored for Point { fn points(&self) -> i32 { self.y } }
    impl Scored for Shape { fn points(&self) -> i32 { self.size() } fn bonus(&self) -> i32 { 4 } }

    struct Ring<T, const N: usize> { slots: [T; N], next: usize }

    impl<T: Copy, const N: usize> Ring<T, N> {
        fn new(value: T) -> Self { Ring { slots: [value; N], next: 0 } }
        fn push(&mut self, value: T) { self.slots[self.next] = value; self.next = (self.next + 1) % N; }
        fn oldest(&self) -> T { self.slots[(self.next + 1) % N] }
    }

    struct Countdown(u8);

    impl Iterator for Countdown {
        type Item = u8;
        fn next(&mut self) -> Option<u8> { self.0 = self.0.checked_sub(1)?; Some(self.0) }
    }

    fn fold(x: u64) -> u32 { (x >> 32) as u32 ^ x as u32 }
    fn score(of: &impl Scored) -> i32 { of.points() ^ of.bonus() << 1 }
    fn half_of_sum(a: u32, b: u32) -> Option<u32> { Some(a.checked_add(b)? / 2) }
    fn twice<T: Add<Output = T> + Copy>(x: T) -> T { x + x }
    fn total<const N: usize>(all: [i32; N]) -> i32 { all.into_iter().fold(N as i32, i32::wrapping_add) }
    fn apply<T>(f: impl Fn(T) -> T, x: T) -> T { f(f(f(x))) }

    fn largest<T: PartialOrd + Copy>(all: &[T]) -> T {
        let mut best = all[0];
        for &x in all { if x > best { best = x; } }
        best
    }
";
