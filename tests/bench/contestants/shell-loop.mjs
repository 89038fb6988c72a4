// A shell loop that starts the agent afresh for each turn, until the check passes.

import { rawTool } from "../../support/model/index.mjs";
import { Child } from "./child.mjs";
import { CLAUDE } from "./protocols.mjs";

const COMMANDS = {
  claude: `${CLAUDE.join(" ")} --`,
  codex: "codex exec --sandbox danger-full-access --skip-git-repo-check",
  opencode: "opencode run",
  qwen: "qwen --yolo -p",
};

export function shellLoop(agent) {
  let shell;
  function run(world, { goal, check = "false", cap = 1000, dollars }) {
    // A budget holds for one start, so it is shared out between two.
    const [starts, budget] = dollars ? [2, `--max-budget-usd ${dollars / 2}`] : [cap, ""];
    const command = COMMANDS[agent].replace(/--$/, `${budget} --`);
    const script = `for _ in $(seq ${starts}); do ${command} "$1" </dev/null; ${check} && exit; done; exit 3`;
    shell = new Child(world, ["sh", "-c", script, "sh", goal]);
    return shell.exited.then((status) => (status === 0 ? "done" : "ran out of turns"));
  }
  return {
    agent,
    run,
    resume: run,
    kill: () => shell.kill(),
    claim: [],
    waitFor: (command) => rawTool("Bash", { command, timeout: 600_000 }),
  };
}
