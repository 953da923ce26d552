// Where tools keep their credentials. The guard refuses to show these files, and masking reads their values.

/** From the home folder, on every system. */
export const homeStores =
  `.netrc _netrc .git-credentials .pgpass .my.cnf .npmrc .yarnrc.yml .pypirc .vault-token .s3cfg .boto .terraformrc
  .aws/credentials .azure/accessTokens.json .azure/msal_token_cache.json .kube/config .docker/config.json .cargo/credentials
  .cargo/credentials.toml .gem/credentials .m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties .composer/auth.json
  .terraform.d/credentials.tfrc.json .pulumi/credentials.json .fly/config.yml .kaggle/kaggle.json .railway/config.json .databrickscfg
  .sentryclirc .huggingface/token .cache/huggingface/token .pi/agent/auth.json .pi/agent/oauth.json .wrangler/config/default.toml
  .gemini/oauth_creds.json .nuget/NuGet/NuGet.Config`.split(/\s+/);

/** From the home folder. They are no stores, so the guard lets them be read. */
export const shellProfiles = ".profile .bash_profile .bashrc .zshenv .zprofile .zshrc".split(" ");

/** From the home folder: settings that an agent has reason to read, with a password among them. */
export const homeSettings = ".dbt/profiles.yml .snowsql/config .snowflake/connections.toml .pg_service.conf".split(" ");

/** The folders that hold programs' settings on Linux, macOS and Windows. Many tools use Linux's on all three. */
export const settingsFolders = [
  ".config",
  ".local/share",
  "Library/Application Support",
  "Library/Preferences",
  "AppData/Roaming",
  "AppData/Roaming/xdg.config",
  "AppData/Roaming/xdg.data",
  "AppData/Local",
];

/** From any of those. */
export const appStores = [
  "GitHub CLI/hosts.yml",
  ...`gh/hosts.yml hub git/credentials glab-cli/config.yml rclone/rclone.conf doctl/config.yaml containers/auth.json
    netlify/config.json netlify/Config/config.json stripe/config.toml composer/auth.json Composer/auth.json opencode/auth.json
    com.vercel.cli/auth.json com.vercel.cli/Data/auth.json sops/age/keys.txt gcloud/application_default_credentials.json
    .wrangler/config/default.toml configstore/firebase-tools.json pypoetry/auth.toml helm/registry/config.json
    terraform.d/credentials.tfrc.json postgresql/pgpass.conf NuGet/NuGet.Config github-copilot/apps.json github-copilot/hosts.json`.split(
    /\s+/,
  ),
];

/** Variables that move a store, with the store's name in the folder if they name a folder. */
export const movedStores: Record<string, string> = {
  AWS_SHARED_CREDENTIALS_FILE: "",
  GOOGLE_APPLICATION_CREDENTIALS: "",
  KUBECONFIG: "",
  NETRC: "",
  NPM_CONFIG_USERCONFIG: "",
  PGPASSFILE: "",
  SOPS_AGE_KEY_FILE: "",
  DOCKER_CONFIG: "config.json",
  GH_CONFIG_DIR: "hosts.yml",
  CARGO_HOME: "credentials.toml",
};
