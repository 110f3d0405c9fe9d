# docker compose up -d --wait
# docker compose exec head zerodojo train game=connect4
# docs/cluster.md lists the variables.

x-service: &service
  user: ${ZERODOJO_UID:-1000}:${ZERODOJO_GID:-1000}
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-node: &node
  <<: *service
  image: ${ZERODOJO_IMAGE:-zerodojo}
  pull_policy: never
  shm_size: 512mb

x-node-environment: &node-environment
  RAY_AUTH_TOKEN_PATH: /secrets/ray-token
  ZERODOJO_HEAD: head:6381

x-driver-environment: &driver-environment
  <<: *node-environment
  ZERODOJO_CLUSTER: attach
  ZERODOJO_REPLAY_URL_FILE: /secrets/replay-url
  ZERODOJO_LOCKS: /locks
  # Which code is of your own runs is remembered here, so it must outlast a container.
  XDG_STATE_HOME: /state
  # With no value, each is passed on only if it is set.
  WANDB_API_KEY:
  WANDB_BASE_URL:

services:
  # The one container that is root, to hand the volumes over. It has no network, and exits at once.
  prepare:
    image: ${ZERODOJO_IMAGE:-zerodojo}
    pull_policy: never
    build:
      context: .
      dockerfile: docker/Dockerfile
      network: ${BUILD_NETWORK:-default}
      args:
        PYTHON_IMAGE: ${PYTHON_IMAGE:-python:3.12-slim}
        TORCH_BACKEND: ${TORCH_BACKEND-cpu}
        TORCH_INDEX: ${TORCH_INDEX:-}
        APT_PACKAGES: ${APT_PACKAGES:-}
    command: [python, /opt/zerodojo/docker/prepare.py]
    user: "0:0"
    network_mode: none
    cap_drop: [ALL]
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER]
    healthcheck: {disable: true}
    environment:
      ZERODOJO_UID: ${ZERODOJO_UID:-1000}
      ZERODOJO_GID: ${ZERODOJO_GID:-1000}
      REDIS_HOST: redis
      REDIS_BIND: 0.0.0.0
      REDIS_PORT: "6380"
    volumes:
      - secrets:/secrets
      - replay:/data
      - ./runs:/work/runs
      - locks:/locks
      - state:/state
      - ./docker-compose.yml:/compose-file:ro

  redis:
    <<: *service
    image: ${REDIS_IMAGE:-redis:7.4}
    entrypoint: [redis-server, /secrets/redis.conf]
    depends_on:
      prepare: {condition: service_completed_successfully}
    ports:
      - ${ZERODOJO_ADDRESS:-127.0.0.1}:${REDIS_PORT:-6380}:6380
    volumes:
      - secrets:/secrets:ro
      - replay:/data
    healthcheck:
      test: REDISCLI_AUTH=$$(cat /secrets/redis-password) redis-cli -p 6380 ping | grep -q PONG
      interval: 5s
      start_period: 120s

  head:
    <<: *node
    command: [python, /opt/zerodojo/docker/node.py, head]
    depends_on:
      redis: {condition: service_healthy}
    ports:
      - ${ZERODOJO_ADDRESS:-127.0.0.1}:${RAY_PORT:-6381}:6381
    environment:
      <<: *driver-environment
      ZERODOJO_CPUS: ${HEAD_CPUS:-}
    volumes:
      - secrets:/secrets:ro
      - ./runs:/work/runs
      - locks:/locks
      - state:/state

  worker:
    <<: *node
    depends_on:
      head: {condition: service_healthy}
    deploy:
      replicas: 2
    environment:
      <<: *node-environment
      ZERODOJO_CPUS: ${WORKER_CPUS:-}
    volumes:
      - secrets:/secrets:ro

  # A run can only be started on a node of the cluster, so this is one, with no cores to offer.
  web:
    <<: *node
    command: [python, /opt/zerodojo/docker/node.py, web]
    depends_on:
      head: {condition: service_healthy}
    ports:
      - ${WEB_ADDRESS:-127.0.0.1}:${WEB_PORT:-8080}:8080
    environment:
      <<: *driver-environment
      ZERODOJO_CPUS: "0"
      ZERODOJO_WEB: 0.0.0.0:8080
      ZERODOJO_WEB_TOKEN_FILE: /secrets/web-token
    volumes:
      - secrets:/secrets:ro
      - ./runs:/work/runs
      - locks:/locks
      - state:/state

volumes:
  secrets:
  replay:
  locks:
  state:
