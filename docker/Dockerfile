ARG PYTHON_IMAGE=python:3.12-slim
FROM ${PYTHON_IMAGE}

# The build of torch, as uv names it: `cpu`, or such as `cu128`. Empty takes the usual, with CUDA.
ARG TORCH_BACKEND=cpu
# An index to take torch from instead, such as a mirror.
ARG TORCH_INDEX=""
# An extra of zerodojo to add, such as `gpu`.
ARG EXTRA=""
# Debian packages to add. `learner.compile=true` needs g++.
ARG APT_PACKAGES=""

RUN if [ -n "$APT_PACKAGES" ]; then \
        apt-get update && apt-get install -y --no-install-recommends $APT_PACKAGES \
        && rm -rf /var/lib/apt/lists/*; \
    fi

ENV VIRTUAL_ENV=/opt/venv PATH=/opt/venv/bin:$PATH UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1
WORKDIR /opt/zerodojo

# The libraries come first, so that a change to the code does not install them again.
# Their own tests are left out, for the image's size.
COPY pyproject.toml constraints.txt ./
RUN python -m venv /opt/venv && pip install --no-cache-dir uv \
    && if [ -n "$TORCH_INDEX" ]; then \
        uv pip install -c constraints.txt --default-index "$TORCH_INDEX" torch; \
    elif [ -n "$TORCH_BACKEND" ]; then \
        uv pip install -c constraints.txt --torch-backend "$TORCH_BACKEND" torch \
        || { [ "$TORCH_BACKEND" = cpu ] && echo "No CPU build of torch can be had; taking the usual."; }; \
    fi \
    && uv pip install -c constraints.txt -r pyproject.toml \
        --extra classical --extra openspiel --extra optuna --extra parallel --extra tensorboard \
        ${EXTRA:+--extra "$EXTRA"} \
    && cd /opt/venv/lib/python*/site-packages \
    && rm -rf torch/test ray/jars onnx/backend/test/data \
    && find matplotlib networkx numba pandas pyarrow scipy sympy -name tests -prune -exec rm -r {} +

ENV HOME=/home/zerodojo USER=zerodojo NUMBA_CACHE_DIR=/var/cache/zerodojo \
    ORT_DISABLE_TELEMETRY=1 WANDB_ERROR_REPORTING=false \
    RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:1/ RAY_AUTH_MODE=token

# Without ray_bootstrap_config.yaml in its home, Ray asks the cloud providers' metadata addresses
# where it runs. The short runs compile the kernels once, for all containers. The folders are open
# to all because the compose file may run the image as any user.
COPY . .
RUN UV_COMPILE_BYTECODE=0 uv pip install --no-deps -e . && python -m compileall -q . \
    && useradd --uid 1000 --create-home zerodojo \
    && echo "{}" > "$HOME/ray_bootstrap_config.yaml" \
    && for game in connect4 sudoku figure_sudoku renju rummikub; do \
        zerodojo bench game=$game --seconds 0 || exit 1; \
    done \
    && mkdir -p /work/runs && chmod -R a+rwX "$HOME" "$NUMBA_CACHE_DIR" /work

USER 1000:1000
WORKDIR /work
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "/opt/zerodojo/docker/node.py", "check"]
CMD ["python", "/opt/zerodojo/docker/node.py", "worker"]
