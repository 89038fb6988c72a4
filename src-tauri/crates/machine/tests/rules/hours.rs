//! Rules that take hours under the default settings, which system tests can only run shortened.

use goal_loop_machine::*;
use goal_loop_protocol::*;

use crate::bench::{Bench, with_a_check};

#[test]
fn the_fixed_wording_is_within_600_bytes() {
    let bench = Bench::start(LoopOptions { cap: Some(1_000_000), ..Default::default() });
    assert!(bench.prompts[0].len() <= 600, "{}", bench.prompts[0].len());
}

#[test]
fn a_passing_fault_is_retried_from_5_seconds_to_10_minutes_for_2_hours() {
    let mut bench = Bench::start(LoopOptions::default());
    let mut delays = Vec::new();
    bench.fail(FaultKind::Passing);
    while bench.view().reason == Some(Reason::Retry) {
        delays.push(bench.wait().0 / 1000);
        bench.fail(FaultKind::Passing);
    }
    assert_eq!(delays[..9], [5, 10, 20, 40, 80, 160, 320, 600, 600]);
    assert!((Span::hours(2).0..Span::minutes(130).0).contains(&bench.now));
    let view = bench.view();
    assert_eq!((view.reason, view.iteration, view.spend.time_ms), (Some(Reason::Error), 1, 0));
}

#[test]
fn a_reset_within_12_hours_is_waited_for_and_a_later_one_pauses() {
    let mut bench = Bench::start(LoopOptions::default());
    bench.fail(FaultKind::Limit { resets_at: Span::hours(12).0 });
    assert_eq!(bench.wait(), Span::hours(12));
    assert_eq!((bench.prompts.len(), bench.view().iteration), (2, 1));

    bench.fail(FaultKind::Limit { resets_at: bench.now + Span::hours(13).0 });
    assert_eq!(bench.view().state, State::Paused);
    assert!(bench.view().detail.unwrap().contains("resets in 13h"));
}

#[test]
fn when_every_agent_is_limited_the_earliest_reset_wins() {
    let fallback = Some(vec!["codex".into(), "qwen".into()]);
    let mut bench = Bench::start(LoopOptions { fallback, ..Default::default() });
    for (agent, hours) in [("claude", 5), ("codex", 2), ("qwen", 20)] {
        assert_eq!(bench.session.agent, agent);
        bench.fail(FaultKind::Limit { resets_at: Span::hours(hours).0 });
    }
    assert_eq!(bench.wait(), Span::hours(2));
    assert_eq!((&*bench.session.agent, bench.prompts.len(), bench.view().iteration), ("codex", 4, 1));
}

#[test]
fn a_broken_fallback_leaves_the_loop_waiting_for_its_first_agent() {
    let mut bench = Bench::start(LoopOptions { fallback: Some(vec!["codex".into()]), ..Default::default() });
    bench.fail(FaultKind::Limit { resets_at: Span::hours(3).0 });
    bench.fail(FaultKind::SignIn);
    assert_eq!(bench.wait(), Span::hours(3));
    assert_eq!((&*bench.session.agent, bench.view().state), ("claude", State::Active));
}

#[test]
fn silence_is_15_minutes_or_60_with_a_tool_and_the_third_pauses() {
    let mut bench = Bench::start(LoopOptions::default());
    assert_eq!(bench.wait(), Span::minutes(15));
    bench.feed(Input::Agent(AgentEvent::Alive { tool_running: true }));
    assert_eq!(bench.wait(), Span::minutes(60));
    assert_eq!(bench.wait(), Span::minutes(15));
    assert_eq!(
        (bench.view().reason, bench.view().iteration, bench.prompts.len()),
        (Some(Reason::Error), 1, 3)
    );
}

#[test]
fn a_long_sleep_is_neither_silence_nor_working_time() {
    let mut bench = Bench::start(LoopOptions::default());
    bench.now = Span::hours(9).0;
    bench.feed(Input::Tick { asleep: bench.now - 2000 });
    assert_eq!(
        (bench.view().state, bench.view().spend.time_ms, bench.prompts.len()),
        (State::Active, 2000, 1)
    );
    assert_eq!(bench.wait(), Span(Span::minutes(15).0 - 2000));
}

#[test]
fn eight_hours_of_work_are_cut_off_mid_turn() {
    let mut bench = Bench::start(LoopOptions::default());
    while bench.view().state == State::Active {
        bench.now = bench.session.deadline(&bench.settings).unwrap().min(bench.now + Span::minutes(7).0);
        bench.feed(Input::Agent(AgentEvent::Alive { tool_running: false }));
    }
    assert_eq!((bench.view().reason, bench.now), (Some(Reason::Budget), Span::hours(8).0));
    assert_eq!(bench.session.activity(), Activity::Idle);
}

#[test]
fn a_request_waits_10_minutes_for_free_and_the_next_does_not_wait() {
    let mut bench = Bench::start(LoopOptions::default());
    let request = || {
        let (id, title, detail) = Default::default();
        Input::Agent(AgentEvent::Request { id, title, detail, questions: Vec::new() })
    };
    bench.feed(request());
    assert_eq!((bench.wait(), bench.view().spend.time_ms), (Span::minutes(10), 0));
    bench.feed(request());
    assert_eq!(bench.session.approvals(), []);
    bench.feed(Input::User(Command::MarkSeen));
    bench.feed(request());
    assert_eq!(bench.view().reason, Some(Reason::Approval));
}

#[test]
fn a_check_that_took_a_minute_runs_only_on_a_claim() {
    let mut bench = Bench::start(with_a_check());
    for seconds in [59, 60, 60] {
        bench.check_time = Span::seconds(seconds);
        bench.folder += 1;
        bench.end_turn(TurnEnd::Completed);
    }
    bench.folder = 9;
    bench.claim(ClaimOutcome::Done);
    assert_eq!(bench.checked, [0, 1, 2, 9]);
}
