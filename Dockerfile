# One image runs either service, or the `haversack` command and its console.
ARG PYTHON_IMAGE=python:3.11-slim

FROM ${PYTHON_IMAGE} AS build
RUN python3 -m venv /opt/haversack
ENV PATH=/opt/haversack/bin:$PATH \
    PIP_NO_CACHE_DIR=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    PIP_CONSTRAINT=/source/constraints.txt
WORKDIR /source

# The dependencies first, so that a change to the code does not install them again.
COPY pyproject.toml constraints.txt ./
RUN python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' \
        >/tmp/requirements.txt \
    && pip install --requirement /tmp/requirements.txt
COPY . .
RUN pip install --no-deps .

FROM ${PYTHON_IMAGE}
COPY --from=build /opt/haversack /opt/haversack
ENV PATH=/opt/haversack/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    HAVERSACK_HOST=0.0.0.0
USER 10001:10001
EXPOSE 50051 50052 8750 8751 8752
CMD ["haversack", "--help"]
