import type { Project } from "../../config/project.ts";
import type { Dirs } from "../../lib/dirs.ts";
import { branchOf } from "../../lib/git/repo.ts";
import { birthOf } from "../../lib/process/process.ts";
import { redact } from "../../lib/secrets/redact.ts";
import { oneLine } from "../../lib/text/text.ts";
import { append } from "../../store/journal.ts";
import { currentSessions } from "./sessions.ts";
import type { Signal } from "./signal.ts";
import type { SessionState } from "./table.ts";

export interface Report extends Pick<Signal, "host" | "session" | "pid" | "run"> {
  state: SessionState | "ended";
  detail: string;
}

/** Records the state that another tool reports for a session. */
export async function report(dirs: Dirs, project: Project, { state, ...given }: Report): Promise<void> {
  const signal: Signal = {
    ...given,
    ...(state === "ended" ? { is: "end" } : { is: "report", state }),
    detail: await redact(given.detail, 200, oneLine),
    at: Date.now(),
    project: project.root,
    branch: (project.repo && branchOf(project.repo)) ?? "",
    birth: given.pid ? birthOf(given.pid) : undefined,
  };
  append(dirs, "status", signal);
  await currentSessions(dirs);
}
