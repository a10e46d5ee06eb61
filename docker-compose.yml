# There are no default secrets: docs/deployment.md shows how to write them to .env.
name: fuselabel

x-everywhere: &everywhere
  FUSELABEL_BROKER_URL: redis://:${FUSELABEL_BROKER_PASSWORD:?see docs/deployment.md}@broker/0
  FUSELABEL_LOG_FORMAT: ${FUSELABEL_LOG_FORMAT:-json}
  FUSELABEL_LOG_LEVEL: ${FUSELABEL_LOG_LEVEL:-info}
x-worker-token: &worker-token ${FUSELABEL_WORKER_TOKEN:?see docs/deployment.md}

# Model workers get none of these. An empty value leaves a setting at its default.
x-server-settings: &server-settings
  <<: *everywhere
  FUSELABEL_DATABASE_URL: postgresql://fuselabel:${FUSELABEL_DATABASE_PASSWORD:?see docs/deployment.md}@database/fuselabel
  FUSELABEL_PUBLIC_URL: ${FUSELABEL_PUBLIC_URL:-http://127.0.0.1:8000}
  FUSELABEL_MEDIA_URL: ${FUSELABEL_MEDIA_URL:-}
  FUSELABEL_S3_ENDPOINT: ${FUSELABEL_S3_ENDPOINT:-}
  FUSELABEL_S3_REGION: ${FUSELABEL_S3_REGION:-}
  FUSELABEL_S3_ACCESS_KEY: ${FUSELABEL_S3_ACCESS_KEY:-}
  FUSELABEL_S3_SECRET_KEY: ${FUSELABEL_S3_SECRET_KEY:-}
  FUSELABEL_WEBHOOK_ADDRESSES: ${FUSELABEL_WEBHOOK_ADDRESSES:-}
x-server-volumes: &server-volumes
  - media:/data
  # For `fuselabel index /folders/NAME`.
  - ${FUSELABEL_FOLDERS:-./folders}:/folders:ro

# Docker would keep every line until the disk is full.
x-logging: &logging
  driver: local

x-model-worker: &model-worker
  build: { context: ., target: models }
  command: [worker, --queue, models]
  environment:
    <<: *everywhere
    FUSELABEL_SERVER_URL: http://api:8000
    FUSELABEL_WORKER_TOKEN: *worker-token
  volumes:
    - model-cache:/home/fuselabel/.cache
    - ./models:/models:ro
  depends_on:
    api: { condition: service_healthy }
  logging: *logging
  init: true
  restart: unless-stopped

services:
  database:
    image: postgres:17
    environment:
      POSTGRES_USER: fuselabel
      POSTGRES_PASSWORD: ${FUSELABEL_DATABASE_PASSWORD:?see docs/deployment.md}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, fuselabel]
      interval: 2s
      retries: 30
    restart: unless-stopped

  # Keeps nothing on disk: the database is the record of jobs.
  broker:
    image: redis:7.2
    command: [redis-server, --save, "", --requirepass, "${FUSELABEL_BROKER_PASSWORD:?see docs/deployment.md}"]
    restart: unless-stopped

  api:
    build: { context: ., target: server }
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *server-settings
      FUSELABEL_WORKER_TOKEN: *worker-token
      FUSELABEL_MONITOR_TOKEN: ${FUSELABEL_MONITOR_TOKEN:-}
      FUSELABEL_ALLOWED_HOSTS: api,${FUSELABEL_ALLOWED_HOSTS:-}
      # The proxy's address, as the container sees it: wrong passwords are counted by address.
      FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-127.0.0.1}
      FUSELABEL_LEASE_SECONDS: ${FUSELABEL_LEASE_SECONDS:-}
      FUSELABEL_DEFAULT_DETECTORS: ${FUSELABEL_DEFAULT_DETECTORS:-}
      FUSELABEL_DEFAULT_EMBEDDER: ${FUSELABEL_DEFAULT_EMBEDDER:-}
    ports: ["127.0.0.1:8000:8000"]
    volumes: *server-volumes
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/api/health', trust_env=False).raise_for_status()"]
      interval: 10s
      start_period: 3m
    depends_on:
      database: { condition: service_healthy }
      broker: { condition: service_started }
    logging: *logging
    init: true
    restart: unless-stopped

  fusion-worker:
    build: { context: ., target: server }
    command: [worker, --queue, fusion]
    environment: *server-settings
    # It counts the points in cuboids.
    volumes: *server-volumes
    logging: *logging
    depends_on:
      api: { condition: service_healthy }
    init: true
    restart: unless-stopped

  cpu-worker: *model-worker

  gpu-worker:
    <<: *model-worker
    profiles: [gpu]
    deploy: &one-gpu
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  mmdet3d-worker:
    <<: *model-worker
    profiles: [mmdet3d]
    build: { context: ., target: mmdet3d }
    deploy: *one-gpu

volumes:
  database:
  media:
  model-cache:
