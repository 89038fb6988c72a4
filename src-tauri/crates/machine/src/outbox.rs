//! The user's messages, from typed to delivered.

use goal_loop_protocol::*;

use crate::{
    Job, Session, Step,
    goal::bounded,
    state::{Cause, Troubles, Why},
};

const MAX_WAITING_MESSAGES: usize = 100;

impl Session {
    pub(crate) fn next_message(&self) -> Option<&OutboxMessage> {
        self.outbox.iter().find(|message| message.delivery == Delivery::Queued)
    }

    fn is_being_delivered(&self, message: u64) -> bool {
        self.turn().is_some_and(|turn| matches!(turn.cause, Cause::Message { id, .. } if id == message))
    }
}

impl Step<'_> {
    pub(crate) fn say(&mut self, text: String, now: bool) -> ApiResult<()> {
        if bounded("message", &text)?.trim().is_empty() {
            return Err(ApiError::invalid("The message is empty. Type something to send."));
        }
        if self.session.outbox.len() >= MAX_WAITING_MESSAGES {
            let message = format!("{MAX_WAITING_MESSAGES} messages are waiting. Withdraw some, or wait.");
            return Err(ApiError::refused(message));
        }
        self.release_messages();
        let id = self.session.next_ticket();
        self.session.outbox.push(OutboxMessage { id, text, delivery: Delivery::Queued });
        self.message_queued();
        if now {
            self.make_way();
        }
        Ok(())
    }

    pub(crate) fn send_now(&mut self, id: u64) -> ApiResult<()> {
        self.resend(id)?;
        self.make_way();
        Ok(())
    }

    pub(crate) fn resend(&mut self, id: u64) -> ApiResult<()> {
        let index = self.waiting_message(id)?;
        self.session.outbox[index].delivery = Delivery::Queued;
        self.message_queued();
        Ok(())
    }

    pub(crate) fn withdraw(&mut self, id: u64) -> ApiResult<()> {
        let index = self.waiting_message(id)?;
        self.session.outbox.remove(index);
        Ok(())
    }

    fn waiting_message(&self, id: u64) -> ApiResult<usize> {
        let index = self.session.outbox.iter().position(|message| message.id == id);
        index.filter(|_| !self.session.is_being_delivered(id)).ok_or_else(|| {
            ApiError::not_found(format!("Message {id} is not waiting. It has been delivered or withdrawn."))
        })
    }

    fn message_queued(&mut self) {
        let enabled = self.world.settings.enabled;
        if let Some(goal_loop) = self.session.open_loop_mut()
            && let Some(halt) = &goal_loop.halt
            && halt.until_message
            && enabled
        {
            goal_loop.answering_block = halt.reason == Reason::Blocked;
            self.resume();
        }
        // A message that is sent again may follow its first checkpoint by days.
        self.session.saved_for = None;
        if !self.session.is_live() {
            self.session.troubles = Troubles::default();
        }
        // The message voids the claim, so judging it further is waste.
        if let Some(Job::Review { .. } | Job::Checks { phase: CheckPhase::Claim, .. }) = self.session.job() {
            self.cancel_job();
        }
    }

    /// Clears what stands before the queued messages, which then go out in order.
    fn make_way(&mut self) {
        self.end_backoff();
        self.halt_work(Why::User);
    }

    /// Keeps queued messages from going out until the user acts.
    pub(crate) fn hold_messages(&mut self) {
        self.move_messages(Delivery::Queued, Delivery::Held);
    }

    pub(crate) fn release_messages(&mut self) {
        self.move_messages(Delivery::Held, Delivery::Queued);
    }

    fn move_messages(&mut self, from: Delivery, to: Delivery) {
        self.session.outbox.iter_mut().filter(|message| message.delivery == from).for_each(|message| {
            message.delivery = to;
        });
    }

    pub(crate) fn message_delivered(&mut self, id: u64, text: String) {
        self.session.outbox.retain(|message| message.id != id);
        if let Some(goal_loop) = self.session.open_loop_mut() {
            goal_loop.steering.push(text.clone());
            goal_loop.answering_block = false;
            goal_loop.tallies.empty_iterations = 0;
        }
        self.out.facts.push(EntryBody::User { text });
    }

    pub(crate) fn message_in_doubt(&mut self, id: u64) {
        if let Some(message) = self.session.outbox.iter_mut().find(|message| message.id == id) {
            message.delivery = Delivery::InDoubt;
        }
    }
}
