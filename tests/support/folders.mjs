// What a folder holds, in a form that can be compared.

import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";

/** Each file's mode and bytes, and each link's target, by path. Folders named `.git` are left out. */
export function contentsOf(dir, prefix = "") {
  const contents = {};
  for (const name of readdirSync(dir).filter((entry) => entry !== ".git")) {
    const path = join(dir, name);
    const stat = lstatSync(path);
    if (stat.isDirectory()) Object.assign(contents, contentsOf(path, `${prefix}${name}/`));
    else if (stat.isSymbolicLink()) contents[prefix + name] = `link to ${readlinkSync(path)}`;
    else contents[prefix + name] = `${stat.mode.toString(8)} ${readFileSync(path, "latin1")}`;
  }
  return contents;
}

export const sizeOf = (dir) =>
  readdirSync(dir, { recursive: true }).reduce((sum, name) => sum + lstatSync(join(dir, name)).size, 0);
