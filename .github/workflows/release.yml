name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  pack:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - name: The tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: npm ci --no-audit --no-fund
      - run: npm run lint && npm run typecheck && npm run docs -- --check
      - run: npm test
      # npm accepts provenance only from the repository that the manifest names.
      - run: npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - run: npm pack && npx publint --strict tenterhook-*.tgz
      - uses: actions/upload-artifact@v4
        with:
          name: package
          path: tenterhook-*.tgz

  # Only this job can publish, and it runs none of the dependencies' code.
  publish:
    needs: pack
    runs-on: ubuntu-latest
    environment: npm
    permissions:
      id-token: write
    steps:
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          name: package
      - run: npm publish ./tenterhook-*.tgz --provenance --access public
