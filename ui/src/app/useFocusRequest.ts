import { useEffect, useEffectEvent } from "react";
import { useNavigation, type FocusTarget } from "./navigation";

/** Calls `take` when an action asks for `target`, also if it asked before this component was there. */
export function useFocusRequest(target: FocusTarget, take: () => void) {
  const asked = useNavigation((state) => state.focus === target);
  const onAsked = useEffectEvent(take);
  useEffect(() => {
    if (!asked) return;
    onAsked();
    useNavigation.setState({ focus: null });
  }, [asked]);
}
