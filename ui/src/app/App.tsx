import { reconnect } from "../backend";
import { Button } from "../common/Button";
import { lazyModule } from "../common/lazyModule";
import { Note } from "../common/Note";
import { ToastList } from "../common/ToastList";
import { attempt } from "../common/toasts";
import { ActionButton } from "../actions/ActionButton";
import { useEngine } from "../engine/store";
import { useShell } from "../engine/useShell";
import type { SettingsView } from "../generated/protocol";
import { Overview } from "../overview/Overview";
import { SessionPage } from "../sessions/SessionPage";
import { Sidebar } from "../sessions/Sidebar";
import { StartPage } from "../start/StartPage";
import { Boundary } from "../common/Boundary";
import { useNavigation, type Page } from "./navigation";
import "./app.css";

const useDialogs = lazyModule(() => import("./Dialogs"));
const useSettingsPage = lazyModule(() => import("../settings/SettingsPage"));

/** Code that nobody has asked for yet waits for this long, so that the first page is drawn before it. */
const FIRST_PAINT_MS = 400;

export function App() {
  const page = useNavigation((state) => state.page);
  const settings = useEngine((state) => state.settings);
  const { connection, quitQuestion } = useShell();
  const connecting = connection.state !== "failed";
  const menuOpen = useNavigation((state) => state.dialogs.at(-1)?.dialog.kind === "menu");
  const asked = useNavigation((state) => state.dialogs.length > 0) || quitQuestion !== null;
  const dialogs = useDialogs(asked ? 0 : FIRST_PAINT_MS);
  return (
    <div className="app" inert={menuOpen}>
      <Sidebar />
      <main>
        <Banners settings={settings} onSettings={page?.name === "settings"} />
        <Boundary key={page?.session ?? page?.name}>
          {page && settings && <PageView page={page} settings={settings} />}
        </Boundary>
        {!settings && connecting && <p className="empty starting">Starting…</p>}
      </main>
      {dialogs && <dialogs.Dialogs />}
      <ToastList />
    </div>
  );
}

function PageView({ page, settings }: { page: Page; settings: SettingsView }) {
  switch (page.name) {
    case "start":
      return <StartPage settings={settings.values} />;
    case "overview":
      return <Overview />;
    case "settings":
      return <LazySettingsPage settings={settings} />;
    case "session":
      return <SessionPage id={page.session} />;
  }
}

function LazySettingsPage({ settings }: { settings: SettingsView }) {
  const module = useSettingsPage();
  return module && <module.SettingsPage settings={settings} />;
}

/** What is wrong with the app as a whole. */
function Banners({ settings, onSettings }: { settings: SettingsView | null; onSettings: boolean }) {
  const { connection } = useShell();
  const sleepLockProblem = useEngine((state) => state.sleepLockProblem);
  return (
    <div className="banners">
      {connection.state === "failed" && (
        <Note
          level="error"
          action={
            <Button small onClick={() => attempt(reconnect)}>
              Try again
            </Button>
          }
        >
          {connection.message}
        </Note>
      )}
      {connection.state === "connecting" && settings && <Note level="warning">Reconnecting to the engine…</Note>}
      {settings?.error && <Note level="warning">{settings.error}</Note>}
      {settings?.values.enabled === false && !onSettings && (
        <Note level="info" action={<ActionButton small action="settings" label="Open settings" />}>
          Goal loop is off, so no loop can start or resume.
        </Note>
      )}
      {sleepLockProblem && (
        <Note level="warning">This machine may fall asleep while a loop runs. {sleepLockProblem}</Note>
      )}
    </div>
  );
}
