FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/categorylab && /opt/categorylab/bin/pip install --no-cache-dir /source

FROM python:3.13-slim
COPY --from=build /opt/categorylab /opt/categorylab
RUN useradd --uid 10001 --create-home categorylab
ENV PATH=/opt/categorylab/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    CATEGORYLAB_STUDIES=/studies
USER 10001
WORKDIR /home/categorylab
# Without CATEGORYLAB_DATABASE the SQLite file lies here, and must outlive the container.
VOLUME /home/categorylab
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=8s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/health', timeout=6)"]
CMD ["categorylab", "serve", "--host", "0.0.0.0", "--port", "8000", "--workers", "2"]
