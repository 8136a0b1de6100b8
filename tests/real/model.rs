//! Random operations against a model on the host. `scripts/model` runs them for longer.

use std::time::Duration;

use dyncl::{Feature, Queue};
use dyncl_model::{Area, Model, Plan, Tally};
use test_harness::{Child, Failure, Outcome, cases, in_fresh_process, progress, version_cap};

cases![
    each_area_is_exact @ 1.1 @ 1.2,
    all_areas_together_are_exact_on_four_threads @ 1.1,
    all_areas_are_exact_with_every_workaround_on,
];

fn run(
    model: &Model,
    areas: &[&'static Area],
    threads: usize,
    operations: u64,
) -> Result<Tally, Failure> {
    let plan = Plan {
        seed: 1,
        operations,
        threads,
        areas: areas.to_vec(),
    };
    // The last of these lines is what repeats a crash or a hang.
    let announce = |seed, _: &Tally| {
        println!(
            "dyncl selftest {}",
            Plan {
                seed,
                ..plan.clone()
            }
        );
        progress();
        true
    };
    let shortened = |failure| model.shorten(failure, Duration::from_secs(5));
    Ok(model.run(&plan, announce).map_err(shortened)?)
}

fn each_area_is_exact() -> Outcome {
    // The model is its process's logger.
    in_fresh_process(|| {
        let queue = Queue::auto()?;
        let model = Model::new(queue.clone(), None)?;
        for &area in Area::ALL {
            let can_run = match area.name {
                "images" | "image-copies" => queue.device().supports(Feature::Images),
                "buffer-images" => {
                    queue.device().supports(Feature::Images)
                        && version_cap().as_deref() != Some("1.1")
                }
                "svm" => queue.device().supports(Feature::SvmCoarse),
                _ => true,
            };
            let count = &run(&model, &[area], 1, 750)?.0[area.name];
            assert_eq!(count.ran > 0, can_run, "{}: {count:?}", area.name);
        }
        Ok(())
    })
}

fn all_areas_together_are_exact_on_four_threads() -> Outcome {
    in_fresh_process(|| run(&Model::new(Queue::auto()?, None)?, Area::ALL, 4, 6000).map(drop))
}

fn all_areas_are_exact_with_every_workaround_on() -> Outcome {
    Child::new().env("DYNCL_WORKAROUNDS", "all").run(|| {
        let queue = Queue::auto()?;
        let refusing = ["no-context", "check-linker"];
        let mut workarounds = queue.device().workarounds();
        assert!(workarounds.all(|own| own.on || refusing.contains(&own.name)));
        run(&Model::new(queue, None)?, Area::ALL, 4, 6000).map(drop)
    })
}
