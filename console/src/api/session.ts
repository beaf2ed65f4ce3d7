import { createContext, useContext } from "react";
import { replaceAddress } from "../address.js";
import { remembered } from "../remembered.js";
import type { Me } from "./shapes.js";

export const token = remembered("token");

/** The token of a sign-in link, or the text itself if it is none. */
export const tokenIn = (text: string): string =>
  new URLSearchParams(/#(token=.*)/.exec(text)?.[1]?.replaceAll("+", "%2B")).get("token") ?? text.trim();

/** Takes the token of a sign-in link out of the address. */
export function takeLinkedToken(): void {
  if (!location.hash.startsWith("#token=")) return;
  const given = tokenIn(location.hash);
  replaceAddress("#/inbox");
  token.set(given || null);
}

export const Holder = createContext<Me>({ name: "", role: "viewer" });

const RANKS: Me["role"][] = ["viewer", "approver", "admin"];

export function useMay(needed: Me["role"]): boolean {
  return RANKS.indexOf(useContext(Holder).role) >= RANKS.indexOf(needed);
}
