import { useSyncExternalStore } from "react";
import { getShell, onShell } from "../backend";

export const useShell = () => useSyncExternalStore(onShell, getShell);
