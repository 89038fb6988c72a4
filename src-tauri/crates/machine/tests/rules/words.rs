//! The user's words reach the agent and the reviewer, with the weight that they had.

use goal_loop_machine::*;
use goal_loop_protocol::*;

use crate::bench::{Bench, with_a_check};

fn steered(text: &str) -> Bench {
    let mut bench = Bench::start(LoopOptions::default());
    bench.say(text);
    bench.end_turn(TurnEnd::Completed);
    bench
}

#[test]
fn a_compaction_before_the_prompt_is_acknowledged_still_brings_the_steering_back() {
    let mut bench = steered("Use Python.");
    bench.accepts_prompts = false;
    bench.end_turn(TurnEnd::Completed);
    bench.agent(AgentEvent::Compacted);
    bench.end_turn(TurnEnd::Completed);
    assert!(bench.prompts.last().unwrap().contains("Use Python."));
}

#[test]
fn steering_does_not_outrank_a_goal_that_was_written_after_it() {
    let mut bench = steered("Use Python.");
    let options = LoopOptions { goal: Some("Write it in Rust.".into()), ..Default::default() };
    bench.user(Command::EditLoop(LoopChanges { options, finish_by: None }));
    let evidence = Evidence { diff: None, last_tools: Vec::new() };
    let prompt = review_prompt(bench.session.open_loop().unwrap(), &evidence);
    assert!(prompt.split_once("Use Python.").unwrap().1.contains("rewrote the goal"), "{prompt}");
}

#[test]
fn only_the_reply_to_blocked_may_replace_the_loop_even_when_it_is_retried() {
    let start = || Input::Tool(ToolUse::Start { goal: "H".into(), loop_prompt: "".into(), checks: vec![] });
    let refused_reply = || {
        let mut bench = Bench::start(LoopOptions::default());
        bench.claim(ClaimOutcome::Blocked);
        bench.accepts_prompts = false;
        bench.say("Do H instead.");
        bench.fail(FaultKind::Passing);
        bench.accepts_prompts = true;
        bench
    };

    let mut bench = refused_reply();
    bench.wait();
    assert!(bench.try_feed(start()).is_ok());

    let mut bench = refused_reply();
    bench.user(Command::Withdraw(bench.session.outbox[0].id));
    bench.wait();
    bench.user(Command::Say { text: "Mind the tests.".into(), now: true });
    assert!(bench.try_feed(start()).is_err());
}

#[test]
fn a_loop_that_replaces_a_blocked_one_keeps_the_users_limits_and_checks() {
    let mut bench =
        Bench::start(LoopOptions { cap: Some(4), max_cost: Some(Dollars(2.0)), ..with_a_check() });
    bench.claim(ClaimOutcome::Blocked);
    bench.say("Do H instead.");
    bench.feed(Input::Tool(ToolUse::Start { goal: "H".into(), loop_prompt: "".into(), checks: vec![] }));
    let view = bench.view();
    assert_eq!((&*view.goal, view.cap, view.budget.cost, &*view.checks[0].command), ("H", 4, 2.0, "make"));
}

#[test]
fn no_turn_follows_an_interrupt_until_the_next_message_brings_the_queued_ones() {
    let mut bench = Bench::start(LoopOptions::default());
    bench.say("First.");
    bench.user(Command::Interrupt);
    assert_eq!((bench.prompts.len(), bench.session.outbox[0].delivery), (1, Delivery::Held));

    bench.say("Second.");
    bench.end_turn(TurnEnd::Completed);
    assert_eq!(bench.prompts[1..], ["First.", "Second."]);
}
