# sh ops/write-env.sh && docker compose up -d --build
# docs/operations.md has the rest.
name: reelqueue

x-service: &service
  restart: unless-stopped
  logging: { driver: local }

x-reelqueue: &reelqueue
  <<: *service
  build: .
  env_file: .env
  environment:
    REDIS_URL: ${REDIS_URL:-redis://:${REDIS_PASSWORD}@redis:6379}
    S3_ENDPOINT: ${S3_ENDPOINT:-http://s3:8333}
    S3_BUCKET: ${S3_BUCKET:-reelqueue}
    S3_ACCESS_KEY: ${S3_ACCESS_KEY:-reelqueue}
    # A proxy cannot reach this network's S3 server.
    NO_PROXY: s3,${NO_PROXY:-}
    REELQUEUE_OPERATOR_TOKEN: ${REELQUEUE_OPERATOR_TOKEN:?run sh ops/write-env.sh}
    REELQUEUE_MARKETING_TOKEN: ${REELQUEUE_MARKETING_TOKEN:?run sh ops/write-env.sh}
    REELQUEUE_READ_TOKEN: ${REELQUEUE_READ_TOKEN:?run sh ops/write-env.sh}
  depends_on:
    redis: { condition: service_healthy }
    s3: { condition: service_healthy }
  # Above REELQUEUE_SUBMIT_TIMEOUT_MS plus 10 s. A submit that is cut off leaves it unknown whether it was charged.
  stop_grace_period: 80s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-worker: &worker
  <<: *reelqueue
  healthcheck:
    # Whether the ledger lists this container among the live workers.
    test: reelqueue status --json | grep -qF "\"$$(hostname):"
    interval: 60s
    timeout: 20s
    start_period: 60s

services:
  api:
    <<: *reelqueue
    command: [serve, --no-workers, --host, 0.0.0.0, --port, "3000"]
    ports: ["127.0.0.1:${API_PORT:-3000}:3000"]
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:3000/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      interval: 15s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *worker
    command: [worker]
    deploy: { replicas: "${WORKERS:-1}" }

  # More renderers, and nothing else.
  render:
    <<: *worker
    command: [worker, --queues, render]
    deploy: { replicas: "${RENDERERS:-0}" }

  redis:
    <<: *service
    image: redis:7.4.12-alpine
    command:
      - redis-server
      - --bind
      - 0.0.0.0
      - --port
      - "6379"
      - --dir
      - /data
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?run sh ops/write-env.sh}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes: ["redis:/data"]
    healthcheck:
      test: redis-cli -p 6379 ping | grep -q PONG
      interval: 5s
      start_period: 120s

  s3:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    # SeaweedFS answers before a write is on disk. With this attribute, the file system syncs each one first.
    entrypoint: [sh, -c, 'chattr -R +S /data; exec /entrypoint.sh "$$@"', sh]
    command:
      - server
      - -dir=/data
      # Its master, volume server and filer ask for no key, so they stay inside the container.
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
      # Room for 4 TB, taken from the disk as it is used.
      - -volume.max=4000
      - -master.volumeSizeLimitMB=1024
      - -master.volumePreallocate=false
      - -master.peers=none
      - -master.telemetry=false
    environment:
      AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:-reelqueue}
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run sh ops/write-env.sh}
      # -s3.ip.bind also opens a gRPC port, where anyone can add an admin's key, and no flag turns it off.
      # These put it behind mutual TLS with no certificate and no trusted authority, so no handshake can succeed.
      WEED_GRPC_CA: /dev/null
      WEED_GRPC_S3_CERT: /dev/null
      WEED_GRPC_S3_KEY: /dev/null
    volumes: ["s3:/data"]
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 120s

  prometheus:
    <<: *service
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    secrets: [read_token]
    volumes:
      - ./ops/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./ops/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 15s
      start_period: 60s

secrets:
  read_token: { environment: REELQUEUE_READ_TOKEN }

volumes:
  redis:
  s3:
  prometheus:
