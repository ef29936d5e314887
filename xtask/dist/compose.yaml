# `serve` and `ui` on PostgreSQL. docs/install.md has the steps.
name: ctxseal

x-ctxseal: &ctxseal
  build:
    context: ../..
    dockerfile: xtask/dist/Dockerfile
  environment:
    CTXSEAL_STORE: postgres://ctxseal@database/ctxseal
    CTXSEAL_KEYS: keys
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
  volumes:
    - keys:/data
  depends_on:
    database:
      condition: service_healthy
  restart: unless-stopped
  # Requests under way get 10 seconds to finish.
  stop_grace_period: 15s

services:
  serve:
    <<: *ctxseal
    ports:
      - 127.0.0.1:4318:4318

  ui:
    <<: *ctxseal
    command: [ctxseal, ui, --listen, "0.0.0.0:4319", --token-file, tokens]
    ports:
      - 127.0.0.1:4319:4319

  database:
    image: postgres:15
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    configs:
      - source: setup
        target: /docker-entrypoint-initdb.d/setup.sql
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # While it runs the setup, the server listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 2s
      retries: 60
    restart: unless-stopped

configs:
  # The password goes to a role that only owns the database, and the superuser keeps none.
  setup:
    content: |
      \getenv password POSTGRES_PASSWORD
      CREATE ROLE ctxseal LOGIN PASSWORD :'password';
      CREATE DATABASE ctxseal OWNER ctxseal;
      ALTER ROLE postgres PASSWORD NULL;

volumes:
  database:
  keys:
