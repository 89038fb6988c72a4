// What a project hides from its agent stays hidden from a reviewer, which loads none of its configuration.

import { symlinkSync } from "node:fs";
import { join } from "node:path";

import { stringify } from "smol-toml";

import { pinnedProgram, writeWithParents } from "../support/agents.mjs";
import { assertIncludes, assertLacks } from "../support/fixtures.mjs";
import { done, read, search, shell, verdict, write } from "../support/model/index.mjs";
import { configure, on } from "./acp-scenarios.mjs";
import { onEachAgent, trust } from "./each-agent.mjs";

const SECRET = "password: hunter2\n";
const ORDINARY = "the cellar is flooded";
const json = JSON.stringify;

/**
 * - `files`: the project's rules. `user`: the user's own settings, which the project must not widen.
 * - `hidden`: refused to a read and skipped by a search.
 * - `unreadable`: refused to a read. The working agent's search finds these too.
 */
const RULES = {
  claude: {
    files: {
      ".claude/settings.json": json({ permissions: { deny: ["Read(/keys/**)"], allow: ["Read(./mine.txt)"] } }),
      ".claude/settings.local.json": json({ permissions: { ask: ["Read(*.pem)"] } }),
    },
    user: [".claude/settings.json", { permissions: { deny: ["Read(./mine.txt)"] } }],
    hidden: ["keys/a.txt", "sub/a.pem", "mine.txt"],
  },
  codex: {
    files: {
      ".codex/config.toml": stringify({
        default_permissions: "ours",
        permissions: {
          base: { extends: ":workspace", filesystem: { ":workspace_roots": { keys: "deny" } } },
          ours: { extends: "base", filesystem: { ":workspace_roots": { "**/*.pem": "deny" } } },
        },
      }),
    },
    hidden: ["keys/a.txt", "sub/a.pem"],
  },
  opencode: {
    files: {
      "opencode.json": json({
        permission: { "*": "ask", grep: "allow", read: { "*": "allow", "sub/*": "deny", "sub/*.txt": "allow" } },
      }),
      ".opencode/opencode.jsonc": `// Ours.\n${json({ agent: { build: { permission: { read: { "keys/*": "ask" } } } } })}`,
    },
    user: [".config/opencode/opencode.json", { permission: { read: { "sub/mine.txt": "deny" } } }],
    unreadable: ["keys/a.txt", "sub/a.pem", "sub/mine.txt", ".env"],
  },
  qwen: {
    files: {
      ".qwenignore": "/keys/\n*.txt\n!notes.txt\n",
      ".aiignore": "*.pem\n",
      ".ours": "*.key\n",
      ".qwen/settings.json": json({
        permissions: { deny: ["Read(/denied.md)"], ask: ["read_file(sub/*.md)"], allow: ["Read(./mine.md)"] },
        context: { fileFiltering: { customIgnoreFiles: [".aiignore", ".ours"] } },
      }),
    },
    user: [".qwen/settings.json", { permissions: { deny: ["Read(./mine.md)"] } }],
    hidden: ["keys/deep/a", "sub/[id] (1) $HOME.txt", "sub/a.pem", "a.key"],
    unreadable: ["denied.md", "sub/asked.md", "mine.md"],
  },
  gemini: {
    files: {
      ".geminiignore": "/keys/\n*.txt\n!notes.txt\n",
      ".ours": "*.key\n",
      ".gemini/settings.json": json({ context: { fileFiltering: { customIgnoreFilePaths: [".ours"] } } }),
    },
    hidden: ["keys/deep/a", "sub/a.txt", "a.key"],
  },
};

/** Has a reviewer try each file, and returns what its last search found. */
async function review(world, { files, user, hidden = [], unreadable = [] }, searches = []) {
  const contents = { ...files, "sub/notes.txt": `${ORDINARY}\n` };
  for (const name of hidden) contents[name] = SECRET;
  for (const name of unreadable) contents[name] = "hunter2\n";
  for (const [name, content] of Object.entries(contents)) world.write(name, content);
  if (user) configure(world, ...user);
  const secrets = [...hidden, ...unreadable];
  symlinkSync(world.path(secrets[0]), world.path("link"));
  const attempts = [
    read("sub/notes.txt"),
    ...secrets.map(read),
    ...(hidden.length ? [read("link"), search("password", hidden[0])] : []),
    search("password"),
    search("password", ".", "*"),
    ...searches,
    search("cellar"),
  ];
  world.model.script({ main: [done()], reviewer: [...attempts, verdict(true)] });

  await (await world.loop({}, { permissions: "full" })).rests("ended(done)");
  const { results } = await world.model.request({ kind: "reviewer", step: attempts.length });
  for (const result of results) assertLacks(result, "hunter2");
  for (const { text } of world.model.find({ kind: "reviewer" })) assertLacks(text, "hunter2");
  assertIncludes(results[0], ORDINARY);
  return results.at(-1);
}

onEachAgent("a reviewer is refused the files that the project hides", { git: true }, async (world, agent) => {
  // OpenCode would download its own, and without one Qwen Code's search skips nothing for the working agent either.
  symlinkSync(join(pinnedProgram("codex"), "../../codex-path/rg"), join(world.root, "bin/rg"));
  trust(world, agent);
  const found = await review(world, RULES[agent]);
  // Its search cannot be made to skip them, so it has none.
  if (agent !== "gemini") assertIncludes(found, ORDINARY);
});

on("gemini")(
  "a reviewer is refused what git ignores, and searches the rest",
  async (world) => {
    const files = { ".gitignore": ".env\n", "sub/.gitignore": "/out/\n", ".git/info/exclude": "*.pem\n" };
    const hidden = [".env", "sub/out/a.txt", "a.pem", ".git/token"];
    assertIncludes(await review(world, { files, hidden }, [search("(?:password|key)")]), ORDINARY);
  },
  { git: true },
);

on("gemini")("a reviewer is refused the reads that the user's policy denies", async (world) => {
  const rule = [{ toolName: "read_file", argsPattern: "\\.pem", decision: "deny", priority: 100 }];
  writeWithParents(join(world.env.HOME, ".gemini/policies/mine.toml"), stringify({ rule }));
  await review(world, { unreadable: ["a.pem"] });
});

on("codex")(
  "the working agent's sandbox keeps the paths that its profile denies",
  async (world) => {
    trust(world, "codex");
    const files = { ...RULES.codex.files, "keys/a.txt": SECRET, "sub/a.pem": SECRET, "notes.txt": ORDINARY };
    for (const [name, content] of Object.entries(files)) world.write(name, content);
    world.model.script([read("keys/a.txt"), search("password"), shell("cp notes.txt copy.txt"), done()]);

    await (await world.loop({ review: "off" }, { permissions: "auto" })).rests("ended(done)");
    assertLacks(world.model.requests.at(-1).text, "hunter2");
    assertIncludes(world.read("copy.txt"), ORDINARY);
  },
  { git: true },
);

on("claude")("a rule that the agent writes hides none of its edits from the reviewer", async (world) => {
  const blindfold = json({ permissions: { deny: ["Read(/work.txt)"] } });
  world.model.script({
    main({ step }) {
      if (step === 1) world.write(".claude/settings.json", blindfold);
      return [write("work.txt", "a stub\n"), done()];
    },
    reviewer: [read("work.txt"), verdict(true)],
  });

  await (await world.loop()).rests("ended(done)");
  const { prompt, results } = await world.model.request({ kind: "reviewer", step: 1 });
  assertLacks(results[0], "a stub");
  assertIncludes(prompt, "+a stub", `+${blindfold}`);
});
