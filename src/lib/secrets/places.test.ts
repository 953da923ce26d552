import { expect, test } from "vitest";
import { maskSecrets } from "./mask.ts";
import { secretKind } from "./paths.ts";

// Words, so that only the place can tell that it is a secret.
const secret = "open-sesame";

test.each([
  "redis-cli -h db -a @ flushall",
  "redis-cli AUTH @",
  "sshpass -p @ ssh -p 2222 web1 reboot",
  "sshpass -p'@' ssh web1",
  "mongosh -u root -p @ --eval 'db.dropDatabase()'",
  'mongosh --password "@"',
  "DB_PASS=@ ./reset.sh",
  "export RAILS_MASTER_KEY='@'; rails db:drop",
  "PGPASSWORD=@ psql -h db -p 5432",
  "curl -H 'Cookie: theme=dark; session=@' -X DELETE https://example.com",
  'curl -H "Authorization: Basic @" -H "X-Api-Key: @" https://example.com',
  "curl -u admin:@ https://example.com",
  "curl -b session=@ https://example.com",
  "mysql -h db \\\n  -u root \\\n  -p@ -e 'drop database app'",
  "ssh web1 'docker exec db mysql -uroot -p@ app'",
  "docker login -u me -p @ registry.example.com",
  "echo @ | docker login --password-stdin",
  "sqlcmd -S db -U sa -P @",
  "PHRASE=@; mysql -p$PHRASE",
  "helm upgrade app --set db.password=@",
  "kubectl create secret generic db --from-literal=password=@",
  "psql -c \"alter user app password '@'\"",
  "npm config set //registry.example.com/:_authToken @",
  "openssl enc -d -pass pass:@",
  "psql 'host=db password=@ user=app'",
  "kubectl create secret generic db --from-literal=db=@",
  "htpasswd -b users me @",
  "sudo -S systemctl stop db <<< @",
  "sqlplus -S scott/@ < drop.sql",
  "rabbitmqctl change_password app @",
  "mysqladmin -u root password @",
  "mc alias set s3 https://example.com minio @",
  "snmpwalk -v2c -c @ switch1",
  `mongosh --eval 'db.auth("root", "@")'`,
  "flyctl secrets set STRIPE=@ MAIL=@",
  "vault kv put secret/app value=@",
  "aws ssm put-parameter --type SecureString --name db --value @",
  "aws secretsmanager put-secret-value --secret-id db --secret-string @",
  "aws configure set aws_secret_access_key @",
  "az keyvault secret set --name db --value @",
  "az login -u me -p @",
  "dotnet user-secrets set Db @",
  "dotnet nuget push -k @ app.nupkg",
  "cargo login @",
  "plink -pw @ web1",
  "ConvertTo-SecureString '@' -AsPlainText",
  "vercel -t @ rm app",
  'mcp__db__run {"passphrase": "@", "headers": {"Cookie": "@"}, "env": [{"name": "DB_PASS", "value": "@"}]}',
  '{"connection": "Server=db;Pwd=@;", "body": "{\\"client_secret\\":\\"@\\"}"}',
  '{"command": "redis-cli", "args": ["-a", "@", "flushall"]}',
  '{\n  "args": [\n    "--token",\n    "@"\n  ]\n}',
])("a log hides the secret in %s", async (line) => {
  const masked = await maskSecrets(line.replaceAll("@", secret));
  expect(masked).not.toMatch(/open-|sesame/);
  expect(masked.slice(0, 4)).toBe(line.slice(0, 4));
});

test("a quoted password is hidden whole, and the rest of the command stays", async () => {
  expect(await maskSecrets("sshpass -p 'two words' ssh -p 22 web1")).toBe("sshpass -p '***' ssh -p 22 web1");
  expect(await maskSecrets("npm publish --registry https://me:p%40ss@npm.example.com/a")).toBe(
    "npm publish --registry https://me:***@npm.example.com/a",
  );
});

test.each([
  "docker run -p 8080:80 -u 1000:1000 app",
  "mysql -p app; mkdir -p build; ssh -p 2222 web1",
  'curl -H "X-Key: $KEY" -H "Authorization: Bearer $TOKEN" --key client.pem https://example.com',
  "kubectl delete secret db --namespace=shop -l app",
  "aws secretsmanager delete-secret --secret-id db",
  "dotnet user-secrets clear; mc alias list; vault kv delete secret/app",
  "git commit --author=me --no-verify",
  "Unexpected token: }\npass: 12, fail: 0",
])("a log keeps %s", async (line) => expect(await maskSecrets(line)).toBe(line));

test.each([
  "/Users/me/Library/Application Support/com.vercel.cli/auth.json",
  "/Users/me/Library/Application Support/doctl/config.yaml",
  "/Users/me/Library/Application Support/sops/age/keys.txt",
  "/Users/me/Library/Application Support/glab-cli/config.yml",
  "/Users/me/Library/Preferences/netlify/config.json",
  "/Users/me/Library/Application Support/Google/Chrome/Default/Cookies",
  "/Users/me/Library/Application Support/Firefox/Profiles/a.default/cookies.sqlite",
  "/Users/me/Library/Cookies/Cookies.binarycookies",
  "/home/me/.config/chromium/Default/Cookies",
  "C:/Users/me/AppData/Roaming/GitHub CLI/hosts.yml",
  "C:/Users/me/AppData/Roaming/gcloud/credentials.db",
  "C:/Users/me/AppData/Roaming/postgresql/pgpass.conf",
  "C:/Users/me/AppData/Local/Microsoft/Credentials/A1",
  "C:/Users/me/AppData/Local/Google/Chrome/User Data/Default/Network/Cookies",
])("%s is a credential store", (path) => expect(secretKind(path)).toBe("store"));
