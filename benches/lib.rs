//! Times two things in one run, and prints their ratio as a row of the table in `docs/performance.md`.
#![forbid(unsafe_code)]

pub mod process;

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use criterion::{Criterion, SamplingMode};

const SAMPLES: usize = 10;

/// Criterion, keeping each benchmark's median.
pub struct Bench(Criterion);

/// What a ratio should be.
#[derive(Debug, Clone, Copy)]
pub enum Target {
    /// The yardstick takes at least this many times as long as we do.
    Faster(f64),
    /// We take at most this many times as much as the yardstick.
    Within(f64),
    /// The ratio is only reported.
    None,
}

impl Bench {
    /// Takes criterion's usual arguments.
    pub fn from_args() -> Self {
        let criterion =
            Criterion::default().sample_size(SAMPLES).warm_up_time(Duration::from_millis(500));
        Self(criterion.measurement_time(Duration::from_secs(3)).configure_from_args())
    }

    /// The median seconds of one call of `work`, unless a filter left it out.
    pub fn time<T>(&mut self, name: &str, mut work: impl FnMut() -> T) -> Option<f64> {
        let mut samples = Vec::new();
        self.0.benchmark_group(name).sampling_mode(SamplingMode::Flat).bench_function(
            "time",
            |bencher| {
                bencher.iter_custom(|calls| {
                    let start = Instant::now();
                    (0..calls).for_each(|_| drop(black_box(work())));
                    let elapsed = start.elapsed();
                    samples.push(elapsed.as_secs_f64() / calls as f64);
                    elapsed
                });
            },
        );
        // Those before the last few were the warm-up.
        median(samples.split_off(samples.len().saturating_sub(SAMPLES)))
    }
}

/// The middle sample.
pub fn median(mut samples: Vec<f64>) -> Option<f64> {
    samples.sort_by(f64::total_cmp);
    samples.get(samples.len() / 2).copied()
}

/// Runs `work` with this many threads.
pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .expect("threads can be started")
        .install(work)
}

/// Prints a row that compares two times in seconds, if both were measured.
pub fn compare(work: &str, ours: Option<f64>, against: &str, theirs: Option<f64>, target: Target) {
    if let (Some(ours), Some(theirs)) = (ours, theirs) {
        let shown = |seconds| format!("{:.1?}", Duration::from_secs_f64(seconds));
        row(work, &shown(ours), &format!("{against}: {}", shown(theirs)), ours / theirs, target);
    }
}

/// Prints a row that compares two amounts of memory in MiB.
pub fn compare_memory(work: &str, ours: f64, against: &str, theirs: f64, target: Target) {
    row(
        work,
        &format!("{ours:.1} MiB"),
        &format!("{against}: {theirs:.1} MiB"),
        ours / theirs,
        target,
    );
}

/// Prints a row, where `ratio` is our figure over the yardstick's.
pub fn row(work: &str, ours: &str, against: &str, ratio: f64, target: Target) {
    let (plain, speedup) = (format!("{ratio:.2}×"), ratio.recip());
    let (reached, wanted, met) = match target {
        Target::Faster(times) => {
            (format!("{speedup:.1}× faster"), format!("{times}× faster"), speedup >= times)
        }
        Target::Within(times) => (plain, format!("within {times}×"), ratio <= times),
        Target::None => (plain, "none".into(), true),
    };
    let missed = if met { "" } else { ", **missed**" };
    println!("| {work} | {ours} | {against} | {reached} | {wanted}{missed} |");
}
