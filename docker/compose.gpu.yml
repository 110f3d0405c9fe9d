# docker compose -f docker-compose.yml -f docker/compose.gpu.yml up -d --wait
# Needs Compose 2.30 and the NVIDIA Container Toolkit.
services:
  head:
    gpus: all
    shm_size: 2gb
  worker:
    gpus: all
    shm_size: 2gb
