FROM python:3.13-slim AS build
RUN python -m venv /opt/blindcal
COPY . /source
RUN /opt/blindcal/bin/pip install --no-cache-dir "/source[improve]"

FROM python:3.13-slim
RUN useradd --create-home --uid 10001 blindcal \
    && install --directory --owner blindcal --mode 700 /data
COPY --from=build /opt/blindcal /opt/blindcal
ENV PATH=/opt/blindcal/bin:$PATH BLINDCAL_DATA_DIR=/data PYTHONUNBUFFERED=1
USER blindcal
WORKDIR /home/blindcal
RUN blindcal init study
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["blindcal", "serve", "study/config.yaml", "--host", "0.0.0.0"]
