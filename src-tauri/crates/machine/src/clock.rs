//! Time, deadlines and budgets.

use goal_loop_protocol::*;

use crate::{
    Input, Job, Session, Step,
    goal::Topic,
    lifecycle::SWITCHED_OFF,
    state::{Background, Link, Why, Work},
};

#[derive(Clone, Copy, PartialEq)]
enum Timer {
    AgentStart,
    InterruptGrace,
    Silence,
    Request,
    Backoff,
    Wait,
    Background,
    Budget,
    IdleClose,
}

impl Session {
    /// When the machine next needs an [`Input::Tick`].
    pub fn deadline(&self, settings: &Settings) -> Option<Millis> {
        self.timers(&settings.timing).into_iter().map(|(at, _)| at).min()
    }

    fn timers(&self, timing: &Timing) -> Vec<(Millis, Timer)> {
        let work = match &self.work {
            Work::Turn(turn) => match turn.interrupt {
                Some(interrupt) => Some((interrupt.until, Timer::InterruptGrace)),
                None if self.agent_is_asking() => None,
                None if turn.tool_running => Some((turn.last_event + timing.tool_silence.0, Timer::Silence)),
                None => Some((turn.last_event + timing.silence.0, Timer::Silence)),
            },
            Work::Job { job: Job::Review { .. }, last_event, .. } => {
                Some((last_event + timing.silence.0, Timer::Silence))
            }
            Work::Job { .. } => None,
            Work::Idle { since } => {
                let unused = matches!(self.link, Link::Up | Link::Outdated)
                    && !self.is_live()
                    && !self.agent_is_asking()
                    && !matches!(self.background, Background::Awaited { .. });
                unused.then_some((since + timing.idle_close.0, Timer::IdleClose))
            }
        };
        let start = match self.link {
            Link::Starting { until } => Some((until, Timer::AgentStart)),
            _ => None,
        };
        let background = match self.background {
            Background::Awaited { until } if self.turn().is_none() => Some((until, Timer::Background)),
            _ => None,
        };
        let budget = self.open_loop().filter(|_| self.budgets_bind()).map(|open| (open.budget, open.spend));
        let time_left =
            budget.filter(|_| self.is_working()).map(|(budget, spend)| budget.time_ms - spend.time_ms);
        [
            work,
            start,
            background,
            self.requests.iter().map(|request| request.approval.until).min().map(|at| (at, Timer::Request)),
            self.troubles.backoff.as_ref().map(|backoff| (backoff.until, Timer::Backoff)),
            self.running_wait().map(|(_, _, until)| (until, Timer::Wait)),
            time_left.map(|left| (self.clock + left, Timer::Budget)),
            budget.and_then(|(budget, _)| budget.finish_by).map(|at| (at, Timer::Budget)),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// Whether something runs, or may start, that a spent budget must stop. A turn that the user
    /// begins while the loop is paused is their own affair.
    fn budgets_bind(&self) -> bool {
        self.is_live()
            || match &self.work {
                Work::Turn(turn) => turn.metered && turn.interrupt.is_none(),
                Work::Job { job: Job::Checks { .. } | Job::Review { .. }, .. } => true,
                _ => self.background != Background::None,
            }
    }

    /// Whether this moment counts as working time.
    fn is_working(&self) -> bool {
        let busy = !self.is_idle() || matches!(self.link, Link::Starting { .. });
        busy && self.budgets_bind() && !self.agent_is_asking()
    }
}

impl Step<'_> {
    pub(crate) fn pass_time(&mut self, input: &Input) {
        let elapsed = (self.now - self.session.clock).max(0);
        let asleep = match input {
            Input::Recover { .. } => elapsed,
            Input::Tick { asleep } => elapsed.min(*asleep),
            _ => 0,
        };
        let session = &mut self.session;
        if session.is_working()
            && let Some(goal_loop) = session.open_loop_mut()
        {
            goal_loop.spend.time_ms += elapsed - asleep;
        }
        session.clock = self.now;
        if asleep > 0 && !matches!(input, Input::Recover { .. }) {
            session.postpone(asleep);
        }
    }

    pub(crate) fn fire_deadlines(&mut self) {
        let timing = self.world.settings.timing;
        // Firing one timer can clear another, so each is looked up afresh.
        for (_, timer) in self.session.timers(&timing) {
            if self.session.timers(&timing).iter().any(|(at, due)| *due == timer && *at <= self.now) {
                self.fire(timer);
            }
        }
    }

    fn fire(&mut self, timer: Timer) {
        match timer {
            Timer::AgentStart => self.start_timed_out(),
            Timer::InterruptGrace => {
                if let Some(interrupt) = self.session.turn().and_then(|turn| turn.interrupt) {
                    self.out.notice(
                        Level::Warning,
                        "The agent ignored the interrupt, so its processes were ended.",
                    );
                    self.lose_turn(interrupt.why);
                }
            }
            Timer::Silence if self.session.turn().is_some() => self.interrupt(Why::Silence),
            Timer::Silence => self.cut_review_short("It went silent."),
            Timer::Request => self.expire_requests(),
            Timer::Backoff => self.end_backoff(),
            Timer::Wait => {
                if let Some((spec, ..)) = self.session.running_wait() {
                    self.wait_timed_out(&spec.clone());
                }
            }
            Timer::Background => {
                self.session.background = Background::Overdue;
                self.folder_may_have_changed(false);
                if let Some(goal_loop) = self.session.open_loop_mut() {
                    goal_loop.tell(
                        Topic::Wait,
                        "Your background subagents are overdue. Check on them or stop them.",
                    );
                }
            }
            Timer::IdleClose => self.close_agent(),
            // Checked after every input.
            Timer::Budget => {}
        }
    }

    pub(crate) fn spend(&mut self, Usage { tokens, cache_reads, cost }: Usage) {
        // The turn that Stop cut short reports its spend after the loop has ended.
        let hushed = self.session.hushed;
        if let Some(goal_loop) = self.session.goal_loop.as_mut().filter(|last| last.is_open() || hushed) {
            let spend = &mut goal_loop.spend;
            spend.tokens = spend.tokens.saturating_add(tokens).saturating_add(cache_reads / 10);
            if let Some(cost) = cost.filter(|cost| cost.is_finite() && *cost > 0.0) {
                spend.cost = Some((Dollars(spend.cost.unwrap_or_default()) + Dollars(cost)).0);
            }
        }
    }

    pub(crate) fn enforce_limits(&mut self) {
        if self.session.is_live() {
            if let Some(turn) = self.session.turn_mut() {
                turn.metered = true;
            }
            if !self.world.settings.enabled {
                self.pause(Reason::User, SWITCHED_OFF);
            }
        }
        let Some(goal_loop) = self.session.open_loop().filter(|_| self.session.budgets_bind()) else {
            return;
        };
        let Some(spent) = goal_loop.spent_budget(self.now) else { return };
        if goal_loop.reason() != Some(Reason::Budget) {
            self.pause(Reason::Budget, format!("{spent} Raise it to carry on."));
            self.hold_messages();
            self.cancel_wait();
        }
        self.halt_work(Why::Budget);
        if self.session.turn().is_none() && self.session.background != Background::None {
            self.close_agent();
        }
    }
}

impl Session {
    /// Moves the timers that measure the agent or the user. Resets and declared waits keep wall time.
    fn postpone(&mut self, asleep: Millis) {
        match &mut self.work {
            Work::Turn(turn) => {
                turn.last_event += asleep;
                if let Some(interrupt) = &mut turn.interrupt {
                    interrupt.until += asleep;
                }
            }
            Work::Job { last_event, .. } => *last_event += asleep,
            Work::Idle { .. } => {}
        }
        if let Link::Starting { until } = &mut self.link {
            *until += asleep;
        }
        if let Background::Awaited { until } = &mut self.background {
            *until += asleep;
        }
        if let Some(since) = &mut self.troubles.failing_since {
            *since += asleep;
        }
        for request in &mut self.requests {
            request.approval.until += asleep;
        }
    }
}
