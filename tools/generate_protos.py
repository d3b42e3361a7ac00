"""Generates shared/leadline/v1 from the named protos, or from all. `--check` only compares."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from leadline.files import write_atomically

ROOT = Path(__file__).parents[1]
GENERATED = ROOT / "shared/leadline/v1"


def generate(protos: list[Path]) -> dict[str, bytes]:
    # protoc finds the mypy plugins on PATH.
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        outputs = [f"--{plugin}_out={folder}" for plugin in ("python", "grpc_python", "mypy", "mypy_grpc")]
        command = [
            sys.executable,
            "-m",
            "grpc_tools.protoc",
            f"-I{ROOT / 'protos'}",
            *outputs,
            *map(str, protos),
        ]
        protoc = subprocess.run(command, env={**os.environ, "PATH": path}, capture_output=True, text=True)
        if protoc.returncode:
            sys.exit(protoc.stderr)
        return {file.name: file.read_bytes() for file in Path(folder).rglob("*.py*")}


def main(arguments: list[str]) -> None:
    named = [Path(argument).resolve() for argument in arguments if argument != "--check"]
    files = generate(named or sorted(ROOT.glob("protos/leadline/v1/*.proto")))
    if "--check" not in arguments:
        for name, content in files.items():
            write_atomically(GENERATED / name, content)
    elif files != {file.name: file.read_bytes() for file in GENERATED.glob("*_pb2*")}:
        sys.exit("shared/leadline/v1 does not match the protos: run `make protos`")


if __name__ == "__main__":
    main(sys.argv[1:])
