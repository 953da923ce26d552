// Node loads this into every process of a check that is to run only some test files. It acts in the runner alone.

const files: string[] = JSON.parse(process.env.TENTERHOOK_TEST_FILES ?? "[]");
const slashed = (path: string): string => path.replaceAll("\\", "/");
const program = slashed(process.argv[1] ?? "");
const takesFiles = /\/(vitest|jest)(\.m?js)?$/.test(program);
// node:test starts a process for each file.
const isOneFile = Boolean(process.env.NODE_TEST_CONTEXT);

if (files.length && (takesFiles || isOneFile)) {
  // A program that a test starts must not be taken for another test file.
  delete process.env.TENTERHOOK_TEST_FILES;
  const names = files.map((file) => slashed(file).replace(/.*\//, ""));
  if (takesFiles) process.argv.push(...new Set(names), "--passWithNoTests");
  else if (!names.some((name) => program.endsWith(`/${name}`))) process.exit(0);
}

export {};
