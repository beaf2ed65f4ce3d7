import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { queries } from "./api/queries.js";
import { takeLinkedToken, token } from "./api/session.js";
import { App } from "./app.js";
import { forgetDrafts } from "./inbox/draft.js";
import { applyPreferences } from "./preferences.js";
import { chosenLanguage } from "./words/language.js";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/parts.css";
import "./styles/panels.css";
import "./styles/inbox.css";
import "./styles/runs.css";
import "./styles/run.css";
import "./styles/overview.css";
import "./styles/alerts.css";

const isControl = (target: EventTarget | null): boolean =>
  target instanceof Element && target.closest("button, a, input") !== null;

takeLinkedToken();
addEventListener("hashchange", takeLinkedToken);
applyPreferences();
token.subscribe(() => {
  queries.clear();
  if (token.get() === null) forgetDrafts();
});
// The server words summaries and panels. They are read again in place, so no form is lost.
chosenLanguage.subscribe(() => void queries.invalidateQueries());

// A held key, or the second half of a double click, must not press what the first press brought up.
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && isControl(event.target)) event.preventDefault();
});
addEventListener("click", (event) => {
  if (event.detail > 1 && (event.target as Element).closest("[type=submit]")) event.preventDefault();
});
// A file that misses its drop zone would take the page's place.
for (const type of ["dragover", "drop"] as const)
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
