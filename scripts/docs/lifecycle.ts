import { lifecycle } from "../../src/engine/map/lifecycle.ts";
import { lifecycleSvg } from "../../src/engine/map/svg.ts";

export default (): Record<string, string> => ({ "docs/lifecycle.svg": `${lifecycleSvg(lifecycle())}\n` });
