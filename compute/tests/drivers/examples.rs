//! The examples, run as a user would, give the same on the device and with no OpenCL.

use std::ffi::OsStr;
use std::fs;
use std::io::Cursor;

use test_harness::{Outcome, cases, example, run};

cases![
    column_stats_gives_the_same_answers @ 1.1,
    group_by_finds_each_shop,
    mandelbrot_writes_the_same_picture,
    path_tracer_draws_its_scene,
    nonce_search_finds_the_least_nonce,
    particles_draws_a_cloud,
    tiled_matmul_is_exact,
];

/// Runs an example on the device, with no OpenCL, and with no choice made.
fn run_everywhere(
    name: &str,
    arguments: &[&OsStr],
    mut after_each: impl FnMut(&str) -> Outcome,
) -> Outcome {
    let device = dyncl::Queue::auto()?.device().clone();
    let (there, here) = (
        format!("{name}: ok on {device}"),
        format!("{name}: ok on the CPU ("),
    );
    // A CPU's driver or a simulator is used only if it is asked for.
    let is_cpu = device.kind()?.contains(dyncl::DeviceKind::CPU);
    for (environment, place) in [
        (Some(("DYNCL_DEVICE", "0:0")), &there),
        (Some(("OPENCL_LIBRARY", "/no/such/library")), &here),
        (None, if is_cpu { &here } else { &there }),
    ] {
        let finished = run(example(name)?.args(arguments).envs(environment))?;
        let (stdout, stderr) = (&finished.stdout, &finished.stderr);
        let is_there = stdout
            .lines()
            .last()
            .is_some_and(|last| last.starts_with(place));
        assert!(
            finished.success() && is_there && stderr.is_empty(),
            "{stdout}{stderr}"
        );
        after_each(stdout)?;
    }
    Ok(())
}

/// Passes each run's pixels to `check`.
fn draw_everywhere(name: &str, width: &str, mut check: impl FnMut(&[[u8; 3]])) -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("picture.png");
    run_everywhere(name, &[path.as_ref(), width.as_ref()], |_| {
        let mut reader = png::Decoder::new(Cursor::new(fs::read(&path)?)).read_info()?;
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut bytes)?;
        check(bytes.as_chunks().0);
        Ok(fs::remove_file(&path)?)
    })
}

fn column_stats_gives_the_same_answers() -> Outcome {
    run_everywhere("column_stats", &[], |stdout| {
        let answers = "from -40 to 623.6, mean 125.76346\n\
                       histogram [38704, 21131, 14216, 10550, 7410, 4428, 2648, 913]\n";
        assert!(stdout.starts_with(answers), "{stdout}");
        Ok(())
    })
}

fn group_by_finds_each_shop() -> Outcome {
    run_everywhere("group_by", &[], |stdout| {
        let shops = stdout
            .lines()
            .filter_map(|line| line.strip_prefix("shop ")?.split(':').next());
        // These are the squares modulo 13.
        assert_eq!(Vec::from_iter(shops), ["0", "1", "3", "4", "9", "10", "12"]);
        Ok(())
    })
}

fn mandelbrot_writes_the_same_picture() -> Outcome {
    let mut first = None;
    draw_everywhere("mandelbrot", "36", |pixels| {
        assert_eq!(pixels, first.get_or_insert_with(|| pixels.to_vec()));
        // The origin is in the set, and its edge is bright.
        assert_eq!(pixels[13 * 36 + 24], [0; 3]);
        assert!(pixels.as_flattened().contains(&255));
    })
}

fn path_tracer_draws_its_scene() -> Outcome {
    draw_everywhere("path_tracer", "32", |pixels| {
        let ([_, _, sky], [red, _, blue]) = (pixels[0], pixels[9 * 32 + 6]);
        assert!(sky > 180 && red / 2 > blue, "{sky}, {red}, {blue}");
    })
}

fn nonce_search_finds_the_least_nonce() -> Outcome {
    run_everywhere("nonce_search", &["8".as_ref()], |stdout| {
        // As Python's `hashlib.blake2b` finds.
        assert!(
            stdout.contains("nonce 17 gives 00ab6ecd5d4f250a"),
            "{stdout}"
        );
        Ok(())
    })
}

fn particles_draws_a_cloud() -> Outcome {
    draw_everywhere("particles", "16", |pixels| {
        assert!(pixels[0] == [0; 3] && pixels[8 * 16 + 8][2] > 0)
    })
}

fn tiled_matmul_is_exact() -> Outcome {
    run_everywhere("tiled_matmul", &["19".as_ref()], |_| Ok(()))
}
