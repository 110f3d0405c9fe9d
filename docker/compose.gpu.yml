# docker compose -f docker-compose.yml -f docker/compose.gpu.yml up -d --wait
# Needs Compose 2.30 and the NVIDIA Container Toolkit.
x-image: &image
  image: ${ZERODOJO_IMAGE:-zerodojo-gpu}

x-with-cards: &with-cards
  <<: *image
  gpus: all
  shm_size: 2gb

services:
  prepare:
    <<: *image
    build:
      args:
        TORCH_BACKEND: ${TORCH_BACKEND-}
        EXTRA: gpu
  head: *with-cards
  worker: *with-cards
  web: *image
