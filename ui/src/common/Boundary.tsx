import { Component, type ReactNode } from "react";
import { messageOf } from "./errors";
import { ErrorNote } from "./Note";

/** Keeps a fault in one part, such as Markdown nested too deeply to draw, from blanking the window. */
export class Boundary extends Component<
  { children: ReactNode; fallback?: (error: string) => ReactNode },
  { error?: string }
> {
  override state: { error?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { error: `This could not be shown: ${messageOf(error)}. Your loops are not affected.` };
  }

  override render() {
    if (!this.state.error) return this.props.children;
    return this.props.fallback?.(this.state.error) ?? <ErrorNote error={this.state.error} />;
  }
}
