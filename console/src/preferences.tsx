import { Moon, Sun, SunMoon } from "lucide-react";
import { remembered, useRemembered } from "./remembered.js";
import { chosenLanguage, language, useLanguage, useWords } from "./words/language.js";

const theme = remembered("theme");
const THEMES = [
  ["system", SunMoon],
  ["dark", Moon],
  ["light", Sun],
] as const;

export function applyPreferences(): void {
  const apply = (): void => {
    document.documentElement.dataset.theme = theme.get() ?? "system";
    document.documentElement.lang = language() === "zh" ? "zh-CN" : "en";
  };
  apply();
  for (const each of [theme, chosenLanguage]) each.subscribe(apply);
}

export function Preferences() {
  const [words, chosen] = [useWords(), useRemembered(theme)];
  const other = useLanguage() === "zh" ? "en" : "zh";
  const place = THEMES.findIndex(([name]) => name === chosen);
  const [name, Icon] = THEMES[place] ?? THEMES[0];
  const [next] = THEMES[Math.max(place, 0) + 1] ?? THEMES[0];
  const label = words.shell.theme(words.shell.themes[name]);
  return (
    <>
      <button type="button" className="quiet" lang={other} onClick={() => chosenLanguage.set(other)}>
        {other === "zh" ? "中文" : "English"}
      </button>
      <button type="button" className="quiet icon" aria-label={label} title={label} onClick={() => theme.set(next)}>
        <Icon />
      </button>
    </>
  );
}
