//! Money adds up as it does on a bill.

use goal_loop_machine::*;
use goal_loop_protocol::*;

use crate::bench::Bench;

fn charged(costs: &[f64]) -> LoopView {
    let mut bench = Bench::start(LoopOptions { max_cost: Some(Dollars(1.0)), ..Default::default() });
    for cost in costs {
        bench.feed(Input::Spent(Usage { cost: Some(*cost), ..Usage::default() }));
    }
    bench.view()
}

#[test]
fn ten_dimes_spend_a_dollar() {
    assert_eq!(charged(&[0.1; 9]).state, State::Active);
    let view = charged(&[0.1; 10]);
    assert_eq!((view.spend.cost, view.reason), (Some(1.0), Some(Reason::Budget)));
}

#[test]
fn the_total_does_not_depend_on_how_the_agent_reports_it() {
    let request = 0.000_45 + 0.000_15;
    for costs in [&[request, request][..], &[request, 0.0012 - request], &[0.000_45, 0.000_75], &[0.0012]] {
        assert_eq!(charged(costs).spend.cost, Some(0.0012), "{costs:?}");
    }
}
