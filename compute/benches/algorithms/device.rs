//! The algorithms on data that stays at the device.

use std::process::Command;

use dyncl::{Buffer, Queue};
use dyncl_compute::Order::Ascending;
use dyncl_compute::Place;
use rayon::prelude::*;

use crate::{Result, chart, noise, ops, runs_of_100, sum, time};

/// The name and the seconds of each job.
type Times = Vec<(String, f64)>;

pub fn run(queue: &Queue, log2: u32, peers: &[String], chart: Option<&String>) -> Result {
    let (mut libraries, mut all) = (
        vec!["dyncl-compute".into()],
        vec![measure(queue, 1 << log2)?],
    );
    for peer in peers {
        let output = Command::new(peer).arg(log2.to_string()).output()?;
        assert!(output.status.success(), "{peer} has failed: {output:?}");
        let mut lines = str::from_utf8(&output.stdout)?.lines();
        libraries.push(lines.next().map_or_else(|| peer.clone(), String::from));
        let times = lines
            .filter_map(|line| line.split_once(' '))
            .map(|(time, name)| Ok((name.into(), time.parse()?)));
        all.push(times.collect::<Result<_>>()?);
    }
    let title = format!("{}: 2^{log2} items, in billions a second", queue.device());
    println!("{title}; for a peer, also our share of its rate");
    let mut rows = Vec::new();
    for (job, seconds) in &all[0] {
        let rate = |seconds: f64| f64::from(1 << log2) / seconds / 1e9;
        let of_job = |times: &Times| {
            times
                .iter()
                .find(|own| own.0 == *job)
                .map(|own| rate(own.1))
        };
        let (ours, rates) = (rate(*seconds), Vec::from_iter(all.iter().map(of_job)));
        print!("{job:<24}{ours:>8.2}");
        for (library, rate) in libraries.iter().zip(&rates).skip(1) {
            rate.inspect(|rate| print!("    {library} {rate:.2} ({:.2})", ours / rate));
        }
        println!();
        if job != "copy" && rates[1..].iter().any(Option::is_some) {
            rows.push((job.as_str(), rates));
        }
    }
    chart.map_or(Ok(()), |path| chart::draw(path, &title, &libraries, &rows))
}

fn measure(queue: &Queue, len: usize) -> Result<Times> {
    let (ops, random, runs) = (
        ops::Kernels::new(&Place::Device(queue.clone()))?,
        noise(len),
        runs_of_100(len),
    );
    let (x, keys, mut outputs) = (
        queue.upload(&random)?,
        queue.upload(&runs)?,
        [queue.zeros(len)?, queue.zeros(len)?],
    );
    let mut times = Times::new();
    // The outputs start as `first` and as `keys`, and must begin with `expected` in the end.
    let mut job = |name: &str,
                   first: &Buffer<u32>,
                   expected: [&[u32]; 2],
                   work: &dyn Fn(&mut Buffer<u32>, &mut Buffer<u32>) -> Result| {
        let reset = |[a, b]: &mut [Buffer<u32>; 2]| {
            Ok(queue
                .copy(first, a)
                .and(queue.copy(&keys, b))
                .and(queue.finish())?)
        };
        times.push((
            name.into(),
            time(&mut outputs, reset, |[a, b]| {
                work(a, b).and(Ok(queue.finish()?))
            })?,
        ));
        for (output, expected) in outputs.iter().zip(expected) {
            assert!(
                queue.download(output.slice(..expected.len())?)? == expected,
                "{name} is wrong"
            );
        }
        Result::Ok(())
    };

    job(
        "copy",
        &keys,
        [&random, &[]],
        &|a, _| Ok(queue.copy(&x, a)?),
    )?;
    let mut pairs = Vec::from_iter(random.iter().copied().zip(runs.iter().copied()));
    pairs.par_sort_by_key(|pair| pair.0);
    let (sorted, values): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    let few = Vec::from_iter(random.iter().map(|own| (own >> 30) * 0x1111_1111));
    for (name, input) in [
        ("sort keys", &random),
        ("sort sorted keys", &sorted),
        ("sort constant keys", &vec![7; len]),
        ("sort four keys", &few),
    ] {
        let mut expected = input.clone();
        expected.par_sort_unstable();
        job(name, &queue.upload(input)?, [&expected, &[]], &|a, _| {
            Ok(ops.sort(a, Ascending)?)
        })?;
    }
    job("sort pairs", &x, [&sorted, &values], &|a, b| {
        Ok(ops.sort_by_key(a, b, Ascending)?)
    })?;
    let offsets = Vec::from_iter(random.iter().scan(0_u32, |sum, &own| {
        Some(std::mem::replace(sum, sum.wrapping_add(own)))
    }));
    job("scan", &x, [&offsets, &[]], &|a, _| Ok(ops.offsets(&x, a)?))?;
    let odd = Vec::from_iter(random.iter().copied().filter(|&own| ops::odd(own)));
    job("keep half", &x, [&odd, &[]], &|a, _| {
        Ok(ops.odd(&x, a).map(drop)?)
    })?;
    let (distinct, totals): (Vec<_>, Vec<_>) = (0..).zip(random.chunks(100).map(sum)).unzip();
    job("reduce runs", &x, [&distinct, &totals], &|a, b| {
        Ok(ops.totals(&keys, &x, a, b).map(drop)?)
    })?;

    let (mut bins, mut expected) = (queue.zeros::<u32>(256)?, [0; 256]);
    let count = |bins: &mut Buffer<u32>| {
        Ok(queue
            .fill(&mut *bins, 0)
            .and(ops.histogram(&x, bins))
            .and(queue.finish())?)
    };
    times.push(("histogram".into(), time(&mut bins, |_| Ok(()), count)?));
    random
        .iter()
        .for_each(|own| expected[(own >> 24) as usize] += 1);
    assert_eq!(queue.download(&bins)?, expected);
    Ok(times)
}
