import { parse } from "yaml";
import { isRecord } from "../../lib/text/text.ts";

/** Every value is text. People indent with tabs and leave `*.sql` unquoted, and YAML allows neither. */
export function yamlFields(source: string): [string, unknown][] {
  const mended = source.replace(/^\t+/gm, "  ").replace(/(?<=^ *- |: )\*\S*$/gm, (glob) => JSON.stringify(glob));
  const fields: unknown = parse(mended, { schema: "failsafe", logLevel: "error" });
  return isRecord(fields) ? Object.entries(fields) : [];
}
