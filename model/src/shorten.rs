//! Finding the few operations that a failure needs.

use std::time::Instant;

/// Drops ever smaller runs of `steps` as long as the rest `fails`, until `deadline`.
///
/// The result has been seen to fail, if `steps` had. A failure that depends on timing does not
/// show every time, so it takes a few passes without gain to end the search.
pub fn shorten(
    mut steps: Vec<usize>,
    deadline: Instant,
    mut fails: impl FnMut(&[usize]) -> bool,
) -> Vec<usize> {
    let mut idle_passes = 0;
    while idle_passes < 3 {
        let before = steps.len();
        let mut run = before.div_ceil(2);
        while run > 0 {
            let mut end = steps.len();
            while end > 0 && steps.len() > 1 {
                if Instant::now() >= deadline {
                    return steps;
                }
                let start = end.saturating_sub(run);
                let rest = [&steps[..start], &steps[end..]].concat();
                if !rest.is_empty() && fails(&rest) {
                    steps = rest;
                }
                end = start;
            }
            run /= 2;
        }
        idle_passes = if steps.len() < before {
            0
        } else {
            idle_passes + 1
        };
    }
    steps
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn needs_three(steps: &[usize]) -> bool {
        [3, 140, 599].iter().all(|step| steps.contains(step))
    }

    fn far_off() -> Instant {
        Instant::now() + Duration::from_secs(3600)
    }

    #[test]
    fn only_the_needed_steps_remain() {
        assert_eq!(
            shorten((0..600).collect(), far_off(), needs_three),
            [3, 140, 599]
        );
    }

    #[test]
    fn a_failure_that_shows_half_the_time_is_shortened_and_kept() {
        let mut rng = fastrand::Rng::with_seed(1);
        let steps = shorten((0..600).collect(), far_off(), |steps| {
            rng.bool() && needs_three(steps)
        });
        assert!(needs_three(&steps) && steps.len() < 10, "{steps:?}");
    }

    #[test]
    fn nothing_is_tried_after_the_deadline() {
        assert_eq!(shorten(vec![1, 2], Instant::now(), |_| true), [1, 2]);
    }
}
