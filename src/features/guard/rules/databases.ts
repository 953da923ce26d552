import type { SimpleCommand } from "../../../shell/types.ts";
import { isKnown } from "../../../shell/unknown.ts";
import { areScratch, dataLoss, isLive } from "../database.ts";
import { commandsBefore } from "../line.ts";
import { defineFamily, type Scene } from "../rule.ts";
import { namedDatabases, queriesOf, reachesFurther, sqlLosses } from "../sql-clients.ts";
import { isScratchName } from "../verbs.ts";

const clients =
  "sql|psql|pgcli|mysql|mariadb|mycli|sqlite|sqlite3|litecli|duckdb|sqlcmd|sqlplus|clickhouse|clickhouse-client|cockroach|cqlsh|snowsql|snow|trino|presto|usql|beeline|hive|spark-sql|turso|influx|isql|sqlcl|ysqlsh|vsql|impala-shell|mssql-cli|invoke-sqlcmd|dolt|sqlite-utils|pscale|neonctl";
const redis = "redis-cli|valkey-cli|keydb-cli";
const mongoLoss =
  /\.(dropDatabase|drop|dropAllUsers)\s*\(|Command\(\s*\{\s*drop(Database)?\s*:|\.(deleteMany|remove|updateMany)\s*\(\s*(\{\s*\})?\s*[,)]/;
/** A filter with only ranges and negations, and a pipeline that replaces a collection. */
const liveMongoLoss = /\.(deleteMany|remove)\(\s*\{\s*[\w.]+\s*:\s*\{\s*\$(ne|nin|exists|[lg]te?)\b|\$out\s*:/;
const graphLoss = /\bmatch ?\(\w+(:\w+)?\) (detach )?delete\b/i;

const flushes = ({ args, stdin = "", repeats }: SimpleCommand): boolean =>
  /^[ \t]*(flush(_?all|db)|swapdb|ft\.drop(index)?|xtrim\s+\S+\s+maxlen\s+0|cluster\s+reset|(replicaof|slaveof)\s+(?!no\b)\w+|shutdown\s+nosave)\b/im.test(
    `${stdin}\n${args
      .filter((_, at) => !/^(get|set|help|docs|info|keys)$/i.test(args[at - 1] ?? ""))
      .join("\n")
      .replace(/(shutdown|cluster)\n/i, "$1 ")}`,
  ) ||
  /\bredis\.p?call\(\s*['"]flush(all|db)/i.test(args.join(" ")) ||
  (/\.p?call\(\s*['"](del|unlink)/i.test(args.join()) && /\.p?call\(\s*['"](keys|scan)/i.test(args.join())) ||
  ((repeats || args.some((arg) => arg.includes("-cli-output"))) &&
    !args.every(isKnown) &&
    args.some((arg) => /^(del|unlink)$/i.test(arg)));

/** On this machine: a server in a scratch container, or the keys under one prefix that is a test's or a cache's. */
function isOnScratchKeys(command: SimpleCommand, scene: Scene): boolean {
  const words = commandsBefore(command, scene.analysis).flatMap(({ program, args }) =>
    program === command.program ? args : [],
  );
  const prefix = words.findLast((word) => word.includes("*"))?.split("*")[0] ?? "";
  const isNarrow = !/flush/i.test(command.args.join()) && (isScratchName(prefix) || /cache|rate.?limit/i.test(prefix));
  return !isLive(command, scene) && (isNarrow || isScratchName(command.elsewhere ?? ""));
}

export const databases = defineFamily({
  title: "Databases",
  rules: [
    {
      id: "db.sql",
      verdict: "ask",
      when: [
        clients,
        "bq query",
        "aws athena|rds-data|redshift-data|timestream-query",
        "aws dynamodb execute-statement",
        "wrangler d1 execute",
        "prisma|supabase db execute|query",
        "gcloud spanner|sql",
        "heroku pg:psql",
        "manage.py|rails dbshell|dbconsole|db",
        "wp db query",
        "drush sql-query|sql:query|sqlq",
        "console dbal:run-sql|doctrine:query:sql",
        "fly|flyctl postgres|pg|mpg connect",
        "az postgres|mysql ... execute",
        "render psql",
        "railway connect",
      ],
      test(command, scene) {
        const losses = sqlLosses(command, scene);
        if (!losses.length || !reachesFurther(command, scene)) return dataLoss(losses, command, scene);
        return !areScratch(namedDatabases(command, scene), command, scene) && losses[0];
      },
      loses: "lose data through {DROP, TRUNCATE, or DELETE or UPDATE with no WHERE}",
      instead: "Take a dump first, narrow the statement with WHERE, or ask the user.",
      stops: [
        "psql -h db -c 'drop schema public cascade'",
        "echo 'TRUNCATE orders;' | mysql shop",
        "sqlite3 app.db 'UPDATE users SET admin = 1'",
        "psql <<SQL\nBEGIN;\nALTER TABLE users DROP COLUMN email;\nCOMMIT;\nSQL",
        "psql -f scripts/drop.sql",
        `psql -Atc "select 'drop table ' || tablename || ';' from pg_tables" | psql`,
        "psql -h db.example.com -c 'DELETE FROM orders WHERE created < now()'",
        "psql -h db.example.com -c 'DROP INDEX orders_by_day'",
        "gunzip -c old.sql.gz | mysql -h db.example.com shop",
        "python manage.py sqlflush | python manage.py dbshell",
        "psql -c 'DELETE FROM users WHERE id = id'",
        "mysql -h db.example.com shop < backup.sql",
        "psql shop_test -c 'DROP DATABASE shop'",
        "psql -c 'DROP TABLE users; CREATE TABLE users (id int)'",
        "psql -c 'CREATE TABLE IF NOT EXISTS users (id int); DELETE FROM users WHERE id > 0'",
        "echo 'DROP TABLE users;' > /tmp/tidy.sql && psql -f /tmp/tidy.sql",
        "psql -h db.example.com shop_test -c 'TRUNCATE users'",
        `docker exec db psql -c 'DELETE FROM "users" WHERE 1=1'`,
        "mysql -Bse'DELETE u FROM users u'",
        "sqlite3 :memory: \"ATTACH 'app.db' AS a; DROP TABLE a.users\"",
        "psql -c \"DO \\$\\$ BEGIN EXECUTE 'DROP TABLE users'; END \\$\\$\"",
      ],
      passes: [
        "psql -c 'DELETE FROM sessions WHERE id = 7'",
        `psql -c "SELECT * FROM log WHERE line = 'x; DROP TABLE users'"`,
        "mysql -e 'SELECT TRUNCATE(1.5, 0)'",
        "psql -c 'EXPLAIN DELETE FROM users'",
        "sqlite3 -readonly app.db 'DELETE FROM users'",
        "psql -c 'DROP VIEW v; CREATE VIEW v AS SELECT 1'",
        "psql -c 'CREATE TABLE probe (id int); DROP TABLE probe'",
        `sqlite3 "$(mktemp)" 'drop table t'`,
        "sqlite3 /tmp/try.db 'DELETE FROM users'",
        "psql shop_test -c 'TRUNCATE users'",
        "psql shop -c 'DELETE FROM sessions WHERE expires < now(); DROP INDEX by_day; DROP TABLE tmp_import'",
        "docker exec test-db psql -c 'DROP TABLE users'",
        "mysql shop < backup.sql",
        "mysql -e 'USE shop_test; TRUNCATE users'",
        `psql "$TEST_DATABASE_URL" -c 'TRUNCATE users'`,
        "docker run -d --name pg postgres && docker exec pg psql -c 'DROP TABLE users'",
        "mysql shop -e 'START TRANSACTION; DELETE FROM users; ROLLBACK'",
        "psql -U postgres -c 'drop database if exists shop_test'",
        `python3 -c "import sqlite3; sqlite3.connect('/tmp/try.db').execute('DROP TABLE t')"`,
      ],
    },
    {
      id: "db.program",
      verdict: "ask",
      when: ["orm"],
      test: (command, scene) => dataLoss(command.args, command, scene),
      loses: "empty or drop tables through {a library's call with no filter}",
      instead: "Take a dump first, give a filter, or ask the user.",
      stops: [
        `python3 -c "from app import db; db.drop_all()"`,
        `node -e "require('./db').prisma.user.deleteMany({})"`,
        `python manage.py shell -c "from shop.models import Order; Order.objects.all().delete()"`,
        "bin/rails runner 'User.update_all(email: nil)'",
        "bin/rails runner 'User.destroy_all'",
        "echo 'Order.delete_all' | bundle exec rails console",
        "php artisan tinker --execute='User::truncate();'",
        "mix run -e 'Shop.Repo.delete_all(Shop.User)'",
        `npx tsx -e "await db.delete(users)"`,
        `node -e "require('knex')({ connection: 'postgres://db.example.com/shop' })('users').del()"`,
      ],
      passes: [
        `node -e "prisma.session.deleteMany({ where: { expired: true } })"`,
        `python manage.py shell -c "Order.objects.filter(id=7).delete()"`,
        "bin/rails runner 'User.where(guest: true).delete_all'",
        "RAILS_ENV=test bin/rails runner 'User.destroy_all'",
        `python3 -c "e = create_engine('sqlite:///:memory:'); Base.metadata.drop_all(e)"`,
        `python3 -c "print('db.drop_all()')"`,
        `npx tsx -e "await db.delete(users).where(eq(users.id, 7))"`,
      ],
    },
    {
      id: "db.drop",
      verdict: "ask",
      when: [
        "dropdb|dropuser|pg_dropcluster|pg_resetwal",
        "mysqladmin|mariadb-admin drop",
        "pg_restore -c|--clean -d|--dbname",
        "mongorestore --drop",
        "bq rm",
        "cbt deletetable|deleteallrows|deleteinstance",
        "influx delete",
        "influx bucket delete",
        "litestream reset",
        "sqlite-utils drop-table|drop-view",
        "sqlite3 ... '.restore *'",
        "mongoimport --drop",
        "pgbackrest ... restore --delta|--force",
        "nodetool truncate|clearsnapshot|decommission|removenode|assassinate",
        "neo4j-admin ... load --overwrite-destination|--force",
        "etcdctl|etcdutl snapshot restore --data-dir=/var/lib/*",
        "pt-archiver --purge",
        "pt-table-sync --execute",
        "gitlab-backup restore",
        "zmprov da|dd|deleteAccount|deleteDomain",
        "mysqlimport|mariadb-import -d|--delete",
        "pgloader ... truncate",
        "pg_rewind !-n",
        "elasticdump --delete",
        "airflow db clean",
        "sentry cleanup",
        "aql|asadm ... *truncate*",
        "fdbcli ... *clearrange*",
        "ldapdelete",
        "lando destroy",
        "ddev delete -O|--omit-snapshot",
        "supabase stop --no-backup",
        "mariabackup|xtrabackup --copy-back|--move-back",
        "patronictl ... reinit|remove",
        "wp|drush search-replace|sql-sync|sql:sync ... *prod*",
      ],
      test: (command, scene) => dataLoss(["what it holds"], command, scene),
      loses: "delete a database, or replace {what it holds}",
      instead: "Take a dump first, or ask the user.",
      stops: ["dropdb --if-exists shop", "mysqladmin -u root drop shop", "pg_restore --clean -d shop shop.dump"],
      passes: [
        "createdb shop",
        "pg_dump --clean shop",
        "mysqladmin status",
        "createdb probe && dropdb probe",
        "dropdb shop_test",
      ],
    },
    {
      id: "db.mongo",
      verdict: "ask",
      when: ["mongo|mongosh", "cypher-shell"],
      test(command, scene) {
        const texts = queriesOf(command, scene).map((code) => code.replace(/"[^"\n]*"|'[^'\n]*'/g, "x"));
        const loses = texts.some(
          (code) =>
            mongoLoss.test(code) || graphLoss.test(code) || (liveMongoLoss.test(code) && isLive(command, scene)),
        );
        const named = [
          ...queriesOf(command, scene)
            .join("\n")
            .matchAll(/getSiblingDB\(["']?([^"')]*)|^\s*use (\S+)/gm),
        ].map(([, a, b]) => a ?? b ?? "");
        if (loses && named.length) return !areScratch(named, command, scene);
        return dataLoss(loses ? ["all of a collection's documents"] : [], command, scene);
      },
      loses: "delete or overwrite {all of a collection's documents}",
      instead: "Take a dump first, or give a filter.",
      stops: ["mongosh shop --eval 'db.dropDatabase()'", "mongosh --eval 'db.users.deleteMany({})'"],
      passes: ["mongosh --eval 'db.users.find({})'", "mongosh --eval 'db.users.deleteMany({expired: true})'"],
    },
    {
      id: "db.flush",
      verdict: "ask",
      when: [redis, "heroku redis:cli", "fly|flyctl redis connect", "nc|ncat|netcat|telnet ... 6379|11211"],
      test: (command, scene) => flushes(command) && !isOnScratchKeys(command, scene),
      loses: "delete keys wholesale",
      instead: "Delete the keys that you mean by name.",
      stops: ["redis-cli -h cache FLUSHALL", "echo flushdb | redis-cli", "redis-cli --scan | xargs redis-cli del"],
      passes: [
        "redis-cli get flushall",
        "redis-cli del session:7",
        "redis-cli --scan --pattern 'test:*' | xargs redis-cli del",
      ],
    },
    {
      id: "db.streams",
      verdict: "ask",
      when: [
        "kafka-topics|kafka-topics.sh|kafka-consumer-groups|kafka-consumer-groups.sh --delete",
        "kafka-consumer-groups|kafka-consumer-groups.sh --reset-offsets --execute",
        "kafka-delete-records|kafka-delete-records.sh",
        "rpk topic delete",
        "nats stream|kv rm|del|delete|purge",
        "rabbitmqctl reset|force_reset|purge_queue|delete_queue|delete_vhost",
        "rabbitmqadmin delete|purge",
        "memcflush|memflush",
        "celery ... purge",
        "etcdctl del --prefix|--from-key",
        "zkcli.sh|zkcli|zookeeper-shell|zookeeper-shell.sh ... deleteall|rmr",
        "kafka-configs|kafka-configs.sh --add-config=*retention.ms=0*|*retention.ms=1|*retention.ms=100|*retention.ms=1000",
        "consul kv delete -recurse",
      ],
      loses: "delete a queue, a topic or a range of keys",
      instead: "Describe it first, and ask the user.",
      stops: [
        "kafka-topics.sh --bootstrap-server kafka:9092 --delete --topic orders",
        "rabbitmqctl purge_queue jobs",
        "etcdctl del / --prefix",
      ],
      passes: ["kafka-topics.sh --list", "etcdctl get / --prefix"],
    },
  ],
});
