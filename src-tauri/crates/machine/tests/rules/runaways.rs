//! Things that could go on without end, or end the night too soon.

use goal_loop_machine::*;
use goal_loop_protocol::*;

use crate::bench::Bench;

#[test]
fn an_agent_that_keeps_waking_itself_after_a_pause_or_the_end_is_closed() {
    for outcome in [ClaimOutcome::Blocked, ClaimOutcome::Done] {
        let mut bench = Bench::start(LoopOptions { review: Some(ReviewMode::Off), ..Default::default() });
        bench.claim(outcome);
        for _ in 0..3 {
            assert!(bench.agent_is_up);
            bench.now += Span::minutes(1).0;
            bench.agent(AgentEvent::UnaskedTurn);
        }
        assert!(!bench.agent_is_up);
    }
}

#[test]
fn a_limit_whose_reset_keeps_moving_is_backed_off_from_and_then_pauses() {
    for fallback in [None, Some(vec!["codex".into()])] {
        let mut bench = Bench::start(LoopOptions { fallback, ..Default::default() });
        while bench.view().state.is_live() {
            assert!(bench.prompts.len() < 40);
            bench.now += 1000;
            bench.fail(FaultKind::Limit { resets_at: bench.now + 500 });
            if bench.view().state == State::Waiting {
                bench.wait();
            }
        }
        assert_eq!((bench.view().reason, bench.view().iteration), (Some(Reason::Error), 1));
    }
}

#[test]
fn a_broken_fallback_gives_way_to_the_next() {
    let fallback = Some(vec!["codex".into(), "qwen".into()]);
    let mut bench = Bench::start(LoopOptions { fallback, ..Default::default() });
    bench.fail(FaultKind::Limit { resets_at: Span::hours(100).0 });
    bench.fail(FaultKind::SignIn);
    assert_eq!((&*bench.session.agent, bench.view().state), ("qwen", State::Active));
}

#[test]
fn raising_the_cap_resumes_even_with_a_turn_left_to_judge() {
    let review = Some(ReviewMode::EveryTurn);
    let mut bench = Bench::start(LoopOptions { cap: Some(1), review, ..Default::default() });
    bench.end_turn(TurnEnd::Completed);
    bench.verdict(false);
    bench.say("How far did you get?");
    bench.end_turn(TurnEnd::Completed);
    bench.user(Command::RaiseCap(2));
    assert_eq!(bench.view().state, State::Active);
}
