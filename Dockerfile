# One image runs either service, or the `haversack` command.
ARG PYTHON_IMAGE=python:3.11-slim

FROM ${PYTHON_IMAGE} AS build
RUN python3 -m venv /opt/haversack
WORKDIR /source
COPY . .
RUN /opt/haversack/bin/pip install --no-cache-dir --disable-pip-version-check --constraint constraints.txt .

FROM ${PYTHON_IMAGE}
COPY --from=build /opt/haversack /opt/haversack
ENV PATH=/opt/haversack/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    HAVERSACK_HOST=0.0.0.0
USER 10001:10001
EXPOSE 50051 50052
CMD ["haversack", "--help"]
