import { z } from "zod";
import { findProject } from "../../config/project.ts";
import { lifecycle, loops, placedHooks } from "../../engine/map/lifecycle.ts";
import { loadSettings } from "../../engine/settings.ts";
import { roles } from "../../features/hub/api.ts";
import { maskSecrets } from "../../lib/secrets/mask.ts";
import { route } from "../route.ts";

const event = z.object({ event: z.string(), blocks: z.string().optional(), hooks: z.array(z.string()) });

export const mapRoute = route({
  method: "get",
  path: "/api/map",
  summary: "The events of a session in their order. Under `ui`, with the hooks of the folder that it runs in",
  roles,
  output: z.array(event.extend({ when: z.string(), others: z.array(event), loop: z.string().optional() })),
  async handle({ hub: { cwd, env }, machine }) {
    const placed = cwd && !machine ? placedHooks(loadSettings({ projectDir: findProject(cwd).root, env })) : [];
    const masked = await Promise.all(placed.map(async (hook) => ({ ...hook, label: await maskSecrets(hook.label) })));
    return lifecycle(masked).map((stage) => {
      const loop = loops.find(({ from }) => from === stage.event);
      return { ...stage, loop: loop && `Back to ${loop.to} for the ${loop.label}` };
    });
  },
});
