// A folder may import from the layers below its own. Folders that are not named here are leaves.
const layers = [
  ["cli"],
  ["install", "server", "web", "daemon", "runs", "hub"],
  ["runtime", "doctor", "engine", "hosts"],
  ["features"],
  ["sdk"],
];
const folders = (names) => `^src/(${names.join("|")})/`;
const test = "\\.test\\.ts$";

module.exports = {
  forbidden: [
    ...layers.slice(1).map((layer, above) => ({
      name: `upward-from-${layer[0]}`,
      severity: "error",
      from: { path: folders(layer) },
      to: { path: folders(layers.slice(0, above + 1).flat()) },
    })),
    {
      name: "upward-from-leaf",
      severity: "error",
      from: { path: "^src/[^/]+/", pathNot: folders(layers.flat()) },
      to: { path: folders(layers.flat()) },
    },
    {
      name: "feature-knows-feature",
      severity: "error",
      from: { path: "^src/features/([^/]+)/" },
      to: { path: "^src/features/", pathNot: "^src/features/$1/" },
    },
    {
      name: "contract-does-io",
      severity: "error",
      from: { path: "^src/contract/" },
      to: { pathNot: "^src/contract/" },
    },
    {
      name: "cycle",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only", "dynamic-import"] } },
    },
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: { path: "node_modules" }, exclude: { path: test } },
};
