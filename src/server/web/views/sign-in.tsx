import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../../lib/errors.ts";
import { request, setToken } from "../api.ts";

export function SignIn(): VNode {
  const [typed, setTyped] = useState("");
  const [problem, setProblem] = useState("");
  function submit(event: Event): void {
    event.preventDefault();
    // People paste the whole address that `ui` printed, too.
    const token = encodeURIComponent(typed.trim().replace(/^.*#token=/, ""));
    request("me", {}, token).then(
      () => setToken(token),
      (error: unknown) => setProblem(messageOf(error)),
    );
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
        {problem && (
          <p class="problem" role="alert">
            {problem}
          </p>
        )}
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
    </main>
  );
}
