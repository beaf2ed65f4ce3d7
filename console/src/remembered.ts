import { useSyncExternalStore } from "react";

export interface Remembered {
  get(): string | null;
  set(value: string | null): void;
  subscribe(listener: () => void): () => void;
}

/** A value that this browser keeps, and that its tabs share. Each service on a host has its own. */
export function remembered(name: string): Remembered {
  const key = `loopwright ${location.pathname} ${name}`;
  const listeners = new Set<() => void>();
  let value: string | null = null;
  const take = (next: string | null): void => {
    value = next;
    for (const listener of listeners) listener();
  };
  try {
    value = localStorage.getItem(key);
  } catch {
    // A browser that forbids storage keeps the value until the page is closed.
  }
  addEventListener("storage", (event) => (event.key ?? key) === key && take(event.newValue));
  return {
    get: () => value,
    set(next) {
      try {
        if (next === null) localStorage.removeItem(key);
        else localStorage.setItem(key, next);
      } catch {
        // As above.
      }
      take(next);
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

export const useRemembered = ({ subscribe, get }: Remembered): string | null => useSyncExternalStore(subscribe, get);
