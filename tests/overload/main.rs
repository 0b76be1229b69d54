//! A connection that is asked for more than it carries stays fresh. Each test plays one scenario at its usual size;
//! the `overload` workload in `benches` plays the same ones at other sizes and for longer.

mod scenarios;

use scenarios::Parameters;

/// The scenarios count memory through this.
mod heap {
    /// The bytes that `job` allocated, less those that it freed.
    pub fn growth(job: impl FnOnce()) -> i64 {
        allocation_counter::measure(job).bytes_current
    }
}

fn assert_holds(name: &str) {
    let scenario = scenarios::all().into_iter().find(|scenario| scenario.name == name).expect("no such scenario");
    let figures = (scenario.play)(Parameters::default());
    let lines: Vec<_> = figures.iter().map(ToString::to_string).collect();
    assert!(figures.iter().all(|figure| figure.holds()), "{}\n{}", scenario.summary, lines.join("\n"));
}

macro_rules! tests {
    ($($test:ident: $scenario:literal,)*) => {
        $(#[test]
        fn $test() {
            assert_holds($scenario);
        })*

        #[test]
        fn every_scenario_has_a_test() {
            let names: Vec<_> = scenarios::all().into_iter().map(|scenario| scenario.name).collect();
            assert_eq!(names, [$($scenario),*]);
        }
    };
}

tests! {
    a_crowd_on_a_narrow_link_leaves_chat_and_the_own_player_fresh: "crowd",
    a_download_does_not_hold_up_chat: "download",
    effects_are_dropped_before_they_are_stale: "effects",
    projectiles_do_not_pile_up_on_the_client: "projectiles",
    moving_projectiles_do_not_pile_up_on_the_client: "projectiles_moving",
    a_slow_client_costs_bounded_memory_and_work: "slow_client",
    a_short_budget_still_shows_most_projectiles: "short_lived",
    differences_follow_a_large_transfer: "large_list",
    differences_resume_after_a_freeze: "large_list_freeze",
    the_own_player_moves_during_a_large_join: "join",
    replacing_subobjects_builds_no_lag: "subobjects",
    a_reference_that_resolves_does_not_resend_its_list: "references",
    a_flood_of_blobs_meets_a_limit: "flood",
    a_busy_client_meets_no_limit: "busy_client",
    fresh_at_128_kbit_behind_50_ms: "link_128_50",
    fresh_at_128_kbit_behind_200_ms: "link_128_200",
    fresh_at_128_kbit_behind_2000_ms: "link_128_2000",
    fresh_at_256_kbit_behind_50_ms: "link_256_50",
    fresh_at_256_kbit_behind_2000_ms: "link_256_2000",
    fresh_at_1000_kbit_behind_50_ms: "link_1000_50",
    fresh_at_1000_kbit_behind_200_ms: "link_1000_200",
    fresh_at_1000_kbit_behind_2000_ms: "link_1000_2000",
    a_tiny_queue_loses_at_most_a_quarter: "tiny_queue",
    the_rate_follows_a_fall_and_a_rise: "rate_change",
    a_tenth_of_random_loss_is_not_congestion: "loss_10",
    a_fifth_of_random_loss_is_not_congestion: "loss_20",
    jitter_is_not_congestion: "jitter",
    fresh_soon_after_an_outage: "outage",
    fresh_soon_after_a_freeze: "freeze",
    a_link_is_shared_with_a_tcp_download: "reno",
    fresh_on_a_fast_cellular_link: "cellular_fast",
    connected_on_a_slow_cellular_link: "cellular_slow",
}
