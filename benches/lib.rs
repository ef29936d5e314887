//! Times two things in one run, and prints their ratio as a row of the table in `docs/performance.md`.
#![forbid(unsafe_code)]

pub mod listening;
pub mod process;
pub mod provider;
pub mod witness;

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use criterion::{Criterion, SamplingMode};

use crate::process::Run;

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

impl Default for Bench {
    fn default() -> Self {
        let criterion =
            Criterion::default().sample_size(SAMPLES).warm_up_time(Duration::from_millis(500));
        Self(criterion.measurement_time(Duration::from_secs(3)))
    }
}

impl Bench {
    /// The median seconds of one call of `work`.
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

/// Whether to measure the row that is named `work`. `--rows TEXT` chooses those with that in their name.
pub fn wanted(work: &str) -> bool {
    std::env::var("CTXSEAL_ROWS").ok().is_none_or(|text| work.contains(&text))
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

fn shown(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{:.1} µs", seconds * 1e6),
        ..1.0 => format!("{:.1} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}

/// Prints a row that compares the CPU time of two runs, which other work on the machine moves least.
pub fn compare_cpu(work: &str, ours: &Run, against: &str, theirs: &Run, target: Target) {
    let against = format!("{against}: {}", shown(theirs.cpu));
    row(work, &format!("{} CPU", shown(ours.cpu)), &against, ours.cpu / theirs.cpu, target);
}

/// Prints a row that compares how long two runs took, and gives their CPU time too.
pub fn compare_wait(work: &str, ours: &Run, against: &str, theirs: &Run, target: Target) {
    let both = |run: &Run| format!("{} ({} CPU)", shown(run.seconds), shown(run.cpu));
    let against = format!("{against}: {}", both(theirs));
    row(work, &both(ours), &against, ours.seconds / theirs.seconds, target);
}

/// Prints a row that compares two times in seconds, if both were measured.
pub fn compare(work: &str, ours: Option<f64>, against: &str, theirs: Option<f64>, target: Target) {
    if let (Some(ours), Some(theirs)) = (ours, theirs) {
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
    let plain = format!("{ratio:.2}×");
    let speedup = ratio.recip();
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
