import { QueryClient, useInfiniteQuery, useMutation, useQuery } from "@tanstack/react-query";
import { useRef } from "react";
import { ApiError, get, path } from "./client.js";
import type { Loops, Requests, Switch } from "./shapes.js";

const POLL_MS = 3000;

export const queries = new QueryClient({
  defaultOptions: {
    // The service may be on this machine, so it is asked even when the browser has no network.
    queries: { networkMode: "always", retry: (count, error) => count < 1 && error instanceof ApiError && error.passes },
    mutations: { networkMode: "always" },
  },
});

export function useRead<T>(url: string, every: number | false = POLL_MS, keepsLast = false) {
  return useQuery<T>({
    queryKey: [url],
    queryFn: () => get<T>(url),
    refetchInterval: every,
    placeholderData: (last) => (keepsLast ? last : undefined),
  });
}

export function usePages<T extends { next: string | number | null }>(
  parts: string[],
  query: Record<string, string | number | undefined> = {},
) {
  return useInfiniteQuery({
    queryKey: ["pages", path(parts, query)],
    queryFn: ({ pageParam }) => get<T>(path(parts, { ...query, after: pageParam })),
    initialPageParam: "" as string | number,
    getNextPageParam: (page) => page.next,
    refetchInterval: ({ state }) => POLL_MS * Math.max(1, state.data?.pages.length ?? 1),
  });
}

export const useLoops = () => useRead<Loops>(path(["loops"]));
export const useSwitches = () => useRead<{ switches: Switch[] }>(path(["switches"]));
export const useWaiting = () => useRead<Requests>(path(["requests"], { limit: 1 }));

/** Something that changes the service's state. A second press while the first is under way does nothing. */
export function useAction<Result, Given = void>(act: (given: Given) => Promise<Result>) {
  const busy = useRef(false);
  const mutation = useMutation({
    mutationFn: act,
    onSettled() {
      busy.current = false;
      void queries.invalidateQueries();
    },
  });
  const start = (given: Given): void => {
    if (busy.current) return;
    busy.current = true;
    mutation.mutate(given);
  };
  return { ...mutation, start };
}
