#!/bin/sh
# Usage: install.sh libraries EXTRA | install.sh leadline
# Fills an image's /opt/leadline in two layers, so that a change to the code fetches no library again.
set -eu
export PIP_CERT=/etc/ssl/certs/ca-certificates.crt SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
export PIP_NO_CACHE_DIR=1 UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1 VIRTUAL_ENV=/opt/leadline

case $1 in
    libraries)
        python -m venv /opt/uv
        /opt/uv/bin/pip install uv==0.14.0
        python -m venv --without-pip $VIRTUAL_ENV
        /opt/uv/bin/uv pip install --requirement pyproject.toml --constraint constraints.txt --extra "$2" \
            ${TORCH_BACKEND:+--torch-backend="$TORCH_BACKEND"}
        ;;
    leadline) /opt/uv/bin/uv pip install --no-deps . ;;
esac
