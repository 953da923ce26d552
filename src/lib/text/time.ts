/** Such as `2026-03-01 14:05:09`. `toLocaleString` takes longer to load its tables than most commands take to run. */
export function localTime(at: number): string {
  const text: string | null = new Date(at - new Date(at).getTimezoneOffset() * 60_000).toJSON();
  return text?.slice(0, 19).replace("T", " ") ?? "unknown";
}

export const localDate = (at: number): string => localTime(at).slice(0, 10);
