//! The standard methods that are written in the kernels' own language. The host never runs these.
//!
//! Lowering goes by values, not by types. So `T` here stands for any type, `Items` for any iterator, and
//! a function pointer for any closure. A closure that is called more than once is `mut`, to keep its state.

pub(super) use self::code::FUNCTIONS;

#[crate::device(library)]
#[allow(dead_code, unused_mut, clippy::all)]
#[rustfmt::skip]
mod code {
    use std::cmp::Ordering::{self, Equal, Greater, Less};

    type T = u32;
    type Items = std::ops::Range<u32>;

    fn swap(a: &mut T, b: &mut T) {
        (*a, *b) = (*b, *a);
    }

    fn replace(place: &mut T, new: T) -> T {
        let old = *place;
        *place = new;
        old
    }

    fn zip(a: Items, b: Items) -> std::iter::Zip<Items, Items> {
        a.into_iter().zip(b)
    }

    fn once(item: T) -> impl Iterator<Item = T> { Some(item).into_iter() }
    fn repeat(item: T) -> impl Iterator<Item = T> { [item].into_iter().cycle() }
    fn repeat_n(item: T, count: usize) -> impl Iterator<Item = T> { [item].into_iter().cycle().take(count) }
    fn repeat_with(mut make: fn() -> T) -> impl Iterator<Item = T> { std::iter::from_fn(move || Some(make())) }

    fn successors(mut next: Option<T>, mut step: fn(&T) -> Option<T>) -> impl Iterator<Item = T> {
        std::iter::from_fn(move || {
            let item = next?;
            next = step(&item);
            Some(item)
        })
    }

    fn fold_options(items: Items, mut all: T, mut f: fn(T, T) -> Option<T>) -> Option<T> {
        for x in items {
            all = f(all, x)?;
        }
        Some(all)
    }

    fn fold_results(items: Items, mut all: T, mut f: fn(T, T) -> Result<T, T>) -> Result<T, T> {
        for x in items {
            all = f(all, x)?;
        }
        Ok(all)
    }

    fn copied(item: &T) -> T { *item }
    fn cloned(item: &T) -> T { item.clone() }
    fn min(a: T, b: T) -> T { if b < a { b } else { a } }
    fn max(a: T, b: T) -> T { if b < a { a } else { b } }

    fn clamp(a: T, low: T, high: T) -> T {
        assert!(low <= high, "assertion failed: min <= max");
        if a < low { low } else if a > high { high } else { a }
    }

    fn then(holds: bool, make: fn() -> T) -> Option<T> { if holds { Some(make()) } else { None } }
    fn then_some(holds: bool, value: T) -> Option<T> { if holds { Some(value) } else { None } }

    fn is_ascii(c: u8) -> bool { matches!(c, ..128) }
    fn is_ascii_alphabetic(c: u8) -> bool { matches!(c, b'A'..=b'Z' | b'a'..=b'z') }
    fn is_ascii_alphanumeric(c: u8) -> bool { matches!(c, b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z') }
    fn is_ascii_digit(c: u8) -> bool { matches!(c, b'0'..=b'9') }
    fn is_ascii_lowercase(c: u8) -> bool { matches!(c, b'a'..=b'z') }
    fn is_ascii_uppercase(c: u8) -> bool { matches!(c, b'A'..=b'Z') }
    fn is_ascii_whitespace(c: u8) -> bool { matches!(c, b' ' | b'\t' | b'\n' | b'\x0C' | b'\r') }

    fn is_ascii_control(c: u8) -> bool { matches!(c, ..32 | 127) }
    fn is_ascii_graphic(c: u8) -> bool { matches!(c, 33..127) }
    fn is_ascii_hexdigit(c: u8) -> bool { matches!(c, b'0'..=b'9' | b'A'..=b'F' | b'a'..=b'f') }
    fn is_ascii_punctuation(c: u8) -> bool { c.is_ascii_graphic() & !c.is_ascii_alphanumeric() }
    fn eq_ignore_ascii_case(a: u8, b: u8) -> bool { a.to_ascii_lowercase() == b.to_ascii_lowercase() }

    fn to_digit(c: u32, radix: u32) -> Option<u32> {
        assert!(matches!(radix, 2..=36), "to_digit: invalid radix");
        let digit = match c {
            48..58 => c.wrapping_sub(48),
            65..91 | 97..123 => (c | 32).wrapping_sub(87),
            _ => radix,
        };
        (digit < radix).then_some(digit)
    }

    /// Shifts and subtracts, from the first place where the divisor fits.
    fn divide_wide(a: u128, b: u128) -> (u128, u128) {
        if (a | b) >> 64 == 0 {
            let (a, b) = (a as u64, b as u64);
            return (a.checked_div(b).unwrap_or(0) as u128, a.checked_rem(b).unwrap_or(0) as u128);
        }
        let (mut quotient, mut rest) = (0_u128, a);
        for shift in (0..(b.leading_zeros() + 1).saturating_sub(a.leading_zeros())).rev() {
            let part = b.wrapping_shl(shift);
            let fits = part <= rest;
            quotient = quotient << 1 | fits as u128;
            rest = if fits { rest.wrapping_sub(part) } else { rest };
        }
        (quotient, rest)
    }

    fn isqrt_64(a: u64) -> u64 {
        (0..32).rev().fold(0_u64, |root, bit| {
            let tried = root | 1 << bit;
            if tried.wrapping_mul(tried) <= a { tried } else { root }
        })
    }

    fn isqrt_128(a: u128) -> u128 {
        (0..64).rev().fold(0_u128, |root, bit| {
            let tried = root | 1 << bit;
            if tried.wrapping_mul(tried) <= a { tried } else { root }
        })
    }

    fn ilog10_64(a: u64) -> u32 {
        let (mut power, mut digits) = (1_u64, 0_u32);
        for _ in 0..19 {
            power = power.wrapping_mul(10);
            digits = digits.wrapping_add((power <= a) as u32);
        }
        digits
    }

    fn ilog10_128(a: u128) -> u32 {
        let (mut power, mut digits) = (1_u128, 0_u32);
        for _ in 0..38 {
            power = power.wrapping_mul(10);
            digits = digits.wrapping_add((power <= a) as u32);
        }
        digits
    }

    fn sign_of_order(order: Option<Ordering>) -> i32 {
        match order {
            Some(order) => order as i32,
            None => 2,
        }
    }

    fn ordering_is_eq(order: Ordering) -> bool { order as i32 == 0 }
    fn ordering_is_ne(order: Ordering) -> bool { order as i32 != 0 }
    fn ordering_is_lt(order: Ordering) -> bool { (order as i32) < 0 }
    fn ordering_is_le(order: Ordering) -> bool { order as i32 <= 0 }
    fn ordering_is_gt(order: Ordering) -> bool { order as i32 > 0 }
    fn ordering_is_ge(order: Ordering) -> bool { order as i32 >= 0 }
    fn ordering_reverse(order: Ordering) -> Ordering { 0.cmp(&(order as i32)) }
    fn ordering_then(order: Ordering, other: Ordering) -> Ordering { if let Equal = order { other } else { order } }
    fn ordering_then_with(order: Ordering, other: fn() -> Ordering) -> Ordering { if let Equal = order { other() } else { order } }

    fn option_is_some(option: Option<T>) -> bool { matches!(option, Some(_)) }
    fn option_is_none(option: Option<T>) -> bool { !matches!(option, Some(_)) }
    fn option_is_some_and(option: Option<T>, test: fn(T) -> bool) -> bool { option.map_or(false, test) }
    fn option_is_none_or(option: Option<T>, test: fn(T) -> bool) -> bool { option.map_or(true, test) }
    fn option_unwrap(option: Option<T>) -> T { option.expect("called `Option::unwrap()` on a `None` value") }
    fn option_unwrap_or(option: Option<T>, default: T) -> T { option.map_or(default, |x| x) }
    fn option_unwrap_or_default(option: Option<T>, default: T) -> T { option.unwrap_or(default) }
    fn option_unwrap_or_else(option: Option<T>, default: fn() -> T) -> T { option.map_or_else(default, |x| x) }
    fn option_map(option: Option<T>, f: fn(T) -> T) -> Option<T> { option.map_or(None, |x| Some(f(x))) }
    fn option_map_or(option: Option<T>, default: T, f: fn(T) -> T) -> T { if let Some(x) = option { f(x) } else { default } }
    fn option_map_or_else(option: Option<T>, default: fn() -> T, f: fn(T) -> T) -> T { if let Some(x) = option { f(x) } else { default() } }
    fn option_and(option: Option<T>, other: Option<T>) -> Option<T> { option.map_or(None, |_| other) }
    fn option_and_then(option: Option<T>, f: fn(T) -> Option<T>) -> Option<T> { option.map_or(None, f) }
    fn option_filter(option: Option<T>, test: fn(&T) -> bool) -> Option<T> { option.and_then(|x| test(&x).then_some(x)) }
    fn option_or(option: Option<T>, other: Option<T>) -> Option<T> { option.map_or(other, Some) }
    fn option_or_else(option: Option<T>, other: fn() -> Option<T>) -> Option<T> { option.map_or_else(other, Some) }
    fn option_zip(option: Option<T>, other: Option<T>) -> Option<(T, T)> { option.and_then(|a| other.map(|b| (a, b))) }
    fn option_copied(option: Option<&T>) -> Option<T> { option.map(|x| *x) }
    fn option_cloned(option: Option<&T>) -> Option<T> { option.map(|x| x.clone()) }
    fn option_as_ref(option: &Option<T>) -> Option<&T> { if let Some(x) = option { Some(x) } else { None } }
    fn option_as_mut(option: &mut Option<T>) -> Option<&mut T> { if let Some(x) = option { Some(x) } else { None } }
    fn option_take(option: &mut Option<T>) -> Option<T> { std::mem::replace(option, None) }
    fn option_replace(option: &mut Option<T>, value: T) -> Option<T> { std::mem::replace(option, Some(value)) }

    fn option_xor(a: Option<T>, b: Option<T>) -> Option<T> { a.or(b).filter(|_| a.is_some() != b.is_some()) }
    fn option_ok_or(option: Option<T>, error: T) -> Result<T, T> { option.map_or(Err(error), Ok) }
    fn option_ok_or_else(option: Option<T>, error: fn() -> T) -> Result<T, T> { option.map_or_else(|| Err(error()), Ok) }

    fn option_get_or_insert(option: &mut Option<T>, value: T) -> &mut T {
        *option = option.take().or(Some(value));
        option.as_mut().unwrap()
    }

    fn result_err(result: Result<T, T>) -> Option<T> { if let Err(x) = result { Some(x) } else { None } }
    fn result_is_ok_and(result: Result<T, T>, test: fn(T) -> bool) -> bool { result.ok().is_some_and(test) }
    fn result_map(result: Result<T, T>, f: fn(T) -> T) -> Result<T, T> { Ok(f(result?)) }
    fn result_map_or(result: Result<T, T>, default: T, f: fn(T) -> T) -> T { result.ok().map_or(default, f) }
    fn result_map_err(result: Result<T, T>, f: fn(T) -> T) -> Result<T, T> { match result { Ok(x) => Ok(x), Err(x) => Err(f(x)) } }
    fn result_and_then(result: Result<T, T>, f: fn(T) -> Result<T, T>) -> Result<T, T> { f(result?) }
    fn result_unwrap_or_else(result: Result<T, T>, default: fn(T) -> T) -> T { match result { Ok(x) => x, Err(x) => default(x) } }
    fn result_unwrap_or_default(result: Result<T, T>, default: T) -> T { result.unwrap_or(default) }
    fn result_is_ok(result: Result<T, T>) -> bool { matches!(result, Ok(_)) }
    fn result_is_err(result: Result<T, T>) -> bool { !matches!(result, Ok(_)) }
    fn result_ok(result: Result<T, T>) -> Option<T> { if let Ok(x) = result { Some(x) } else { None } }
    fn result_unwrap(result: Result<T, T>) -> T { result.expect("called `Result::unwrap()` on an `Err` value") }
    fn result_unwrap_or(result: Result<T, T>, default: T) -> T { if let Ok(x) = result { x } else { default } }

    fn slice_first(all: &[T]) -> Option<&T> { all.get(0) }
    fn slice_first_mut(all: &mut [T]) -> Option<&mut T> { all.get_mut(0) }
    fn slice_last(all: &[T]) -> Option<&T> { all.get(all.len().wrapping_sub(1)) }
    fn slice_last_mut(all: &mut [T]) -> Option<&mut T> { all.get_mut(all.len().wrapping_sub(1)) }
    fn slice_split_first(all: &[T]) -> Option<(&T, &[T])> { if let [first, rest @ ..] = all { Some((first, rest)) } else { None } }
    fn slice_split_last(all: &[T]) -> Option<(&T, &[T])> { if let [rest @ .., last] = all { Some((last, rest)) } else { None } }
    fn slice_contains(all: &[T], value: &T) -> bool { all.iter().any(|x| x == value) }
    fn slice_starts_with(all: &[T], part: &[T]) -> bool { all.get(..part.len()).is_some_and(|own| own == part) }
    fn slice_ends_with(all: &[T], part: &[T]) -> bool { all.get(all.len().wrapping_sub(part.len())..).is_some_and(|own| own == part) }
    fn slice_swap(all: &mut [T], a: usize, b: usize) { (all[a], all[b]) = (all[b], all[a]); }

    fn slice_is_sorted(all: &[T]) -> bool { all.windows(2).all(|pair| pair[0] <= pair[1]) }
    fn slice_trim_ascii(all: &[u8]) -> &[u8] { all.trim_ascii_start().trim_ascii_end() }
    fn slice_trim_ascii_start(all: &[u8]) -> &[u8] { &all[all.iter().take_while(|c| c.is_ascii_whitespace()).count()..] }
    fn slice_trim_ascii_end(all: &[u8]) -> &[u8] { &all[..all.iter().rposition(|c| !c.is_ascii_whitespace()).map_or(0, |last| last + 1)] }
    fn slice_eq_ignore_ascii_case(a: &[u8], b: &[u8]) -> bool { a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.eq_ignore_ascii_case(b)) }

    fn slice_split(all: &[T], mut is_separator: fn(&T) -> bool) -> impl Iterator<Item = &[T]> {
        let mut start = 0_usize;
        std::iter::from_fn(move || {
            let rest = all.get(start..)?;
            let len = rest.iter().position(|x| is_separator(x)).unwrap_or(rest.len());
            start = start.wrapping_add(len).wrapping_add(1);
            rest.get(..len)
        })
    }

    /// Of equal elements it finds the last, as the standard library does.
    fn slice_binary_search(all: &[T], value: &T) -> Result<usize, usize> {
        let after = all.partition_point(|x| x.cmp(value).is_le());
        let last = after.wrapping_sub(1);
        if all.get(last).is_some_and(|x| x.cmp(value).is_eq()) { Ok(last) } else { Err(after) }
    }

    fn slice_copy_within(all: &mut [T], from: usize, len: usize, to: usize) {
        assert!(to <= all.len().wrapping_sub(len), "dest is out of bounds");
        for i in 0..len {
            let i = if to <= from { i } else { len.wrapping_sub(i).wrapping_sub(1) };
            all[to.wrapping_add(i)] = all[from.wrapping_add(i)];
        }
    }

    fn slice_fill(all: &mut [T], value: T) {
        for x in all {
            *x = value;
        }
    }

    fn slice_reverse(all: &mut [T]) {
        for i in 0..all.len() / 2 {
            all.swap(i, all.len().wrapping_sub(i + 1));
        }
    }

    fn slice_rotate_left(all: &mut [T], amount: usize) {
        all[..amount].reverse();
        all[amount..].reverse();
        all.reverse();
    }

    fn slice_rotate_right(all: &mut [T], amount: usize) {
        all.rotate_left(all.len().wrapping_sub(amount));
    }

    fn slice_partition_point(all: &[T], mut test: fn(&T) -> bool) -> usize {
        let (mut low, mut high) = (0, all.len());
        for _ in 0..usize::BITS - all.len().leading_zeros() {
            let middle = usize::midpoint(low, high);
            match all.get(middle).filter(|_| low < high) {
                Some(x) if test(x) => low = middle.wrapping_add(1),
                _ => high = middle,
            }
        }
        low
    }

    fn slice_sort(all: &mut [T]) { all.sort_by(|a, b| if a < b { Less } else { Greater }) }
    fn slice_sort_by_key(all: &mut [T], mut key: fn(&T) -> T) { all.sort_by(|a, b| if key(a) < key(b) { Less } else { Greater }) }

    /// By insertion, which is stable, and suits an item's few elements.
    fn slice_sort_by(all: &mut [T], mut compare: fn(&T, &T) -> Ordering) {
        for end in 1..all.len() {
            for i in (0..end).rev() {
                let Some([a, b]) = all.get_mut(i..=i.wrapping_add(1)) else { break };
                let Less = compare(b, a) else { break };
                swap(a, b);
            }
        }
    }

    fn items_for_each(items: Items, mut f: fn(T)) {
        for x in items {
            f(x);
        }
    }

    fn items_fold(items: Items, mut all: T, mut f: fn(T, T) -> T) -> T {
        for x in items {
            all = f(all, x);
        }
        all
    }

    fn items_find_map(items: Items, mut f: fn(T) -> Option<T>) -> Option<T> {
        for x in items {
            if let Some(found) = f(x) {
                return Some(found);
            }
        }
        None
    }

    fn items_any(items: Items, mut test: fn(T) -> bool) -> bool {
        for x in items {
            if test(x) {
                return true;
            }
        }
        false
    }

    fn items_reduce(items: Items, mut f: fn(T, T) -> T) -> Option<T> {
        items.fold(None, |all, x| Some(all.map_or(x, |all| f(all, x))))
    }

    fn items_eq(items: Items, other: Items) -> bool {
        let mut other = other.into_iter();
        items.into_iter().all(|a| other.next().is_some_and(|b| a == b)) && other.next().is_none()
    }

    fn items_ne(items: Items, other: Items) -> bool { !items.eq(other) }
    fn items_inspect(items: Items, mut f: fn(&T)) -> impl Iterator<Item = T> { items.map(move |x| { f(&x); x }) }
    fn items_map_while(items: Items, f: fn(T) -> Option<T>) -> impl Iterator<Item = T> { items.map(f).take_while(|x| x.is_some()).flatten() }
    fn items_scan(items: Items, mut state: T, mut f: fn(&mut T, T) -> Option<T>) -> impl Iterator<Item = T> { items.map_while(move |x| f(&mut state, x)) }
    fn items_rposition(items: Items, mut test: fn(T) -> bool) -> Option<usize> { items.enumerate().rev().find_map(|(i, x)| test(x).then_some(i)) }
    fn items_all(items: Items, mut test: fn(T) -> bool) -> bool { !items.into_iter().any(|x| !test(x)) }
    fn items_sum(items: Items, zero: T) -> T { items.fold(zero, |all, x| all + x) }
    fn items_product(items: Items, one: T) -> T { items.fold(one, |all, x| all * x) }
    fn items_count(items: Items) -> usize { items.fold(0_usize, |count, _| count.wrapping_add(1)) }
    fn items_last(items: Items) -> Option<T> { items.fold(None, |_, x| Some(x)) }
    fn items_next(items: Items) -> Option<T> { items.into_iter().find_map(Some) }
    fn items_nth(items: Items, index: usize) -> Option<T> { items.skip(index).next() }
    fn items_find(items: Items, mut test: fn(&T) -> bool) -> Option<T> { items.into_iter().find_map(|x| test(&x).then_some(x)) }
    fn items_position(items: Items, mut test: fn(T) -> bool) -> Option<usize> { items.enumerate().find_map(|(i, x)| test(x).then_some(i)) }
    fn items_min(items: Items) -> Option<T> { items.min_by(|a, b| a.cmp(b)) }
    fn items_max(items: Items) -> Option<T> { items.max_by(|a, b| a.cmp(b)) }
    fn items_min_by(items: Items, mut compare: fn(&T, &T) -> Ordering) -> Option<T> { items.reduce(|a, b| if compare(&a, &b).is_gt() { b } else { a }) }
    fn items_max_by(items: Items, mut compare: fn(&T, &T) -> Ordering) -> Option<T> { items.reduce(|a, b| if compare(&a, &b).is_gt() { a } else { b }) }
    fn items_min_by_key(items: Items, mut key: fn(&T) -> T) -> Option<T> { items.map(|x| (key(&x), x)).min_by(|a, b| a.0.cmp(&b.0)).map(|own| own.1) }
    fn items_max_by_key(items: Items, mut key: fn(&T) -> T) -> Option<T> { items.map(|x| (key(&x), x)).max_by(|a, b| a.0.cmp(&b.0)).map(|own| own.1) }
}
