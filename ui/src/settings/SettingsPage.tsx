import type { ReactNode } from "react";
import { FallbackPicker, PERMISSION_HINTS, PERMISSIONS } from "../agents/AgentFields";
import { useInstalledAgents } from "../agents/store";
import { CopyButton } from "../common/CopyButton";
import type { Choices } from "../common/fields";
import { useEngine } from "../engine/store";
import type { Settings, SettingsView, Theme, Timing } from "../generated/protocol";
import { REVIEW_MODES, useReviewers } from "../loop/LoopFields";
import { AgentSettings } from "./AgentSettings";
import { HINTS } from "./hints";
import { Row, SelectRow, SwitchRow, TextRow } from "./rows";
import { ShortcutRow } from "./ShortcutRow";
import "./settings.css";

const THEMES: Choices<Theme> = [
  ["system", "Follow the system"],
  ["light", "Light"],
  ["dark", "Dark"],
];

const TIMINGS: Record<keyof Timing, { label: string; hint: string }> = {
  retry_first: { label: "First retry", hint: "The wait after a passing fault. It doubles each time." },
  retry_longest: { label: "Longest retry", hint: "The wait stops doubling here." },
  retry_for: { label: "Keep retrying for", hint: "After this long, the loop pauses." },
  silence: { label: "Silence", hint: "A turn with no event for this long is retried." },
  tool_silence: { label: "Silence in a tool", hint: "The same, while a tool is running." },
  check_timeout: { label: "Check timeout", hint: "The most that one check may take." },
  background_wait: { label: "Background work", hint: "How long to wait for the agent's background subagents." },
  idle_close: { label: "Close idle agents after", hint: "Frees their memory. They resume when needed." },
};

export function SettingsPage({ settings: { values, path } }: { settings: SettingsView }) {
  const version = useEngine((state) => state.version);
  const agents: Choices<string> = [["", "The first one installed"], ...useInstalledAgents()];
  const reviewers = useReviewers();
  const of = <Name extends keyof Settings>(name: Name) => ({ name, value: values[name] });
  return (
    <>
      <header className="page-header">
        <h1>Settings</h1>
      </header>
      <div className="page-scroller">
        <div className="settings">
          <Section title="General">
            <SwitchRow
              {...of("enabled")}
              label="Goal loop"
              hint="When off, the loop tools are refused, no loop starts, and live loops pause."
            />
            <SelectRow {...of("theme")} label="Theme" choices={THEMES} />
            <ShortcutRow value={values.shortcut} />
            <SwitchRow
              {...of("shortcut_always")}
              label="Always hold the shortcut"
              hint="Otherwise it works outside the app only while a loop is live or has news."
            />
          </Section>

          <Section title="New loops">
            <SelectRow {...of("agent")} label="Agent" choices={agents} />
            <SelectRow
              {...of("permissions")}
              label="Permissions"
              hint={PERMISSION_HINTS[values.permissions]}
              choices={PERMISSIONS}
            />
            <SelectRow
              {...of("review")}
              label="Review"
              hint="A fresh, read-only session judges whether the goal is met."
              choices={REVIEW_MODES}
            />
            <SelectRow {...of("reviewer")} label="Reviewer" choices={reviewers} />
            <Row name="fallback" label="Fallback" hint="Takes over at a usage limit, in place of waiting.">
              {(_, save) => <FallbackPicker value={values.fallback} onChange={(names) => save(() => names)} />}
            </Row>
            <SwitchRow {...of("checkpoints")} label="Checkpoints" hint={HINTS.checkpoints} />
          </Section>

          <Section title="Limits for each loop">
            <TextRow {...of("cap")} label="Cap" hint="Iterations before the loop pauses." />
            <TextRow {...of("max_time")} label="Working time" hint="Waiting is free." />
            <TextRow
              {...of("max_tokens")}
              label="Tokens"
              hint="Cache reads count at a tenth. Subagents and reviewers count too."
            />
            <TextRow
              {...of("max_cost")}
              label="Cost"
              hint="Applies where an API key pays and the agent reports cost."
            />
            <TextRow {...of("stall")} label="Stall limit" hint={HINTS.stall} />
          </Section>

          <Section title="While you are away">
            <TextRow
              {...of("approval_timeout")}
              label="Approval timeout"
              hint="A request that nobody answers in this time is denied."
            />
            <SwitchRow {...of("keep_awake")} label="Keep the machine awake" hint="While a loop is live." />
            <SwitchRow
              {...of("resume_after_restart")}
              label="Resume after a restart"
              hint="Otherwise interrupted loops wait for your click."
            />
            <SwitchRow {...of("notifications")} label="Notifications" hint="When a loop ends or needs you." />
            <TextRow
              {...of("webhook")}
              label="Webhook"
              hint="Also sends them to this address, such as ntfy or Slack."
              placeholder="https://"
            />
          </Section>

          <section className="stack tight" aria-label="Agents">
            <h2>Agents</h2>
            <AgentSettings own={values.agents} />
          </section>

          <Section title="Timing">
            {Object.entries(TIMINGS).map(([name, words]) => (
              <TextRow key={name} name={`timing.${name}`} value={values.timing[name as keyof Timing]} {...words} />
            ))}
          </Section>

          <div className="row hint">
            <span className="nowrap">Kept in</span>
            <code className="truncate selectable" title={path}>
              {path}
            </code>
            <CopyButton text={path} label="Copy the path" />
            <span className="grow end nowrap">Goal Loop {version}</span>
          </div>
        </div>
      </div>
    </>
  );
}

const Section = ({ title, children }: { title: string; children: ReactNode }) => (
  <section className="stack tight" aria-label={title}>
    <h2>{title}</h2>
    <div className="card">{children}</div>
  </section>
);
