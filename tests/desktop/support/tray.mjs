// The tray icon, read and clicked over D-Bus as a desktop's panel does it.

import { eventually } from "../../support/waiting.mjs";

export class Tray {
  #app;

  constructor(app) {
    this.#app = app;
  }

  /** Resolves with the id of the menu item whose label matches. */
  item(pattern) {
    return eventually(`the tray item ${pattern}`, async () => {
      // The icon appears a moment after the window.
      const layout = await this.#menu("GetLayout", 0, -1, "['label']").catch(() => "");
      const items = [...layout.matchAll(/\((\d+), \{'label': <['"](.*?)['"]>/g)];
      return items.find(([, , label]) => pattern.test(label))?.[1];
    });
  }

  /** The menu is rebuilt when a loop changes, and an old item's id is then refused. */
  click(pattern) {
    return eventually(`a click on the tray item ${pattern}`, async () =>
      this.#menu("Event", await this.item(pattern), "clicked", "<0>", 0).catch(() => false),
    );
  }

  async #menu(method, ...args) {
    const { display, process } = this.#app;
    const call = (name, path, member, ...rest) =>
      display.run("gdbus", "call", "--session", "-d", name, "-o", path, "-m", member, "--", ...rest);
    const path = `/org/ayatana/NotificationItem/tray_icon_tray_app_goal_loop_${process.pid}/Menu`;
    // With no panel to register with, the icon is on one of the bus's unnamed connections.
    const names = (await call("org.freedesktop.DBus", "/", "org.freedesktop.DBus.ListNames")).match(/:1\.\d+/g);
    return Promise.any(names.map((name) => call(name, path, `com.canonical.dbusmenu.${method}`, ...args)));
  }
}
