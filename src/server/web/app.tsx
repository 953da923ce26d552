import type { VNode } from "preact";
import { useEffect } from "preact/hooks";

import type { Me } from "../routes/operations.ts";
import { currentToken, followChanges, news, setToken, signIn, whyRefused } from "./api.ts";
import { useAttention } from "./attention.ts";
import { useData, useWatched } from "./data.ts";
import { Icon } from "./icons.tsx";
import { Text } from "./parts.tsx";
import { Decisions } from "./views/decisions.tsx";
import { Gates } from "./views/gates.tsx";
import { Inbox, LatestResults } from "./views/inbox.tsx";
import { Load } from "./views/load.tsx";
import { Machines } from "./views/machines.tsx";
import { LifecycleMap } from "./views/map.tsx";
import { NeedsYou } from "./views/needs-you.tsx";
import { Sessions } from "./views/sessions.tsx";
import { SignIn } from "./views/sign-in.tsx";

const views = [
  { name: "now", title: "Now", about: "What waits for you, and who is at work" },
  { name: "inbox", title: "Inbox", about: "The results of unattended runs" },
  { name: "decisions", title: "Decisions", about: "What the hooks stopped or allowed, and why" },
  { name: "gates", title: "Gates", about: "A receipt for each check that ran" },
  { name: "machines", title: "Machines", about: "Each machine's version and hosts, and when its hooks last fired" },
  { name: "map", title: "Map", about: "The events of a session, and what a hook can do at each" },
] as const;

function Dashboard(): VNode {
  const [path, search] = useWatched(window, "hashchange", () => location.hash).split("?");
  const query = new URLSearchParams(search);
  const view = views.find(({ name }) => path === `#/${name}`) ?? views[0];
  const hidden = useWatched(document, "visibilitychange", () => document.hidden);
  const me = useData<Me>("me", "slowly").data;
  const attention = useAttention(me);
  const { count, held: pending } = attention;
  const refusal = useWatched(news, "token", whyRefused);
  const canAct = me?.role === "approver";

  // A browser has six connections to a server, and each tab's stream would keep one.
  const follows = !hidden && me !== undefined;
  useEffect(() => {
    if (me?.role === "machine") void signIn(currentToken()).then(() => setToken("", whyRefused()));
  }, [me?.role]);
  useEffect(() => {
    const stop = new AbortController();
    if (follows) void followChanges(stop.signal);
    return () => stop.abort();
  }, [follows]);
  useEffect(() => {
    document.title = `${count ? `(${count}) ` : ""}${view.title} · Tenterhook`;
  }, [count, view]);
  useEffect(() => scrollTo(0, 0), [view]);

  return (
    <div class="frame">
      <header class="top">
        <span class="brand">
          <img src="icon.svg" alt="" /> Tenterhook
        </span>
        <span class={`status ${pending.error ? "off" : ""}`} role="status" title={pending.error}>
          {pending.error ? "Offline" : "Live"}
          <span class="unseen">{pending.error ?? `, ${count} for you`}</span>
        </span>
      </header>
      <nav aria-label="Views">
        {views.map(({ name, title }) => (
          <a key={name} href={`#/${name}`} aria-current={name === view.name ? "page" : undefined}>
            <Icon name={name} />
            {title}
            {name === "now" && count > 0 && <span class="count">{count}</span>}
          </a>
        ))}
      </nav>
      <main class={view.name}>
        <header class="title">
          <h1>{view.title}</h1>
          <p class="muted">{view.about}</p>
        </header>
        {refusal && <p class="muted">That link's token no longer works, so you stay signed in as before.</p>}
        {view.name === "now" && (
          <div class="columns">
            <div>
              <NeedsYou attention={attention} me={me} />
              <Sessions loaded={attention.allSessions} runs={attention.runs} />
            </div>
            <div>
              <Load />
              <LatestResults loaded={attention.allResults} canAct={canAct} />
            </div>
          </div>
        )}
        {view.name === "inbox" && <Inbox run={query.get("run")} canAct={canAct} />}
        {view.name === "decisions" && <Decisions query={query} />}
        {view.name === "gates" && <Gates key={search} session={query.get("session")} />}
        {view.name === "machines" && <Machines />}
        {view.name === "map" && <LifecycleMap />}
      </main>
      <footer>
        <span class="muted">{me && <Text of={`${me.name}, ${me.role}`} />}</span>
        <button type="button" class="quiet" onClick={() => setToken("")}>
          Sign out
        </button>
      </footer>
    </div>
  );
}

export function App(): VNode {
  const token = useWatched(news, "token", currentToken);
  return token ? <Dashboard key={token} /> : <SignIn />;
}
