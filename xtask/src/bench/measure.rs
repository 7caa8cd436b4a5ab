//! Timing commands fairly.

use crate::tools;
use anyhow::{Context, Result, ensure};
use std::process::Command;
use std::time::Instant;

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub peak_bytes: f64,
}

/// Runs `command` once, under GNU time for its peak memory.
pub fn cost_of(command: &Command) -> Result<Cost> {
    let mut timed = Command::new(tools::find("time")?);
    timed.arg("--format=\n%M").arg(command.get_program()).args(command.get_args());
    timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    // Otherwise this run pays for writing out what the last one left in the page cache.
    rustix::fs::sync();

    let start = Instant::now();
    let output = timed.output()?;
    let seconds = start.elapsed().as_secs_f64();

    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed:\n{stderr}");
    let peak_kib: f64 = stderr.lines().last().and_then(|line| line.parse().ok()).context("`time` is not GNU time")?;
    Ok(Cost { seconds, peak_bytes: peak_kib * 1024.0 })
}

/// The median costs of contenders. They take turns, so that a busy spell hits all; the first turn only warms up.
pub fn in_turns<const N: usize>(
    runs: usize,
    mut contenders: [&mut dyn FnMut() -> Result<Cost>; N],
) -> Result<[Cost; N]> {
    let mut costs = [const { Vec::new() }; N];
    for _ in 0..=runs {
        for (contender, costs) in contenders.iter_mut().zip(&mut costs) {
            costs.push(contender()?);
        }
    }
    Ok(costs.map(|costs| median_cost(&costs[1..])))
}

pub fn side_by_side(
    runs: usize,
    mut ours: impl FnMut() -> Result<Cost>,
    mut theirs: impl FnMut() -> Result<Cost>,
) -> Result<(Cost, Cost)> {
    in_turns(runs, [&mut ours, &mut theirs]).map(Into::into)
}

fn median_cost(costs: &[Cost]) -> Cost {
    let median = |figure: fn(&Cost) -> f64| {
        let mut values: Vec<f64> = costs.iter().map(figure).collect();
        values.sort_by(f64::total_cmp);
        values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
    };
    Cost { seconds: median(|cost| cost.seconds), peak_bytes: median(|cost| cost.peak_bytes) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn medians_leave_out_the_warm_up() {
        let contender = |figures: [f64; 5]| {
            let mut figures = figures.into_iter();
            move || Ok(figures.next().map(|seconds| Cost { seconds, peak_bytes: -seconds }).unwrap())
        };
        let figures = ([99.0, 8.0, 1.0, 2.0, 4.0], [0.0, 5.0, 7.0, 6.0, 50.0]);
        let (ours, theirs) = side_by_side(4, contender(figures.0), contender(figures.1)).unwrap();
        assert_eq!((ours.seconds, ours.peak_bytes, theirs.seconds), (3.0, -3.0, 6.5));
        let (ours, _) = side_by_side(3, contender(figures.0), contender(figures.1)).unwrap();
        assert_eq!(ours.seconds, 2.0);
    }
}
