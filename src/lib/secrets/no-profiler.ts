/** The build puts this in the place of secretlint's profiler, which keeps every mark for the life of the process. */
export const secretLintProfiler = { mark(): void {} };
