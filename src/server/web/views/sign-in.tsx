import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { news, signIn, whyRefused } from "../api.ts";
import { useWatched } from "../data.ts";
import { Problem } from "../parts.tsx";

export function SignIn(): VNode {
  const [typed, setTyped] = useState("");
  const problem = useWatched(news, "token", whyRefused);
  function submit(event: Event): void {
    event.preventDefault();
    // People paste the whole address that `ui` printed, too.
    void signIn(encodeURIComponent(typed.trim().replace(/^.*#token=/, "")));
  }
  return (
    <main class="alone">
      <form class="card" onSubmit={submit}>
        <h1 class="brand">
          <img src="icon.svg" alt="" /> Tenterhook
        </h1>
        <p>
          Open the address that <code>tenterhook ui</code> printed. On a hub, paste a token from{" "}
          <code>tenterhook token add NAME --role approver</code>.
        </p>
        <label>
          Token
          <input
            type="password"
            autocomplete="current-password"
            required
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </label>
        <Problem of={problem} />
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
    </main>
  );
}
