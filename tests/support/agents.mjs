// Runs the pinned agents in isolation: a cleared environment, a throwaway home, a dummy key and a
// model on loopback.

import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const MODULES = fileURLToPath(new URL("../agents/node_modules", import.meta.url));
const PLATFORM = `${process.platform}-${process.arch}`;

export const DUMMY_KEY = "sk-dummy-key-for-tests";

export function writeWithParents(path, content, options) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, options);
}

const writeJson = (path, value) => writeWithParents(path, JSON.stringify(value, null, 2));

/** For each agent: its pinned program, and a set-up that writes its configuration and returns its variables. */
const AGENTS = {
  claude: {
    program: () => `@anthropic-ai/claude-code-${PLATFORM}/claude`,
    // Only a subscription reports the reset time of a usage limit.
    setUp: ({ url, subscription }) => ({
      ANTHROPIC_BASE_URL: url,
      [subscription ? "CLAUDE_CODE_OAUTH_TOKEN" : "ANTHROPIC_API_KEY"]: DUMMY_KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_TELEMETRY: "1",
      DISABLE_ERROR_REPORTING: "1",
    }),
  },

  codex: {
    program() {
      const vendor = `@openai/codex-${PLATFORM}/vendor`;
      return `${vendor}/${readdirSync(join(MODULES, vendor))[0]}/bin/codex`;
    },
    setUp({ home, url }) {
      writeWithParents(
        join(home, ".codex/config.toml"),
        `model = "gpt-6.3-astra"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[features]
plugins = false
apps = false
api_key_model_discovery = false
daemon_auto_start = false

[model_providers.scripted]
name = "Scripted"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "OPENAI_API_KEY"
`,
      );
      return { OPENAI_API_KEY: DUMMY_KEY };
    },
  },

  opencode: {
    program: () => `opencode-${PLATFORM}/bin/opencode`,
    setUp({ home, url }) {
      const model = { limit: { context: 1_000_000, output: 8000 }, cost: { input: 3, output: 15 } };
      writeJson(join(home, ".config/opencode/opencode.json"), {
        $schema: "https://opencode.ai/config.json",
        model: "scripted/first",
        enabled_providers: ["scripted"],
        provider: {
          scripted: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: DUMMY_KEY },
            models: { first: model, second: model },
          },
        },
      });
      return {
        OPENCODE_DISABLE_AUTOUPDATE: "1",
        OPENCODE_DISABLE_MODELS_FETCH: "1",
        OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
        npm_config_offline: "true",
      };
    },
  },

  qwen: {
    program: () => "@qwen-code/qwen-code/cli-entry.js",
    setUp({ home, url }) {
      writeJson(join(home, ".qwen/settings.json"), {
        general: { enableAutoUpdate: false },
        security: { auth: { selectedType: "openai" } },
      });
      return {
        OPENAI_BASE_URL: `${url}/v1`,
        OPENAI_API_KEY: DUMMY_KEY,
        OPENAI_MODEL: "qwen3-coder-plus",
        QWEN_TELEMETRY_ENABLED: "false",
        QWEN_USAGE_STATISTICS_ENABLED: "false",
      };
    },
  },

  gemini: {
    program: () => "@google/gemini-cli/bundle/gemini.js",
    setUp({ home, url }) {
      writeJson(join(home, ".gemini/settings.json"), {
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        security: { auth: { selectedType: "gemini-api-key" } },
      });
      return { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: DUMMY_KEY };
    },
  },
};

export const AGENT_NAMES = Object.keys(AGENTS);

export function pinnedProgram(name) {
  const path = join(MODULES, AGENTS[name].program());
  if (!existsSync(path)) throw new Error(`${path} is missing. Run "npm ci" in tests/agents.`);
  return path;
}

/** `folder` as an entry of PATH. If an agent is installed there, that is `copy`, with links to all else in it. */
function withoutAgents(folder, copy) {
  if (!AGENT_NAMES.some((name) => existsSync(join(folder, name)))) return folder;
  mkdirSync(copy, { recursive: true });
  const others = readdirSync(folder).filter((name) => !AGENT_NAMES.includes(name));
  for (const name of others) symlinkSync(join(folder, name), join(copy, name));
  return copy;
}

/**
 * Makes `root/home` and `root/bin`, and returns the whole environment in which only `agents` are
 * installed. Codex refuses a home under the system's temporary folder.
 */
export function isolate({ root, agents, model, subscription = false }) {
  const [home, bin, temp] = ["home", "bin", "tmp"].map((name) => join(root, name));
  for (const folder of [home, bin, temp]) mkdirSync(folder, { recursive: true });
  symlinkSync(process.execPath, join(bin, "node"));
  const system = ["/usr/bin", "/bin"].map((folder) => withoutAgents(folder, join(root, "system", folder)));
  const env = { HOME: home, TMPDIR: temp, PATH: [bin, ...system].join(":"), SHELL: "/bin/bash", LANG: "C.UTF-8" };
  for (const name of agents) {
    symlinkSync(pinnedProgram(name), join(bin, name));
    Object.assign(env, AGENTS[name].setUp({ home, url: `${model.url}/${name}`, subscription }));
  }
  return env;
}
