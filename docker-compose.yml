# There are no default secrets: docs/deployment.md shows how to write them to .env.
name: fuselabel

x-database-url: &database-url postgresql://fuselabel:${FUSELABEL_DATABASE_PASSWORD:?see docs/deployment.md}@database/fuselabel
x-broker-url: &broker-url redis://:${FUSELABEL_BROKER_PASSWORD:?see docs/deployment.md}@broker/0
x-worker-token: &worker-token ${FUSELABEL_WORKER_TOKEN:?see docs/deployment.md}

x-model-worker: &model-worker
  build: { context: ., target: models }
  command: [worker, --queue, models]
  environment:
    FUSELABEL_BROKER_URL: *broker-url
    FUSELABEL_SERVER_URL: http://api:8000
    FUSELABEL_WORKER_TOKEN: *worker-token
  volumes:
    - model-cache:/home/fuselabel/.cache
    - ./models:/models:ro
  depends_on:
    api: { condition: service_healthy }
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
      FUSELABEL_DATABASE_URL: *database-url
      FUSELABEL_BROKER_URL: *broker-url
      FUSELABEL_WORKER_TOKEN: *worker-token
      FUSELABEL_PUBLIC_URL: ${FUSELABEL_PUBLIC_URL:-http://127.0.0.1:8000}
      FUSELABEL_ALLOWED_HOSTS: api
    ports: ["127.0.0.1:8000:8000"]
    volumes: [media:/data]
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/api/health', trust_env=False).raise_for_status()"]
      interval: 10s
      start_period: 3m
    depends_on:
      database: { condition: service_healthy }
      broker: { condition: service_started }
    init: true
    restart: unless-stopped

  fusion-worker:
    build: { context: ., target: server }
    command: [worker, --queue, fusion]
    environment:
      FUSELABEL_DATABASE_URL: *database-url
      FUSELABEL_BROKER_URL: *broker-url
    # It counts the points in cuboids.
    volumes: [media:/data]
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
