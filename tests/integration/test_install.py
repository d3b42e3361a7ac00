"""Leadline as a user gets it: installed outside the checkout, with no torch, Kafka or reference data."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def run(*command, cwd=ROOT, env=None):
    done = subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(UV, "build", "--quiet", "--wheel", "--out-dir", folder)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_packages_and_small_models(wheel):
    tracked = run("git", "ls-files", "shared/leadline", "services/*/leadline_*").splitlines()
    with zipfile.ZipFile(wheel) as archive:
        assert {path[path.index("leadline") :] for path in tracked} <= set(archive.namelist())
        assert sum(file.file_size for file in archive.infolist()) < 20 * 2**20


@pytest.mark.timeout(600)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_works_from_an_installed_copy(source, wheel, tmp_path, open_report):
    url = wheel.as_uri() if source == "wheel" else f"git+{ROOT.as_uri()}"
    python = tmp_path / "venv/bin/python"
    run(UV, "venv", "--quiet", "--python", sys.executable, tmp_path / "venv")
    run(UV, "pip", "install", "--python", python, "--constraint", "constraints.txt", f"leadline[all] @ {url}")
    assert "torch" not in run(UV, "pip", "list", "--python", python)

    # A broker in the user's settings is not the demo's business.
    settings = {"LEADLINE_KAFKA_BOOTSTRAP": "127.0.0.1:1"}
    output = run(python.with_name("leadline"), "demo", "--out", "page", cwd=tmp_path, env=settings)

    page = open_report(tmp_path / output.strip())
    sections = page.locator("section").all()
    assert len(sections) == 3
    assert all(section.locator(".chart .main-svg").count() for section in sections)
    assert "simulated" in sections[2].text_content().lower()
