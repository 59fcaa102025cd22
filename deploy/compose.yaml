# Two replicas on PostgreSQL behind nginx. Copy env.example to .env in this folder, fill it in, put
# your other settings in turnpike.yaml, and run: docker compose up --build --detach
name: turnpike

x-replica: &replica
  build: { context: .., dockerfile: deploy/Dockerfile }
  env_file: .env
  volumes: [./turnpike.yaml:/etc/turnpike/turnpike.yaml:ro]
  environment:
    TURNPIKE_DATABASE_URL: postgres://turnpike@postgres/turnpike?sslmode=disable
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    TURNPIKE_TRUSTED_PROXIES: 172.28.87.10
  depends_on:
    postgres: { condition: service_healthy }
  init: true
  restart: unless-stopped
  # 20 s for running turns, and 30 s for a write that was sent at the last moment.
  stop_grace_period: 60s

services:
  turnpike-1: *replica
  turnpike-2: *replica

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: turnpike
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=turnpike]
      interval: 2s
      retries: 30
    restart: unless-stopped

  nginx:
    image: nginx:stable
    ports: ["127.0.0.1:8787:8080"]
    volumes: [./nginx.conf:/etc/nginx/conf.d/default.conf:ro]
    networks:
      default: { ipv4_address: 172.28.87.10 }
    depends_on:
      turnpike-1: { condition: service_healthy }
      turnpike-2: { condition: service_healthy }
    restart: unless-stopped

networks:
  default:
    ipam:
      config: [{ subnet: 172.28.87.0/24, ip_range: 172.28.87.128/25 }]

volumes:
  postgres:
