# Put POSTGRES_PASSWORD and BLINDCAL_SECRET_KEY in a file named .env, each from
# `openssl rand -hex 32`. Then `docker compose up` prints the link that creates the admin.
x-blindcal: &blindcal
  build: .
  init: true
  restart: unless-stopped
  # Time to save the replies to calls in flight, which are paid for.
  stop_grace_period: 2m
  depends_on:
    db:
      condition: service_healthy
  environment:
    BLINDCAL_DATABASE_URL: postgresql://blindcal@db/blindcal
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    BLINDCAL_SECRET_KEY: ${BLINDCAL_SECRET_KEY:?Set BLINDCAL_SECRET_KEY in .env}
    BLINDCAL_BASE_URL: ${BLINDCAL_BASE_URL:-http://127.0.0.1:8000}
    # Passed on where they are set.
    BLINDCAL_TRUSTED_PROXY:
    OPENAI_API_KEY:
    ANTHROPIC_API_KEY:
    GOOGLE_API_KEY:
    GEMINI_API_KEY:
    OPENROUTER_API_KEY:
    HF_TOKEN:
  extra_hosts:
    # A judge on this computer is at http://host.docker.internal:PORT.
    - host.docker.internal:host-gateway

services:
  app:
    <<: *blindcal
    ports:
      # Loopback only. To let others in, put a proxy with HTTPS in front and set the base URL.
      - "127.0.0.1:8000:8000"
    volumes:
      - data:/data

  worker:
    <<: *blindcal
    command: [blindcal, worker]
    deploy:
      replicas: 2
    healthcheck:
      test: [CMD, blindcal, worker, --check]
      start_period: 30s

  db:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: blindcal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, blindcal]
      interval: 5s
      retries: 12

  # `docker compose --profile ollama up`. A judge finds it at http://ollama:11434.
  ollama:
    profiles: [ollama]
    image: ollama/ollama
    restart: unless-stopped
    volumes:
      - models:/root/.ollama
    healthcheck:
      test: [CMD, ollama, list]

volumes:
  data:
  database:
  models:
