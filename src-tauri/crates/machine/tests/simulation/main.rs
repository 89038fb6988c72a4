//! Seeded nights: the machine meets a random user, agent, provider, clock and crashes, in random order.
//!
//! `SIMULATION_NIGHTS` sets how many, and `SIMULATION_SEED` replays one with its trace.

mod claims;
mod duties;
mod folder;
mod night;
mod random;
mod rules;

use std::collections::BTreeSet;

use night::Night;

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().expect("a whole number"))
}

#[test]
fn every_night_keeps_the_rules_and_ends_done_or_paused() {
    if let Some(seed) = setting("SIMULATION_SEED") {
        Night::new(seed, true).run();
        return;
    }
    let mut met = BTreeSet::new();
    for seed in 0..setting("SIMULATION_NIGHTS").unwrap_or(1000) {
        let night = std::panic::catch_unwind(|| Night::new(seed, false).run());
        met.extend(night.unwrap_or_else(|_| panic!("replay with SIMULATION_SEED={seed}")));
    }
    // The rules would hold trivially in nights where nothing happens.
    let all =
        "agent approval blocked budget cap done error interrupted limit retry review stalled stopped user";
    assert_eq!(Vec::from_iter(met).join(" "), all);
}
