// Generated from the protocol crate. Do not edit.

/**
 * Ends a paused loop as done on the agent's claim, without the reviewer's proof.
 */
export type Accept = { id: string, };

/**
 * Who pays for an agent's requests.
 */
export type Account = "subscription" | "api_key" | "unknown";

/**
 * What a session is doing at this moment.
 */
export type Activity = "idle" | "starting" | "turn" | "interrupting" | "checkpoint" | "checks" | "review";

export type AgentInfo = { name: string, title: string, 
/**
 * Where it was found. None when it is not installed.
 */
path: string | null, account: Account, install_command: string | null, sign_in_command: string | null, };

/**
 * Another ACP agent, or another program for a built-in one.
 */
export type AgentSettings = { 
/**
 * The program and its arguments.
 */
command: Array<string>, };

/**
 * `answers` has one text for each of the approval's questions.
 */
export type Answer = { id: string, approval: number, allow: boolean, answers?: Array<string>, };

/**
 * A code for programs, and a sentence for people that names the cause and the remedy.
 */
export type ApiError = { code: ErrorCode, message: string, };

/**
 * Copies the worktree's result into the user's folder. A conflict changes nothing.
 */
export type ApplyWorktree = { id: string, };

/**
 * Something that waits for a person's yes or no, or for answers when it has questions.
 */
export type Approval = { id: number, title: string, 
/**
 * The command, the paths or the arguments, in full.
 */
detail: string, questions: Array<Question>, 
/**
 * When it is denied if nobody has answered.
 */
until: number, };

export type ApprovalOutcome = "allowed" | "denied" | "unanswered";

/**
 * Replies with the new session.
 */
export type Branch = { id: string, };

export type Budget = { time_ms: number, tokens: number, cost: number, finish_by: number | null, };

export type ChangeCount = { files: number, added: number, removed: number, };

export type ChangeKind = "added" | "modified" | "deleted";

export type Check = { command: string, 
/**
 * The latest result, without its output.
 */
last: CheckResult | null, };

export type CheckOutcome = "passed" | "failed" | "timed_out" | "not_found";

export type CheckPhase = "baseline" | "quick" | "claim";

export type CheckResult = { command: string, outcome: CheckOutcome, exit_code: number | null, time_ms: number, 
/**
 * The end of what it printed.
 */
output: string, };

export type Checkpoint = { 
/**
 * Such as `c12`.
 */
id: string, 
/**
 * The number that also names it: 0 before the loop, N at the end of iteration N.
 */
iteration: number | null, label: string, tree: string, };

export type ClaimOutcome = "done" | "blocked";

export type Configure = { id: string, title?: string, archived?: boolean, permissions?: Permissions, 
/**
 * Empty for the agent's default.
 */
model?: string, checkpoints?: boolean, };

/**
 * Needs confirmation when a worktree holds unapplied work.
 */
export type Delete = { id: string, };

export type Delivery = "queued" | "held" | "in_doubt";

/**
 * Opens a scratch folder and runs a loop on the built-in scripted agent.
 */
export type Demo = { tether?: string, };

export type DeniedRequest = { at: number, title: string, detail: string, outcome: ApprovalOutcome, };

/**
 * Edits that could weaken the proof come first.
 */
export type Diff = { files: Array<FileChange>, 
/**
 * Some patches were cut or left out for size.
 */
truncated: boolean, 
/**
 * A sentence on the work that it lacks, because checkpoints were off.
 */
gap: string | null, };

/**
 * Needs confirmation when it holds unapplied work.
 */
export type DiscardWorktree = { id: string, };

/**
 * The bedtime check. Spends no tokens.
 */
export type Doctor = { session: SessionOptions, goal_loop?: LoopOptions, };

/**
 * US dollars, written like `50` or `$12.50`.
 */
export type Dollars = string;

/**
 * Changes an open loop. A new goal or new checks void earlier proof. A raised cap or budget
 * resumes a loop that paused for it.
 */
export type EditLoop = { id: string, changes: LoopOptions, };

export type Entry = { 
/**
 * Rises within a session. An entry that changes is sent again under the same id.
 */
id: number, at: number, 
/**
 * The tool entry of the subagent that this belongs to.
 */
parent: number | null, body: EntryBody, };

export type EntryBody = { "kind": "user", text: string, } | { "kind": "assistant", text: string, } | { "kind": "thinking", text: string, } | { "kind": "tool" } & ToolCall | { "kind": "plan", steps: Array<PlanStep>, } | { "kind": "loop_started", goal: string, by_agent: boolean, } | { "kind": "goal_edited", goal: string, checks: Array<string>, } | { "kind": "iteration", number: number, cap: number, retry: boolean, prompt: string, } | { "kind": "claim", outcome: ClaimOutcome, summary: string, } | { "kind": "checks", iteration: number, phase: CheckPhase, results: Array<CheckResult>, } | { "kind": "review", iteration: number, reviewer: string, met: boolean, reason: string, } | { "kind": "verdict", iteration: number, verdict: Verdict, summary: string, tokens: number, time_ms: number, } | { "kind": "checkpoint" } & Checkpoint | { "kind": "approval", title: string, detail: string, outcome: ApprovalOutcome, } | { "kind": "state", state: State, reason: Reason | null, detail: string | null, until: number | null, proof: Array<Proof>, } | { "kind": "notice", level: Level, text: string, };

export type ErrorCode = "invalid" | "not_found" | "refused" | "at_cap" | "over_budget" | "needs_confirmation" | "failed" | "unreachable";

export type Event = { "type": "snapshot" } & Snapshot | { "type": "session", session: SessionView, } | { "type": "deleted", session: string, } | { "type": "entry", session: string, entry: Entry, } | { "type": "text", session: string, entry: number, offset: number, text: string, } | { "type": "settings", settings: SettingsView, } | { "type": "sleep_lock", problem: string | null, };

export type FileChange = { path: string, kind: ChangeKind, added: number, removed: number, binary: boolean, proof_edit: ProofEdit | null, 
/**
 * This file's part of a unified diff, headers included. Empty when it was left out for size.
 */
patch: string, };

/**
 * One line of the bedtime check.
 */
export type Finding = { topic: string, health: Health, text: string, };

export type FolderInfo = { 
/**
 * The canonical path.
 */
dir: string, suggested_checks: Array<string>, is_git: boolean, has_uncommitted_changes: boolean, 
/**
 * A session with an open loop in this folder.
 */
open_loop: string | null, 
/**
 * Why checkpoints cannot be taken here.
 */
too_large: string | null, };

/**
 * What one checkpoint (a number or an id) changed. Without one, all changes since checkpoint 0.
 */
export type GetDiff = { id: string, checkpoint?: string, };

export type GetReport = { id: string, };

export type GetSession = { id: string, };

export type HandOver = { id: string, agent: string, };

export type Health = "ok" | "warning" | "problem";

export type InspectFolder = { dir: string, };

/**
 * Interrupts the turn, and pauses the loop until the next message.
 */
export type Interrupt = { id: string, };

export type IterationReport = { 
/**
 * 0 is the baseline.
 */
number: number, started_at: number, 
/**
 * None while it runs.
 */
verdict: Verdict | null, summary: string, checks: Array<CheckResult>, 
/**
 * The reviewer's reason.
 */
review: string | null, checkpoint: string | null, changes: ChangeCount | null, tokens: number, time_ms: number, };

export type Level = "info" | "warning" | "error";

export type ListAgents = Record<symbol, never>;

/**
 * Starts the agent to ask it. Spends no tokens.
 */
export type ListModels = { agent: string, };

/**
 * Newest first. `before` is the `updated_at` of the last one of the page before. Without
 * `archived`, both kinds are listed.
 */
export type ListSessions = { before?: number, limit?: number, archived?: boolean, query?: string, };

/**
 * How to run a loop. What is left out comes from the settings at a start, and stays as it is in an edit.
 */
export type LoopOptions = { goal?: string, loop_prompt?: string, cap?: number, checks?: Array<string>, review?: ReviewMode, 
/**
 * An agent's name; empty for the session's own agent.
 */
reviewer?: string, max_time?: Span, max_tokens?: Tokens, max_cost?: Dollars, 
/**
 * A time of day such as `07:00` or `7am`, or a full timestamp; empty for none.
 */
until?: string, stall?: number, fallback?: Array<string>, fresh?: boolean, };

export type LoopView = { goal: string, loop_prompt: string, state: State, reason: Reason | null, 
/**
 * Why it is in this state, and what to do about it.
 */
detail: string | null, 
/**
 * When the wait ends at the latest. Set exactly when the state is `waiting`.
 */
until: number | null, iteration: number, cap: number, 
/**
 * What Resume adds at the cap: the cap that the loop began with.
 */
original_cap: number, 
/**
 * Resuming is refused until the cap is raised.
 */
at_cap: boolean, 
/**
 * Resuming is refused until a budget is raised.
 */
over_budget: boolean, 
/**
 * The agent has claimed the goal done, and the user may accept that as it stands.
 */
can_accept: boolean, budget: Budget, spend: Spend, checks: Array<Check>, review: ReviewMode, reviewer: string | null, fallback: Array<string>, fresh: boolean, proof: Array<Proof>, 
/**
 * The agent's own account of the work, from its last claim.
 */
summary: string | null, started_at: number, };

export type MarkSeen = { id: string, };

export type ModelInfo = { id: string, title: string, };

export type Numbered = { 
/**
 * Rises. A client that falls too far behind gets a new snapshot.
 */
seq: number, event: Event, };

/**
 * Opens a session, and starts a loop in it when one is given. Bad input opens nothing.
 */
export type Open = { session: SessionOptions, goal_loop?: LoopOptions, 
/**
 * See [`Subscription::tether`].
 */
tether?: string, 
/**
 * Nobody is at a terminal, so requests are denied at once unless an app is open.
 */
unattended?: boolean, };

/**
 * A message in the outbox. It moves to the transcript when the agent has it.
 */
export type OutboxMessage = { id: number, text: string, delivery: Delivery, };

export type Pause = { id: string, };

export type Permissions = "ask" | "edits" | "auto" | "full";

export type PlanStep = { text: string, status: StepStatus, };

export type Proof = "checks" | "review";

/**
 * Why an edit could weaken the proof.
 */
export type ProofEdit = "test" | "check";

export type Question = { text: string, options: Array<string>, multiple: boolean, };

/**
 * Sets a higher cap, and resumes a loop that the cap was holding.
 */
export type RaiseCap = { id: string, cap: number, };

export type Reason = "limit" | "retry" | "agent" | "approval" | "user" | "cap" | "budget" | "error" | "interrupted" | "blocked" | "stalled" | "review" | "done" | "stopped";

export type RecentFolders = Record<symbol, never>;

/**
 * Pairs each request's `type` with its reply, for TypeScript.
 */
export type Reply = { "type": "open", "reply": SessionView } | { "type": "demo", "reply": SessionView } | { "type": "start_loop", "reply": SessionView } | { "type": "edit_loop", "reply": SessionView } | { "type": "say", "reply": SessionView } | { "type": "send_now", "reply": SessionView } | { "type": "withdraw", "reply": SessionView } | { "type": "resend", "reply": SessionView } | { "type": "interrupt", "reply": SessionView } | { "type": "pause", "reply": SessionView } | { "type": "resume", "reply": SessionView } | { "type": "stop", "reply": SessionView } | { "type": "raise_cap", "reply": SessionView } | { "type": "accept", "reply": SessionView } | { "type": "answer", "reply": SessionView } | { "type": "configure", "reply": SessionView } | { "type": "mark_seen", "reply": SessionView } | { "type": "delete", "reply": null } | { "type": "branch", "reply": SessionView } | { "type": "hand_over", "reply": SessionView } | { "type": "apply_worktree", "reply": SessionView } | { "type": "discard_worktree", "reply": SessionView } | { "type": "get_session", "reply": SessionView } | { "type": "list_sessions", "reply": Array<SessionView> } | { "type": "transcript", "reply": Array<Entry> } | { "type": "get_diff", "reply": Diff } | { "type": "restore", "reply": Checkpoint } | { "type": "get_report", "reply": Report } | { "type": "list_agents", "reply": Array<AgentInfo> } | { "type": "list_models", "reply": Array<ModelInfo> } | { "type": "inspect_folder", "reply": FolderInfo } | { "type": "recent_folders", "reply": Array<string> } | { "type": "doctor", "reply": Array<Finding> } | { "type": "set_setting", "reply": SettingsView };

export type Report = { session: SessionView, iterations: Array<IterationReport>, 
/**
 * Since checkpoint 0, without patches. None when there are no checkpoints.
 */
changes: Array<FileChange> | null, 
/**
 * A sentence on the work that `changes` lacks, because checkpoints were off.
 */
gap: string | null, waits: Array<WaitReport>, denied: Array<DeniedRequest>, 
/**
 * Hand-overs, restores, fresh contexts and warnings.
 */
notes: Array<string>, 
/**
 * All of the above.
 */
markdown: string, };

export type Request = { "type": "open" } & Open | { "type": "demo" } & Demo | { "type": "start_loop" } & StartLoop | { "type": "edit_loop" } & EditLoop | { "type": "say" } & Say | { "type": "send_now" } & SendNow | { "type": "withdraw" } & Withdraw | { "type": "resend" } & Resend | { "type": "interrupt" } & Interrupt | { "type": "pause" } & Pause | { "type": "resume" } & Resume | { "type": "stop" } & Stop | { "type": "raise_cap" } & RaiseCap | { "type": "accept" } & Accept | { "type": "answer" } & Answer | { "type": "configure" } & Configure | { "type": "mark_seen" } & MarkSeen | { "type": "delete" } & Delete | { "type": "branch" } & Branch | { "type": "hand_over" } & HandOver | { "type": "apply_worktree" } & ApplyWorktree | { "type": "discard_worktree" } & DiscardWorktree | { "type": "get_session" } & GetSession | { "type": "list_sessions" } & ListSessions | { "type": "transcript" } & Transcript | { "type": "get_diff" } & GetDiff | { "type": "restore" } & Restore | { "type": "get_report" } & GetReport | { "type": "list_agents" } & ListAgents | { "type": "list_models" } & ListModels | { "type": "inspect_folder" } & InspectFolder | { "type": "recent_folders" } & RecentFolders | { "type": "doctor" } & Doctor | { "type": "set_setting" } & SetSetting;

export type Resend = { id: string, message: number, };

/**
 * Replies with the checkpoint that undoes it.
 */
export type Restore = { id: string, checkpoint: string, };

export type Resume = { id: string, };

export type ReviewMode = "claim" | "every-turn" | "off";

export type Say = { id: string, text: string, now?: boolean, };

/**
 * Interrupts the turn to deliver a queued message.
 */
export type SendNow = { id: string, message: number, };

/**
 * How to open a session. What is left out comes from the settings.
 */
export type SessionOptions = { 
/**
 * An absolute path.
 */
dir: string, agent?: string, model?: string, permissions?: Permissions, approval_timeout?: Span, checkpoints?: boolean, worktree?: boolean, };

export type SessionView = { id: string, title: string, agent: string, model: string | null, dir: string, permissions: Permissions, account: Account, checkpoints: boolean, worktree: Worktree | null, activity: Activity, 
/**
 * The open loop, or else the last one.
 */
goal_loop: LoopView | null, outbox: Array<OutboxMessage>, approvals: Array<Approval>, 
/**
 * The loop paused or ended by itself, and nobody has looked since.
 */
unseen: boolean, archived: boolean, created_at: number, updated_at: number, };

/**
 * Writes one value to `settings.toml`, keeping its comments. `key` is dotted, as in
 * `timing.silence`, and null removes it.
 */
export type SetSetting = { key: string, value: unknown, };

export type Settings = { 
/**
 * The "Goal loop" row. Off: the tools are refused, no loop starts, and live loops pause.
 */
enabled: boolean, 
/**
 * Empty for the first agent that is installed.
 */
agent: string, cap: number, review: ReviewMode, 
/**
 * Empty for the session's own agent.
 */
reviewer: string, fallback: Array<string>, permissions: Permissions, approval_timeout: Span, max_time: Span, max_tokens: Tokens, max_cost: Dollars, stall: number, checkpoints: boolean, resume_after_restart: boolean, keep_awake: boolean, notifications: boolean, 
/**
 * Empty for none.
 */
webhook: string, shortcut: string, 
/**
 * Hold the shortcut system-wide even when there is nothing to peek at.
 */
shortcut_always: boolean, theme: Theme, timing: Timing, agents: { [key in string]: AgentSettings }, };

export type SettingsView = { values: Settings, path: string, 
/**
 * Why the file was not read. The last good values stay in force.
 */
error: string | null, };

export type Snapshot = { version: string, 
/**
 * Every session that has an open loop or is unseen, and the newest of the rest.
 */
sessions: Array<SessionView>, settings: SettingsView, 
/**
 * Why the machine cannot be kept awake for the live loops.
 */
sleep_lock_problem: string | null, };

/**
 * A length of time, written like `90s`, `10m` or `1h 30m`.
 */
export type Span = string;

export type Spend = { 
/**
 * Working time. Waiting and sleep are free.
 */
time_ms: number, 
/**
 * Cache reads count at a tenth.
 */
tokens: number, 
/**
 * Dollars, where an API key pays and the agent reports cost.
 */
cost: number | null, };

export type StartLoop = { id: string, goal_loop: LoopOptions, };

export type State = "active" | "waiting" | "paused" | "ended";

export type StepStatus = "pending" | "in_progress" | "completed";

export type Stop = { id: string, };

export type Theme = "system" | "light" | "dark";

export type Timing = { retry_first: Span, retry_longest: Span, retry_for: Span, silence: Span, tool_silence: Span, check_timeout: Span, background_wait: Span, 
/**
 * An idle agent's process is closed after this long, and resumed on demand.
 */
idle_close: Span, };

/**
 * A count of tokens, written like `500k` or `30M`.
 */
export type Tokens = string;

export type ToolCall = { tool: ToolKind, 
/**
 * One line: the command, the path or the tool's name.
 */
title: string, status: ToolStatus, 
/**
 * The full command or arguments.
 */
input: string, output: string, 
/**
 * A unified diff, for an edit.
 */
diff: string | null, };

export type ToolKind = "command" | "read" | "edit" | "search" | "fetch" | "subagent" | "goal" | "other";

export type ToolStatus = "running" | "done" | "failed";

/**
 * Oldest first: the entries just after `after`, or else the last ones before `before`.
 * With `query`, only those that hold that text.
 */
export type Transcript = { id: string, before?: number, after?: number, limit?: number, query?: string, };

export type Verdict = "progress" | "nothing_new" | "checks_failed" | "rejected" | "waited" | "blocked" | "interrupted" | "unjudged" | "done";

export type WaitReport = { at: number, reason: Reason, detail: string, time_ms: number, };

export type Withdraw = { id: string, message: number, };

export type Worktree = { 
/**
 * The user's own folder, which the result is applied to.
 */
origin: string, path: string, branch: string, 
/**
 * The commit that the agent's work starts from.
 */
base: string, 
/**
 * Whether the user's uncommitted changes were copied in.
 */
carried_changes: boolean, state: WorktreeState, };

export type WorktreeState = "open" | "applied" | "discarded";
