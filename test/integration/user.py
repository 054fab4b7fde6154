"""A new user's Python environment, which knows nothing of the checkout."""

import os
import subprocess
import sys
import venv

VARIABLES = {name: value for name, value in os.environ.items() if name not in ("TSV_STRICT_EXTENSION", "PYTHONPATH")}


class Environment:
    def __init__(self, folder):
        venv.create(folder)
        self.folder = folder
        self.programs = folder / ("Scripts" if sys.platform == "win32" else "bin")

    def install(self, *requirements, **variables):
        pip = [sys.executable, "-m", "pip", "--python", self.folder, "install", "--no-compile"]
        subprocess.run([*pip, *requirements], env={**VARIABLES, **variables}, check=True)

    def run(self, program, *arguments):
        return subprocess.check_output([self.programs / program, *arguments], env=VARIABLES, text=True)
