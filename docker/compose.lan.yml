# Opens the cluster to workers on other machines. ZERODOJO_ADDRESS is this machine, as they see it:
# ZERODOJO_ADDRESS=192.168.1.10 docker compose -f docker-compose.yml -f docker/compose.lan.yml up -d
# Ray's nodes call each other on many ports, so the containers use the host's network.

services:
  prepare:
    environment:
      REDIS_HOST: ${ZERODOJO_ADDRESS:?name this machine's address}
      REDIS_BIND: ${ZERODOJO_ADDRESS} 127.0.0.1
  redis:
    network_mode: host
    ports: !reset []
  head:
    network_mode: host
    ports: !reset []
    environment:
      ZERODOJO_HEAD: ${ZERODOJO_ADDRESS}:6381
  worker:
    network_mode: host
    environment:
      ZERODOJO_HEAD: ${ZERODOJO_ADDRESS}:6381
  web:
    network_mode: host
    ports: !reset []
    environment:
      ZERODOJO_HEAD: ${ZERODOJO_ADDRESS}:6381
      ZERODOJO_WEB: ${WEB_ADDRESS:-127.0.0.1}:${WEB_PORT:-8080}
