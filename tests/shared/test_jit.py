import subprocess
import sys

KERNEL = "from leadline.jit import kernel\n{imports}\n@kernel()\ndef {name}():\n    return {value}\n"
REPORT = "from core.caller import caller; print(caller(), len(caller.stats.cache_hits))"


def test_a_cached_kernel_follows_a_change_to_what_it_calls(tmp_path):
    def run():
        return subprocess.check_output([sys.executable, "-B", "-c", REPORT], cwd=tmp_path, text=True).split()

    core = tmp_path / "core"
    core.mkdir()
    imports = "from core.callee import callee"
    (core / "caller.py").write_text(KERNEL.format(imports=imports, name="caller", value="callee()"))
    (core / "callee.py").write_text(KERNEL.format(imports="", name="callee", value=1))
    assert [run(), run()] == [["1", "0"], ["1", "1"]]

    (core / "callee.py").write_text(KERNEL.format(imports="", name="callee", value=2))
    assert run() == ["2", "0"]
