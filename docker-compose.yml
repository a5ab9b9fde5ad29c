# The server, PostgreSQL and HTTPS. See docs/deployment.md.

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # rotates, so logs cannot fill the disk

services:
  app:
    <<: *service
    build: .
    init: true
    cap_drop: [ALL]
    # The owner of ./studies, so that the dashboard and `categorylab new` can write there.
    user: ${CATEGORYLAB_USER:-1000:1000}
    working_dir: /tmp
    environment:
      HOME: /tmp
      # The password travels apart from the URL, so it may hold any character.
      CATEGORYLAB_DATABASE: postgresql://categorylab@database:5432/categorylab
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      CATEGORYLAB_ADMIN_PASSWORD: ${CATEGORYLAB_ADMIN_PASSWORD:?set it in .env}
      CATEGORYLAB_PROLIFIC_TOKEN: ${CATEGORYLAB_PROLIFIC_TOKEN:-}
      CATEGORYLAB_PUBLIC_URL: https://${CATEGORYLAB_DOMAIN:?set it in .env}
    volumes:
      - ./studies:/studies
    networks: [front, back]
    depends_on:
      database:
        condition: service_healthy

  database:
    <<: *service
    image: postgres:17
    # An error's details can quote a row, and so a recruiter ID.
    command: [postgres, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: categorylab
      POSTGRES_DB: categorylab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    networks: [back]
    healthcheck:
      # Over TCP, which stays closed while the first start sets the database up.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, categorylab]
      interval: 5s
      start_period: 60s

  proxy:
    <<: *service
    image: caddy:2
    environment:
      CATEGORYLAB_DOMAIN: ${CATEGORYLAB_DOMAIN:?set it in .env}
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    networks: [front]
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 10s
    depends_on:
      app:
        condition: service_healthy

networks:
  front:
  back:
    internal: true

volumes:
  database:
  certificates:
