# From the project's root, with REDIS_PASSWORD in .env:
#   docker compose --env-file .env -f deploy/compose.yml --profile telegram up -d --scale worker=2
name: tutee

x-settings: &settings
  TUTEE_REDIS_URL: redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD in .env, to letters and digits}@redis:6379/0
  TUTEE_LOG_LEVEL: ${TUTEE_LOG_LEVEL:-}
  TUTEE_METRICS_PORT: ${TUTEE_METRICS_PORT:-}
  TUTEE_METRICS_HOST: 0.0.0.0 # within the Compose network; no port is published

# Compose names each service's image after it. They share all their layers, but builds of one name would race.
x-tutee: &tutee
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args:
      TORCH: cpu
  init: true
  restart: unless-stopped
  depends_on:
    redis:
      condition: service_healthy
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-check: &check
  interval: 30s
  timeout: 20s
  retries: 3
  start_period: 1m

services:
  redis:
    image: redis:8-alpine
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
      - --save
      - ""
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes:
      - redis:/data
    restart: unless-stopped
    stop_grace_period: 1m
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 5m

  worker:
    <<: *tutee
    command: [worker]
    environment:
      <<: *settings
      TUTEE_MODEL: ${TUTEE_MODEL:-}
      TUTEE_MODEL_URL: ${TUTEE_MODEL_URL:-}
      TUTEE_MODEL_KEY: ${TUTEE_MODEL_KEY:-}
      TUTEE_ENCODER: ${TUTEE_ENCODER:-}
      TUTEE_THREADS: ${TUTEE_THREADS:-}
      TUTEE_LEARNING: ${TUTEE_LEARNING:-}
      TUTEE_LEARNING_RATE: ${TUTEE_LEARNING_RATE:-}
      TUTEE_CANDIDATES: ${TUTEE_CANDIDATES:-}
      TUTEE_SHUFFLE: ${TUTEE_SHUFFLE:-}
      TUTEE_MAX_TOKENS: ${TUTEE_MAX_TOKENS:-}
      HF_TOKEN: ${HF_TOKEN:-}
      HF_ENDPOINT: ${HF_ENDPOINT:-}
    volumes:
      - cache:/cache
      - ${MODELS_DIR:-./models}:/models:ro # for TUTEE_MODEL=/models/NAME
    stop_grace_period: 310s # until RQ would forget the job; a worker normally stops within one offer
    healthcheck:
      <<: *check
      test: [CMD, tutee, status, --role, worker]
      start_period: 15m # the first start downloads the models and packs the weights

  telegram:
    <<: *tutee
    profiles: [telegram]
    command: [telegram]
    environment:
      <<: *settings
      TUTEE_TELEGRAM_TOKEN: ${TUTEE_TELEGRAM_TOKEN:-}
      TUTEE_TELEGRAM_API_URL: ${TUTEE_TELEGRAM_API_URL:-}
      TUTEE_TELEGRAM_ALLOWED_USERS: ${TUTEE_TELEGRAM_ALLOWED_USERS:-}
    stop_grace_period: 30s
    healthcheck:
      <<: *check
      test: [CMD, tutee, status, --role, telegram]

  slack:
    <<: *tutee
    profiles: [slack]
    command: [slack]
    environment:
      <<: *settings
      TUTEE_SLACK_BOT_TOKEN: ${TUTEE_SLACK_BOT_TOKEN:-}
      TUTEE_SLACK_APP_TOKEN: ${TUTEE_SLACK_APP_TOKEN:-}
      TUTEE_SLACK_API_URL: ${TUTEE_SLACK_API_URL:-}
    stop_grace_period: 30s
    healthcheck:
      <<: *check
      test: [CMD, tutee, status, --role, slack]

volumes:
  redis:
  cache:
