import { useState } from "react";
import { ApiError, path, send } from "./api/client.js";
import { useAction } from "./api/queries.js";
import { token, tokenIn } from "./api/session.js";
import mark from "./mark.svg";
import { Notice, Problem, useTitle } from "./parts/states.js";
import { Preferences } from "./preferences.js";
import { useWords } from "./words/language.js";

/** It leaves the address alone, so a link to a request still leads there afterwards. */
export function SignIn({ refused }: { refused: boolean }) {
  const words = useWords();
  const [typed, setTyped] = useState("");
  const attempt = useAction(async () => {
    await send(path(["me"]), {}, tokenIn(typed));
    if (tokenIn(typed) !== token.get()) token.set(tokenIn(typed));
  });
  const { error } = attempt;
  const wrong = attempt.isIdle ? refused : error instanceof ApiError && error.status === 401;
  useTitle(words.signIn.title);
  return (
    <main className="sign-in">
      <form
        className="card"
        onSubmit={(event) => {
          event.preventDefault();
          attempt.start();
        }}
      >
        <p className="brand">
          <img src={mark} alt="" />
          Loopwright
        </p>
        <h1>{words.signIn.title}</h1>
        <p className="muted">{words.signIn.lead}</p>
        <label className="field">
          <span className="label">{words.signIn.token}</span>
          <input
            type="password"
            autoComplete="current-password"
            required
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
        </label>
        {wrong ? <Notice tone="bad">{words.signIn.refused}</Notice> : <Problem error={error} />}
        <button type="submit" className="primary">
          {words.signIn.title}
        </button>
      </form>
      <div className="row">
        <Preferences />
      </div>
    </main>
  );
}
