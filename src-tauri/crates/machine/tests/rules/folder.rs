//! The folder changes outside turns too. Proof, checkpoints and the stall rule must follow it.

use goal_loop_machine::*;
use goal_loop_protocol::*;

use crate::bench::{Bench, with_a_check};

const FULL_PROOF: [Proof; 2] = [Proof::Checks, Proof::Review];

fn claimed_with_subagents_at_work() -> Bench {
    let mut bench = Bench::start(with_a_check());
    bench.agent(AgentEvent::Background(true));
    bench.claim(ClaimOutcome::Done);
    bench.folder = 7;
    bench
}

#[test]
fn a_pause_and_resume_during_the_review_keeps_the_proof_of_the_checks() {
    let mut bench = Bench::start(with_a_check());
    bench.claim(ClaimOutcome::Done);
    bench.user(Command::Pause);
    bench.user(Command::Resume);
    bench.verdict(true);
    assert_eq!(bench.view().proof, FULL_PROOF);
}

#[test]
fn the_reviewer_is_shown_what_subagents_wrote_before_the_agent_died() {
    let mut bench = claimed_with_subagents_at_work();
    bench.agent(AgentEvent::Exited(Fault::delivery("killed")));
    assert!(bench.review.is_some());
    assert_eq!(bench.session.tree.as_deref(), Some("7"));
}

#[test]
fn overdue_subagents_are_ended_before_a_claim_is_judged() {
    let mut bench = claimed_with_subagents_at_work();
    bench.wait();
    assert!(bench.review.is_some() && !bench.agent_is_up);
    assert_eq!(bench.checked.last(), Some(&7));
}

#[test]
fn checks_run_again_if_the_folder_changed_while_the_reviewer_was_limited() {
    for checkpoints in [Some(true), Some(false)] {
        let mut bench = Bench::start(with_a_check());
        bench.user(Command::Configure { permissions: None, model: None, checkpoints });
        bench.claim(ClaimOutcome::Done);
        let limit = Fault::new(FaultKind::Limit { resets_at: Span::hours(5).0 }, "limit");
        bench.end_review(JobOutcome::NoVerdict(limit));
        bench.folder = 7;
        bench.wait();
        bench.verdict(true);
        assert_eq!((bench.checked.last(), &bench.view().proof[..]), (Some(&7), &FULL_PROOF[..]));
    }
}

#[test]
fn turning_checkpoints_off_during_the_review_keeps_the_proof_of_the_checks() {
    let mut bench = Bench::start(with_a_check());
    bench.claim(ClaimOutcome::Done);
    bench.user(Command::Configure { permissions: None, model: None, checkpoints: Some(false) });
    bench.verdict(true);
    assert_eq!(bench.view().proof, FULL_PROOF);
}

#[test]
fn a_claim_does_not_end_a_loop_that_the_user_has_paused() {
    let mut bench = Bench::start(LoopOptions { review: Some(ReviewMode::Off), ..Default::default() });
    bench.user(Command::Pause);
    bench.claim(ClaimOutcome::Done);
    assert_eq!(bench.view().state, State::Paused);
    bench.user(Command::Resume);
    assert_eq!(bench.view().reason, Some(Reason::Done));
}

#[test]
fn what_the_user_writes_during_a_limit_or_a_wait_is_saved_before_the_next_turn() {
    let mut bench = Bench::start(with_a_check());
    bench.fail(FaultKind::Limit { resets_at: Span::hours(5).0 });
    bench.folder = 7;
    bench.wait();
    assert!(bench.saved.contains(&7) && bench.prompts.len() == 2);

    let wait = WaitSpec { reason: "CI".into(), target: WaitTarget::Time, timeout: Span::hours(1) };
    bench.feed(Input::Tool(ToolUse::Wait(wait)));
    bench.end_turn(TurnEnd::Completed);
    bench.folder = 8;
    bench.wait();
    assert!(bench.saved.contains(&8) && bench.prompts.len() == 3);
    assert_eq!(bench.checked, [0], "checks delayed the waking");
}

#[test]
fn a_message_that_is_sent_again_gets_a_new_checkpoint() {
    let mut bench = Bench::start(LoopOptions::default());
    bench.user(Command::Stop);
    bench.accepts_prompts = false;
    bench.say("Tidy up.");
    bench.user(Command::Interrupt);
    bench.folder = 7;
    bench.user(Command::Resend(bench.session.outbox[0].id));
    assert!(bench.saved.contains(&7));
}

#[test]
fn what_a_check_writes_is_not_the_agents_progress() {
    let mut bench = Bench::start(with_a_check());
    (bench.checks_write_a_file, bench.folder) = (true, 7);
    while bench.view().state == State::Active {
        bench.end_turn(TurnEnd::Completed);
    }
    assert_eq!((bench.view().reason, bench.view().iteration), (Some(Reason::Stalled), 4));
}

#[test]
fn what_a_check_writes_does_not_excuse_rejected_claims() {
    let mut bench = Bench::start(LoopOptions { stall: Some(0), ..with_a_check() });
    bench.checks_write_a_file = true;
    while bench.view().state == State::Active {
        bench.claim(ClaimOutcome::Done);
        bench.verdict(false);
    }
    assert_eq!((bench.view().reason, bench.view().iteration), (Some(Reason::Review), 3));
}
