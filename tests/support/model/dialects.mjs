// Each agent's own tools for the neutral actions. Paths arrive here absolute.

const DESCRIPTION = "Scripted step";

/** Codex reaches its shell and its editor through JavaScript. */
const codexScript = (source) => ({ name: "exec", namespace: "functions", source });
const codexShell = ({ command, background, escalate }) =>
  codexScript(
    `// @exec: {"yield_time_ms": 120000}\ntext(await tools.exec_command(${JSON.stringify({
      cmd: command,
      login: false,
      yield_time_ms: background ? 250 : 30_000,
      ...(escalate && { sandbox_permissions: "require_escalated", justification: DESCRIPTION }),
    })}))`,
  );

export const DIALECTS = {
  claude: {
    folder: /Primary working directory: (.+)/g,
    shell: ({ command, background }) => ({
      name: "Bash",
      input: { command, description: DESCRIPTION, ...(background && { run_in_background: true }) },
    }),
    write: ({ path, content }) => ({ name: "Write", input: { file_path: path, content } }),
    read: ({ path }) => ({ name: "Read", input: { file_path: path } }),
    search: ({ path, pattern, glob }) => ({ name: "Grep", input: { pattern, path, glob, output_mode: "content" } }),
    subagent: ({ prompt, background }) => ({
      name: "Agent",
      input: { description: DESCRIPTION, prompt, subagent_type: "general-purpose", run_in_background: background },
    }),
    ours: (name) => ({ name: `mcp__goal__${name}` }),
  },

  codex: {
    folder: /<cwd>(.+?)<\/cwd>/g,
    shell: codexShell,
    write({ path, content }) {
      const lines = content.replace(/\n$/, "").replaceAll(/^/gm, "+");
      const patch = `*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch`;
      return codexScript(`text(await tools.apply_patch(${JSON.stringify(patch)}))`);
    },
    read: ({ path }) => codexShell({ command: `cat '${path}'` }),
    search: ({ path, pattern }) => codexShell({ command: `grep -rE '${pattern}' '${path}'` }),
    // Codex's subagents always run in the background.
    subagent: ({ prompt }) => ({
      name: "spawn_agent",
      namespace: "collaboration",
      input: { task_name: "helper", message: prompt, fork_turns: "none" },
    }),
    ours: (name) => ({ name, namespace: "mcp__goal" }),
  },

  opencode: {
    folder: /Working directory: (.+)/g,
    shell: ({ command, background }) => ({
      name: "bash",
      input: { command: background ? `(${command}) >/dev/null 2>&1 &` : command },
    }),
    write: ({ path, content }) => ({ name: "write", input: { filePath: path, content } }),
    read: ({ path }) => ({ name: "read", input: { filePath: path } }),
    search: ({ path, pattern, glob }) => ({ name: "grep", input: { pattern, path, include: glob } }),
    subagent: ({ prompt }) => ({ name: "task", input: { description: DESCRIPTION, prompt, subagent_type: "general" } }),
    ours: (name) => ({ name: `goal_${name}` }),
  },

  qwen: {
    folder: /currently working in the directory: (.+)/g,
    shell: ({ command, background = false }) => ({
      name: "run_shell_command",
      input: { command, is_background: background },
    }),
    write: ({ path, content }) => ({ name: "write_file", input: { file_path: path, content } }),
    read: ({ path }) => ({ name: "read_file", input: { file_path: path } }),
    search: ({ path, pattern, glob }) => ({ name: "grep_search", input: { pattern, path, glob } }),
    subagent: ({ prompt, background }) => ({
      name: "agent",
      input: { description: DESCRIPTION, prompt, subagent_type: "general-purpose", run_in_background: background },
    }),
    ours: (name) => ({ name: `mcp__goal__${name}` }),
  },

  gemini: {
    folder: /Workspace Directories:\*\*\s+- (.+)/g,
    shell: ({ command, background = false }) => ({
      name: "run_shell_command",
      input: { command, description: DESCRIPTION, is_background: background },
    }),
    write: ({ path, content }) => ({ name: "write_file", input: { file_path: path, content } }),
    read: ({ path }) => ({ name: "read_file", input: { file_path: path } }),
    search: ({ path, pattern, glob }) => ({
      name: "grep_search",
      input: { pattern, dir_path: path, include_pattern: glob },
    }),
    subagent: ({ prompt }) => ({ name: "invoke_agent", input: { agent_name: "generalist", prompt } }),
    ours: (name) => ({ name: `mcp_goal_${name}` }),
  },

  scripted: {
    folder: /Working directory: (.+)/g,
    shell: ({ command, background }) => ({ name: "shell", input: { command, background } }),
    write: ({ path, content }) => ({ name: "write", input: { path, content } }),
    read: ({ path }) => ({ name: "read", input: { path } }),
    ours: (name) => ({ name }),
  },
};
