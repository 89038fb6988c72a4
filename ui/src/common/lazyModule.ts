import { useEffect } from "react";
import { create } from "zustand";

/**
 * A hook that gives a module once it has loaded, starting `delayMs` after the first paint that needs it.
 * Unlike `React.lazy`, it shows the result at once rather than holding a fallback for 300 ms.
 */
export function lazyModule<T>(load: () => Promise<T>) {
  const useLoaded = create<{ module?: T }>(() => ({}));
  let loading: Promise<void> | undefined;
  const begin = () => void (loading ??= load().then((module) => useLoaded.setState({ module })));
  return function useModule(delayMs = 0) {
    useEffect(() => {
      const timer = setTimeout(begin, delayMs);
      return () => clearTimeout(timer);
    }, [delayMs]);
    return useLoaded((state) => state.module);
  };
}
