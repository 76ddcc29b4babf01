FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04

# The image brings its own clang. Configuring the engine needs pybind11, though no fuzzer does.
COPY requirements-apt.txt /tmp/
RUN apt-get update && \
    grep -vE '^#|clang|lld' /tmp/requirements-apt.txt | \
      xargs apt-get install -y --no-install-recommends && \
    python3 -m pip install 'pybind11>=3,<4'

COPY . $SRC/tensorsift
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/tensorsift
