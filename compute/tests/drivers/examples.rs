//! The examples, run as a user would, give the same on the device and with no OpenCL.

use std::fs;

use test_harness::{Outcome, cases, example, run};

use crate::fixture::at_own_version;

cases![
    column_stats_gives_the_same_answers,
    mandelbrot_writes_the_same_picture
];

/// The environment of a run, and its last line.
type Run = (Option<(&'static str, &'static str)>, String);

/// A CPU's driver or a simulator is used only if it is asked for.
fn places() -> dyncl::Result<[Run; 3]> {
    let device = dyncl::Queue::auto()?.device().clone();
    let (there, here) = (format!("Kernels(on {device})"), "Kernels(on the host)");
    let is_cpu = device.kind()?.contains(dyncl::DeviceKind::CPU);
    Ok([
        (Some(("DYNCL_DEVICE", "0:0")), there.clone()),
        (Some(("OPENCL_LIBRARY", "/no/such/library")), here.into()),
        (None, if is_cpu { here.into() } else { there }),
    ])
}

fn column_stats_gives_the_same_answers() -> Outcome {
    for (environment, place) in places()? {
        let finished = run(example("column_stats")?.envs(environment))?;
        finished.assert_ends_with(&place);
        let answers = "from -40 to 623.6, mean 125.76346\n\
                       histogram [38704, 21131, 14216, 10550, 7410, 4428, 2648, 913]\n";
        assert!(finished.stdout.starts_with(answers), "{}", finished.stdout);
    }
    Ok(())
}

fn mandelbrot_writes_the_same_picture() -> Outcome {
    at_own_version()?;
    let (folder, mut pictures) = (tempfile::tempdir()?, Vec::new());
    let path = folder.path().join("picture.png");
    for (environment, place) in places()? {
        run(example("mandelbrot")?
            .arg(&path)
            .arg("36")
            .envs(environment))?
        .assert_ends_with(&place);
        let mut pixels = vec![0; 36 * 27 * 3];
        png::Decoder::new(std::io::Cursor::new(fs::read(&path)?))
            .read_info()?
            .next_frame(&mut pixels)?;
        pictures.push(pixels);
    }
    assert_eq!(pictures[0], pictures[1]);
    // The origin is in the set, and its edge is bright.
    assert_eq!(pictures[0][(13 * 36 + 24) * 3..][..3], [0; 3]);
    assert!(pictures[0].contains(&255));
    Ok(())
}
