import subprocess
import sys


def test_importing_the_package_and_its_commands_loads_no_client():
    code = "import sys, fuselabel.cli.main; print({'httpx', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
