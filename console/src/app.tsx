import { ApiError, path } from "./api/client.js";
import { useRead } from "./api/queries.js";
import { Holder, token } from "./api/session.js";
import type { Me } from "./api/shapes.js";
import { Loaded } from "./parts/states.js";
import { useRemembered } from "./remembered.js";
import { Shell } from "./shell.js";
import { SignIn } from "./sign-in.js";

function Session() {
  const me = useRead<Me>(path(["me"]));
  if (me.error instanceof ApiError && me.error.status === 401) return <SignIn refused />;
  return (
    <Loaded query={me}>
      {(holder) => (
        <Holder value={holder}>
          <Shell offline={me.isError} />
        </Holder>
      )}
    </Loaded>
  );
}

export function App() {
  const held = useRemembered(token);
  return held === null ? <SignIn refused={false} /> : <Session key={held} />;
}
