// The floor: one agent process, sent the goal again the moment that its turn ends. Nothing is stored or checked.

import { CODEX_THREAD, configureQwen, hostAcp, hostClaude, hostCodex } from "./protocols.mjs";

async function promptForEver(world, command, goal) {
  const agent = await hostAcp(world, command);
  for (;;) await agent.prompt(goal);
}

const HOSTS = {
  claude(world, goal) {
    const agent = hostClaude(world, [], { onMessage: ({ type }) => type === "result" && agent.prompt(goal) });
    agent.prompt(goal);
    return agent.exited;
  },

  async codex(world, goal) {
    const prompt = () => agent.call("turn/start", { threadId: thread.id, input: [{ type: "text", text: goal }] });
    const agent = await hostCodex(world, [], { onMessage: ({ method }) => method === "turn/completed" && prompt() });
    const { thread } = await agent.call("thread/start", { ...CODEX_THREAD, config: { "features.goals": false } });
    await prompt();
    return agent.exited;
  },

  opencode: (world, goal) => promptForEver(world, ["opencode", "acp"], goal),
  qwen(world, goal) {
    // These make requests of their own after each turn, which a floor must not have.
    const memory = { enableManagedAutoMemory: false, enableManagedAutoDream: false };
    // Keeping the machine awake costs it a process for each request.
    const general = { enableAutoUpdate: false, preventSystemSleep: false };
    configureQwen(world, { general, memory, ui: { enableFollowupSuggestions: false } });
    return promptForEver(world, ["qwen", "--acp", "--yolo"], goal);
  },
};

export const bareHost = (agent) => ({
  agent,
  run: (world, { goal }) => HOSTS[agent](world, goal).then((status) => `exited with ${status}`),
});
