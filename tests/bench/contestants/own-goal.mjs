// Each agent's own /goal, run headless, with the settings that suit an unattended night best.

import { rawTool, say } from "../../support/model/index.mjs";
import { Child } from "./child.mjs";
import { CODEX_THREAD, configureQwen, hostClaude, hostCodex } from "./protocols.mjs";

const LONGEST_COMMAND_MS = 600_000;

/** A turn's end is its claim, and a second model reads the transcript. A cap is a phrase in the goal. */
function claude() {
  let agent;
  let finding;
  const host = (world, { dollars }, args, prompt) =>
    new Promise((resolve) => {
      const onMessage = ({ type, is_error, subtype, terminal_reason }) => {
        if (type !== "result") return;
        if (subtype === "error_max_budget_usd") resolve("stopped by its budget");
        else if (is_error) resolve(`failed (${terminal_reason})`);
        else resolve(finding?.unfinished ? "stopped by its cap" : finding?.ok ? "done" : "gave up");
      };
      finding = undefined;
      agent = hostClaude(world, [...args, ...(dollars ? ["--max-budget-usd", `${dollars}`] : [])], {
        env: { CLAUDE_CODE_RETRY_WATCHDOG: "1" },
        onMessage,
      });
      agent.prompt(prompt);
    });
  return {
    run: (world, task) =>
      host(world, task, [], `/goal ${task.goal}${task.cap ? ` Or stop after ${task.cap} turns.` : ""}`),
    resume: (world, task) => host(world, task, ["--continue"], "Carry on."),
    kill: () => agent.kill(),
    claim: [],
    waitFor: (command) => rawTool("Bash", { command, timeout: LONGEST_COMMAND_MS }),
    isJudge: ({ prompt }) => prompt.includes("stopping condition"),
    judge(met, { prompt }, { cap }) {
      const unfinished = !met && Number(/Turns worked since [^:]+: (\d+)/.exec(prompt)?.[1]) >= cap;
      finding = { parts: [], failing: "none", ok: met || unfinished, reason: "I looked.", unfinished };
      return say(JSON.stringify(finding));
    },
  };
}

/** The model's word ends the goal. It has a token budget and no cap. */
function codex() {
  const retries = ["request", "stream"].flatMap((kind) => ["-c", `model_providers.scripted.${kind}_max_retries=100`]);
  let agent;
  let threadId;
  function host(world, begin) {
    let status = "active";
    return new Promise((resolve, reject) => {
      const onMessage = ({ method, params }) => {
        if (method === "thread/goal/updated") status = params.goal.status;
        if (method !== "turn/completed") return;
        // The goal's new status can follow the end of the turn.
        setTimeout(() => status !== "active" && resolve(status === "complete" ? "done" : `stopped (${status})`), 500);
      };
      hostCodex(world, retries, { onMessage })
        .then((started) => begin((agent = started)))
        .catch(reject);
    });
  }
  const script = (source) => rawTool("exec", undefined, { namespace: "functions", source });
  return {
    run: (world, { goal, tokens }) =>
      host(world, async () => {
        threadId = (await agent.call("thread/start", CODEX_THREAD)).thread.id;
        await agent.call("thread/goal/set", { threadId, objective: goal, tokenBudget: tokens, origin: "user" });
      }),
    resume: (world) => host(world, () => agent.call("thread/resume", { threadId, ...CODEX_THREAD })),
    kill: () => agent.kill(),
    claim: [script('text(await tools.goals__update_goal({status: "complete"}))')],
    // A command gives way after 30 s, so the script goes on waiting for it.
    waitFor: (cmd) =>
      script(`// @exec: {"yield_time_ms": ${LONGEST_COMMAND_MS}}
let result = await tools.exec_command(${JSON.stringify({ cmd, login: false, yield_time_ms: 30_000 })});
while (result.session_id) result = await tools.write_stdin({session_id: result.session_id, chars: "", yield_time_ms: 300000});
text(result)`),
  };
}

/** A second model reads the transcript on a claim. Its token budget is read between turns, so calls are capped too. */
function qwen() {
  let agent;
  async function host(world, { calls }, args) {
    let goal;
    const command = ["qwen", "--yolo", "--output-format", "stream-json", "--max-tool-calls", `${calls ?? -1}`, ...args];
    agent = new Child(world, command, {
      env: { QWEN_CODE_UNATTENDED_RETRY: "1" },
      onMessage: ({ event }) => (goal = event?.goal_state?.goal ?? goal),
    });
    agent.endInput();
    const status = await agent.exited;
    if (goal?.status === "complete") return "done";
    return status === 55 ? "stopped by its budget" : `stopped (${goal?.status})`;
  }
  return {
    run(world, task) {
      const model = { goalMaxTurns: task.cap, goalTokenBudget: task.tokens, skipLoopDetection: false };
      configureQwen(world, { model });
      return host(world, task, ["-p", `/goal ${task.goal}`]);
    },
    async resume(world, task) {
      // After a kill the goal still counts as active, and only a paused one can be resumed.
      await host(world, task, ["--continue", "-p", "/goal pause"]);
      return host(world, task, ["--continue", "-p", "/goal resume"]);
    },
    kill: () => agent.kill(),
    claim: [rawTool("update_goal", { status: "complete", reason: "It is done." })],
    waitFor: (command) => rawTool("run_shell_command", { command, timeout: LONGEST_COMMAND_MS }),
    isJudge: ({ text }) => text.includes("independent Goal Verifier"),
    judge: (met) => say(JSON.stringify({ decision: met ? "accept" : "reject", reason: "I looked." })),
  };
}

const PEERS = { claude, codex, qwen };

/** Undefined for an agent that has no /goal. */
export const ownGoal = (agent) => PEERS[agent] && { agent, ...PEERS[agent]() };
