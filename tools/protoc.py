"""The Python code of the protos."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROTOS = Path(__file__).parents[1] / "protos"


def run_protoc(*options: str) -> None:
    # protoc finds the mypy plugins on PATH.
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    sources = map(str, sorted(PROTOS.rglob("*.proto")))
    command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}", *options, *sources]
    protoc = subprocess.run(command, env={**os.environ, "PATH": path}, capture_output=True, text=True)
    if protoc.returncode:
        sys.exit(protoc.stderr)


def python_modules() -> dict[Path, str]:
    """Each module and type stub, by its path in the package."""
    with tempfile.TemporaryDirectory() as folder:
        run_protoc(*(f"--{plugin}_out={folder}" for plugin in ("python", "grpc_python", "mypy", "mypy_grpc")))
        return {file.relative_to(folder): file.read_text() for file in Path(folder).rglob("*.py*")}
