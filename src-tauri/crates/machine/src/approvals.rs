//! Requests that need a person. Silence is never consent.

use goal_loop_protocol::*;

use crate::{
    Effect, Step,
    state::{Presence, Request, Subject},
};

const UNANSWERED: &str = "Nobody is there to answer, so this was denied. Do not ask again: carry on another \
                          way, use your own judgement, or report that you are blocked.";
const DENIED: &str = "The user denied this.";

impl Step<'_> {
    pub(crate) fn ask(&mut self, title: String, detail: String, questions: Vec<Question>, subject: Subject) {
        let until = self.now + self.session.approval_timeout.0;
        let approval = Approval { id: self.session.next_ticket(), title, detail, questions, until };
        let request = Request { approval, subject };
        let nobody_there = match self.session.presence {
            Presence::Here => false,
            Presence::Away => true,
            Presence::NoTerminal => !self.world.app_is_open,
        };
        if nobody_there {
            return self.resolve(request, ApprovalOutcome::Unanswered, Vec::new());
        }
        // One notification covers a burst of requests.
        if self.session.requests.is_empty() {
            let body = request.approval.title.clone();
            self.out.effects.push(Effect::Notify { title: "Approval needed".into(), body });
        }
        self.session.requests.push(request);
    }

    pub(crate) fn answer(&mut self, id: u64, allow: bool, answers: Vec<String>) -> ApiResult<()> {
        let request = self.take_requests(|request| request.approval.id == id).pop().ok_or_else(|| {
            ApiError::not_found(format!("Request {id} is not open. It has been answered or has timed out."))
        })?;
        let questions = request.approval.questions.len();
        if allow && answers.len() != questions {
            return Err(ApiError::invalid(format!(
                "This request has {questions} question(s). Answer each once."
            )));
        }
        let outcome = if allow { ApprovalOutcome::Allowed } else { ApprovalOutcome::Denied };
        self.resolve(request, outcome, answers);
        Ok(())
    }

    pub(crate) fn expire_requests(&mut self) {
        let now = self.now;
        if self.session.requests.iter().any(|request| request.approval.until <= now) {
            self.session.presence = Presence::Away;
            self.deny_all_requests();
        }
    }

    pub(crate) fn deny_all_requests(&mut self) {
        for request in self.take_requests(|_| true) {
            self.resolve(request, ApprovalOutcome::Unanswered, Vec::new());
        }
    }

    pub(crate) fn drop_agent_requests(&mut self) {
        self.take_requests(|request| matches!(request.subject, Subject::Agent(_)));
    }

    pub(crate) fn drop_own_requests(&mut self) {
        self.take_requests(|request| !matches!(request.subject, Subject::Agent(_)));
    }

    pub(crate) fn take_requests(&mut self, pick: impl Fn(&Request) -> bool) -> Vec<Request> {
        let taken: Vec<_> = self.session.requests.extract_if(.., |request| pick(request)).collect();
        // Time spent waiting for a person is not the agent's silence.
        if !taken.is_empty()
            && let Some(turn) = self.session.turn_mut()
        {
            turn.last_event = self.now;
        }
        taken
    }

    fn resolve(
        &mut self,
        Request { approval, subject }: Request,
        outcome: ApprovalOutcome,
        answers: Vec<String>,
    ) {
        let allowed = outcome == ApprovalOutcome::Allowed;
        let mut detail = approval.detail;
        if allowed && !answers.is_empty() {
            let asked = approval.questions.iter().zip(&answers);
            detail = asked
                .map(|(question, answer)| format!("{} {answer}", question.text))
                .collect::<Vec<_>>()
                .join("\n");
            // An answer is the user's word on the goal, so briefs and the reviewer must have it.
            if let Some(goal_loop) = self.session.open_loop_mut() {
                goal_loop.steering.push(format!("(answering the agent) {detail}"));
            }
        }
        self.out.facts.push(EntryBody::Approval { title: approval.title, detail: detail.clone(), outcome });
        match subject {
            Subject::Agent(request) if allowed => self.out.effects.push(Effect::Allow { request, answers }),
            Subject::Agent(request) => {
                let note = if outcome == ApprovalOutcome::Denied { DENIED } else { UNANSWERED };
                self.out.effects.push(Effect::Deny { request, note: note.into() });
            }
            Subject::Checks(commands) if allowed => self.adopt_checks(commands),
            Subject::Checks(_) => {}
            Subject::WaitCommand if allowed => self.begin_wait(),
            Subject::WaitCommand => {
                // A wait that never happened does not excuse an empty iteration.
                if let Some(goal_loop) = self.session.open_loop_mut() {
                    goal_loop.tallies.empty_iterations += 1;
                }
                self.end_wait(format!(
                    "`{detail}` was not run: it was not approved. Wait for a time or a path instead."
                ));
            }
        }
    }
}
