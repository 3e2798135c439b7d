# `docker compose up` serves the demo and prints the link that creates the admin.
services:
  blindcal:
    build: .
    init: true
    restart: unless-stopped
    ports:
      # Loopback only. To let others in, put a proxy with HTTPS in front and set the base URL.
      - "127.0.0.1:8000:8000"
    environment:
      BLINDCAL_BASE_URL: ${BLINDCAL_BASE_URL:-http://127.0.0.1:8000}
    extra_hosts:
      # A judge on this computer is at http://host.docker.internal:PORT.
      - host.docker.internal:host-gateway
    volumes:
      - data:/data

volumes:
  data:
