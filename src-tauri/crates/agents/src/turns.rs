//! Keeps turns from overlapping, and ends each exactly once.

use crate::{Event, Fault, TurnEnd};

#[derive(Default)]
pub(crate) struct Turns {
    running: Option<Turn>,
    held: Option<(u64, String)>,
}

#[derive(Default)]
struct Turn {
    /// None for a turn that the agent began.
    asked: Option<u64>,
    /// Why we told the agent to stop.
    stopped: Option<TurnEnd>,
    /// A prompt that was waiting for this turn when the interrupt came.
    withdrawn: Option<u64>,
}

impl Turns {
    pub fn hold(&mut self, turn: u64, text: String) {
        self.held = Some((turn, text));
    }

    /// The held prompt, once the agent is free for it. Its turn is then running.
    pub fn next_prompt(&mut self) -> Option<(u64, String)> {
        let (turn, text) = self.held.take_if(|_| self.running.is_none())?;
        self.running = Some(Turn { asked: Some(turn), ..Turn::default() });
        Some((turn, text))
    }

    /// The main agent is at work, which begins a turn unless one is running.
    pub fn working(&mut self) -> Option<Event> {
        self.running.is_none().then(|| {
            self.running = Some(Turn::default());
            Event::UnaskedTurn
        })
    }

    pub fn asked(&self) -> Option<u64> {
        self.running.as_ref()?.asked
    }

    pub fn interrupt(&mut self) {
        if let Some(turn) = &mut self.running {
            turn.stopped = Some(TurnEnd::Interrupted);
            turn.withdrawn = self.held.take().map(|(held, _)| held).or(turn.withdrawn);
        }
    }

    /// Makes the interrupt that the driver is about to send end the turn with this fault.
    /// False if there is no turn, or it is being stopped already.
    pub fn give_up(&mut self, fault: Fault) -> bool {
        let turn = self.running.as_mut().filter(|turn| turn.stopped.is_none());
        turn.map(|turn| turn.stopped = Some(TurnEnd::Failed(fault))).is_some()
    }

    /// `end` is the agent's own account of how the turn ended.
    pub fn end(&mut self, end: TurnEnd) -> Vec<Event> {
        let Some(turn) = self.running.take() else { return Vec::new() };
        let end = match (end, turn.stopped) {
            (TurnEnd::Interrupted, None) => TurnEnd::Failed(Fault::delivery("The agent broke off its turn.")),
            (TurnEnd::Interrupted, Some(why)) => why,
            (end, _) => end,
        };
        let withdrawn =
            turn.withdrawn.map(|held| Event::TurnEnded { turn: Some(held), end: TurnEnd::Interrupted });
        [Event::TurnEnded { turn: turn.asked, end }].into_iter().chain(withdrawn).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ended(turns: &mut Turns, end: TurnEnd) -> Vec<(Option<u64>, TurnEnd)> {
        let fields = |event| match event {
            Event::TurnEnded { turn, end } => (turn, end),
            other => panic!("{other:?}"),
        };
        turns.end(end).into_iter().map(fields).collect()
    }

    #[test]
    fn a_prompt_waits_for_an_unasked_turn() {
        let mut turns = Turns::default();
        assert!(turns.working().is_some());
        turns.hold(7, "next".into());
        assert_eq!(turns.next_prompt(), None);
        assert_eq!(ended(&mut turns, TurnEnd::Completed), [(None, TurnEnd::Completed)]);
        assert_eq!(turns.next_prompt(), Some((7, "next".into())));
        assert!(turns.working().is_none());
        assert_eq!(ended(&mut turns, TurnEnd::Completed), [(Some(7), TurnEnd::Completed)]);
        assert_eq!(ended(&mut turns, TurnEnd::Completed), []);
    }

    #[test]
    fn an_interrupt_also_ends_the_prompt_that_waits() {
        let mut turns = Turns::default();
        turns.working();
        turns.hold(7, "next".into());
        turns.interrupt();
        turns.interrupt();
        let both = [(None, TurnEnd::Interrupted), (Some(7), TurnEnd::Interrupted)];
        assert_eq!(ended(&mut turns, TurnEnd::Interrupted), both);
        assert_eq!(turns.next_prompt(), None);
    }

    #[test]
    fn a_turn_that_was_given_up_has_failed() {
        let (mut turns, fault) = (Turns::default(), Fault::delivery("endless retries"));
        turns.working();
        assert!(turns.give_up(fault.clone()) && !turns.give_up(fault.clone()));
        assert_eq!(ended(&mut turns, TurnEnd::Interrupted), [(None, TurnEnd::Failed(fault))]);
    }
}
