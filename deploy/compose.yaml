# PostgreSQL, a server and two workers. docs/deploying.md says how to start it.
name: loopwright

x-loopwright: &loopwright
  build: ..
  init: true
  restart: unless-stopped
  # As long as the slowest tool's timeout, so that an effect in flight is recorded.
  stop_grace_period: 2m
  read_only: true
  tmpfs: ["/tmp:mode=1777"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local }
  depends_on:
    postgres: { condition: service_healthy }
  # Models, their keys and S3 are set here.
  env_file: [{ path: loopwright.env, required: false }]
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:4680/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 10s
    timeout: 5s
    start_period: 30s

x-environment: &environment
  LOOPWRIGHT_STORE: postgres://loopwright@postgres:5432/loopwright
  PGPASSWORD: ${POSTGRES_PASSWORD:?Make one with openssl rand -hex 32}
  LOOPWRIGHT_SECRET_KEY: ${LOOPWRIGHT_SECRET_KEY:?Make one with openssl rand -hex 32}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    stop_grace_period: 1m
    shm_size: 256mb
    logging: { driver: local }
    environment:
      POSTGRES_USER: loopwright
      POSTGRES_DB: loopwright
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Make one with openssl rand -hex 32}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # By TCP, because the server that sets up a new volume listens on its socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, loopwright]
      interval: 2s
      timeout: 5s
      retries: 30

  server:
    <<: *loopwright
    command: [serve, refunds, contracts, --no-worker, --host, 0.0.0.0, --port, "4680"]
    environment:
      <<: *environment
      LOOPWRIGHT_TOKEN: ${LOOPWRIGHT_TOKEN:?Make one with openssl rand -hex 32}
    ports: ["127.0.0.1:4680:4680"]
    volumes: ["data:/data"]

  worker:
    <<: *loopwright
    command: [worker, refunds, contracts, --port, "4680"]
    environment: *environment
    deploy: { replicas: 2 }

volumes:
  postgres:
  data:
