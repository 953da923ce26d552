// A folder of src/ may import from its own layer and from those below.
const layers = [
  ["cli"],
  ["daemon", "install", "runs", "server"],
  ["runtime", "engine", "doctor", "hosts"],
  ["features"],
  ["sdk"],
  ["contract", "shell", "config", "store"],
  ["lib"],
];

// The features whose api.ts and table.ts each feature may import.
const uses = {
  approvals: ["notify", "hub", "gates", "timeline"],
  commands: ["timeline", "messages"],
  context: ["gates", "messages"],
  gates: ["guard", "timeline", "log", "messages"],
  guard: ["approvals", "timeline"],
  load: ["messages"],
  log: ["approvals", "messages"],
  memory: ["timeline", "gates", "status", "messages"],
  notify: ["gates"],
  secrets: ["guard", "timeline", "log", "notify"],
  status: ["approvals", "gates", "load", "hub"],
  teams: ["timeline"],
  "user-hooks": ["messages"],
  worktrees: ["timeline", "log", "messages"],
};

const oneOf = (names) => `(${names.join("|")})`;
const folders = (names) => `^src/${oneOf(names)}/`;
const rule = (name, from, to) => ({ name, severity: "error", from, to });

// A registry lists what every folder declares, so it may import these from any layer.
const registries = "^src/features/(sections|tables)\\.ts$";
const declarations = "/(config|table)\\.ts$";

// What is known of the hosts is data, with the paths that follow from it, and any layer may import it.
const hostFacts = "^src/hosts/(\\w+/facts|facts|facts-type|paths)\\.ts$";

module.exports = {
  forbidden: [
    {
      name: "unnamed-folder",
      severity: "error",
      module: { path: "^src/[^/]+/", pathNot: folders(layers.flat()), numberOfDependentsLessThan: 100 },
      from: {},
    },
    rule("import-of-unnamed-folder", {}, { path: "^src/[^/]+/", pathNot: folders(layers.flat()) }),
    ...layers
      .slice(1)
      .map((layer, above) =>
        rule(
          `upward-from-${layer[0]}`,
          { path: folders(layer), pathNot: registries },
          { path: folders(layers.slice(0, above + 1).flat()), pathNot: hostFacts },
        ),
      ),
    rule(
      "host-facts-import-more",
      { path: hostFacts },
      { pathNot: [hostFacts, "^src/contract/", "^src/lib/dirs\\.ts$", "^(node:)?path$"] },
    ),
    rule(
      "registry-imports-more",
      { path: registries },
      { path: "^src/", pathNot: [declarations, folders(layers.slice(4).flat())] },
    ),
    rule(
      "undeclared-import-between-features",
      { path: "^src/features/([^/]+)/", pathNot: `^src/features/${oneOf(Object.keys(uses))}/` },
      { path: "^src/features/", pathNot: "^src/features/$1/" },
    ),
    ...Object.entries(uses).map(([feature, others]) =>
      rule(
        `undeclared-import-from-${feature}`,
        { path: `^src/features/${feature}/` },
        { path: "^src/features/", pathNot: `^src/features/(${feature}/|${oneOf(others)}/(api|table)\\.ts$)` },
      ),
    ),
    rule(
      "contract-does-io",
      { path: "^src/contract/" },
      { pathNot: ["^src/contract/", "^src/lib/(errors|text/regex)\\.ts$", "^(node:)?path$"] },
    ),
    rule("cycle", {}, { circular: true, viaOnly: { dependencyTypesNot: ["type-only", "dynamic-import"] } }),
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: { path: "node_modules" }, exclude: { path: "\\.test\\.ts$" } },
};
