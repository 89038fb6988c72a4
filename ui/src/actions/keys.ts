// Key bindings are written in Tauri's accelerator form, such as `CmdOrCtrl+Shift+G`.

const isMac = navigator.userAgent.includes("Mac");

type Keys = Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">;

const MODIFIERS = ["Ctrl", "Alt", "Shift", "Super"];
const MAC_SIGNS: Record<string, string> = { Ctrl: "⌃", Alt: "⌥", Shift: "⇧", Super: "⌘", Enter: "↩" };
const PUNCTUATION: Record<string, string> = { Comma: ",", Period: ".", BracketLeft: "[", BracketRight: "]" };

/** The same parts in the same order for every way of writing one binding. */
function partsOf(accelerator: string, mac = isMac): string[] {
  const primary = mac ? "Super" : "Ctrl";
  const aliases: Record<string, string> = {
    cmdorctrl: primary,
    commandorcontrol: primary,
    cmd: "Super",
    command: "Super",
    control: "Ctrl",
    option: "Alt",
  };
  const parts = accelerator.split("+").map((written) => {
    const part = written.trim().toLowerCase();
    return aliases[part] ?? part.charAt(0).toUpperCase() + part.slice(1);
  });
  return [...MODIFIERS.filter((part) => parts.includes(part)), ...parts.filter((part) => !MODIFIERS.includes(part))];
}

export const canonical = (accelerator: string, mac = isMac) => partsOf(accelerator, mac).join("+");

/** The key by its place on the keyboard. */
export const physicalKey = ({ code }: Keys) => PUNCTUATION[code] ?? code.replace(/^(Key|Digit)/, "");

/** The binding that was pressed. Layouts without Latin letters go by the key's place. */
export function pressed(event: Keys, key = /^[!-~]+$/.test(event.key) ? event.key : physicalKey(event)): string {
  const held = [event.ctrlKey, event.altKey, event.shiftKey, event.metaKey];
  return [...MODIFIERS.filter((_, index) => held[index]), key].join("+");
}

export function keyLabel(accelerator: string): string {
  const parts = partsOf(accelerator);
  return isMac ? parts.map((part) => MAC_SIGNS[part] ?? part).join("") : parts.join("+");
}
