import type { Family } from "../rule.ts";
import { destructiveSql, queriesOf } from "../sql.ts";

const clients =
  "sql|psql|pgcli|mysql|mariadb|mycli|sqlite|sqlite3|litecli|duckdb|sqlcmd|sqlplus|clickhouse|clickhouse-client|cockroach|cqlsh|snowsql|snow|trino|presto|usql|beeline|hive|spark-sql|turso|influx";
const redis = "redis-cli|valkey-cli|keydb-cli";
const mongoLoss = /\.(dropDatabase|drop|dropAllUsers)\s*\(|\.(deleteMany|remove)\s*\(\s*(\{\s*\})?\s*[,)]/;

export const databases: Family = {
  title: "Databases",
  rules: [
    {
      id: "db.sql",
      verdict: "ask",
      when: [
        clients,
        "bq query",
        "aws athena|rds-data|redshift-data",
        "wrangler d1 execute",
        "prisma|supabase db execute|query",
        "gcloud spanner|sql",
        "heroku pg:psql",
        "manage.py|rails dbshell|dbconsole|db",
      ],
      test: destructiveSql,
      loses: "lose data through {DROP, TRUNCATE, or DELETE or UPDATE with no WHERE}",
      instead: "Take a dump first, narrow the statement with WHERE, or ask the user.",
      stops: [
        "psql -h db -c 'drop schema public cascade'",
        "echo 'TRUNCATE orders;' | mysql shop",
        "sqlite3 app.db 'UPDATE users SET admin = 1'",
        "psql <<SQL\nBEGIN;\nALTER TABLE users DROP COLUMN email;\nCOMMIT;\nSQL",
        "psql -f scripts/drop.sql",
        `docker exec db psql -c 'DELETE FROM "users" WHERE 1=1'`,
      ],
      passes: [
        "psql -c 'DELETE FROM sessions WHERE id = 7'",
        `psql -c "SELECT * FROM log WHERE line = 'x; DROP TABLE users'"`,
        "mysql -e 'SELECT TRUNCATE(1.5, 0)'",
        "psql -c 'EXPLAIN DELETE FROM users'",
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
      ],
      loses: "delete a database, or replace its content",
      instead: "Take a dump first, or ask the user.",
      stops: ["dropdb --if-exists shop", "mysqladmin -u root drop shop", "pg_restore --clean -d shop shop.dump"],
      passes: ["createdb shop", "pg_dump --clean shop", "mysqladmin status"],
    },
    {
      id: "db.mongo",
      verdict: "ask",
      when: ["mongo|mongosh"],
      test: (command) => queriesOf(command).some((code) => mongoLoss.test(code.replace(/"[^"\n]*"|'[^'\n]*'/g, "x"))),
      loses: "delete a database, a collection or all of its documents",
      instead: "Take a dump first, or give a filter.",
      stops: ["mongosh shop --eval 'db.dropDatabase()'", "mongosh --eval 'db.users.deleteMany({})'"],
      passes: ["mongosh --eval 'db.users.find({})'", "mongosh --eval 'db.users.deleteMany({expired: true})'"],
    },
    {
      id: "db.flush",
      verdict: "ask",
      when: [redis],
      test: ({ args, stdin = "", via }) =>
        /^[ \t]*(flush(all|db)|shutdown\s+nosave)\b/im.test(
          `${stdin}\n${args
            .filter((_, at) => !/^(get|set|help|docs|info|keys)$/i.test(args[at - 1] ?? ""))
            .join("\n")
            .replace(/shutdown\n/i, "shutdown ")}`,
        ) ||
        (via.includes("xargs") && args.some((arg) => /^(del|unlink)$/i.test(arg))),
      loses: "delete keys wholesale",
      instead: "Delete the keys that you mean by name.",
      stops: ["redis-cli -h cache FLUSHALL", "echo flushdb | redis-cli", "redis-cli --scan | xargs redis-cli del"],
      passes: ["redis-cli get flushall", "redis-cli del session:7"],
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
        "celery ... purge",
        "etcdctl del --prefix|--from-key",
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
    {
      id: "db.reset",
      verdict: "ask",
      when: [
        "prisma migrate reset",
        "prisma db push --force-reset|--accept-data-loss",
        "rails|rake ... db:drop|db:drop:*|db:reset|db:purge|db:schema:load|db:structure:load|db:migrate:reset|db:truncate_all|db:seed:replant",
        "rails|rake db:migrate ... VERSION=0",
        "manage.py|django-admin|django flush|reset_db|reset_schema",
        "manage.py|django-admin|django migrate ... zero !--plan",
        "artisan migrate:fresh|migrate:reset|migrate:refresh|db:wipe !--pretend",
        "sail artisan migrate:fresh|migrate:reset|migrate:refresh|db:wipe",
        "console doctrine:database:drop|doctrine:schema:drop",
        "alembic downgrade base !--sql",
        "flask db downgrade base",
        "flyway ... clean",
        "liquibase ... dropAll|drop-all",
        "mvn|mvnw|gradle|gradlew ... flyway:clean|flywayClean|liquibase:dropAll",
        "sequelize|sequelize-cli db:drop|db:migrate:undo:all|db:seed:undo:all",
        "typeorm|typeorm-ts-node-commonjs|mikro-orm schema:drop|schema:fresh|migration:fresh",
        "knex migrate:rollback --all",
        "drizzle-kit drop",
        "drizzle-kit push --force",
        "mix ecto.drop|ecto.reset",
        "mix ecto.rollback --all",
        "diesel|sqlx database|db reset|drop",
        "cargo sqlx database|db reset|drop",
        "dbmate drop",
        "migrate|goose ... drop|reset",
        "migrate ... down -all",
        "atlas schema clean",
        "dotnet ef database drop",
        "dotnet ef database update 0",
        "supabase db reset",
        "wp db reset|drop|clean",
        "drush sql-drop|sql:drop",
      ],
      test: ({ vars, args }) =>
        vars.RAILS_ENV !== "test" && vars.MIX_ENV !== "test" && !args.includes("RAILS_ENV=test"),
      loses: "drop the database's tables with all their rows",
      instead: "Write a forward migration, or take a dump first.",
      stops: [
        "npx prisma migrate reset --force",
        "bundle exec rails db:drop",
        "python manage.py flush --noinput",
        "php artisan migrate:fresh --seed",
        "uv run alembic downgrade base",
      ],
      passes: [
        "npx prisma migrate dev",
        "RAILS_ENV=test bin/rails db:reset",
        "python manage.py migrate",
        "alembic upgrade head",
      ],
    },
  ],
};
