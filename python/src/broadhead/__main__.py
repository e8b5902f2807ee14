"""Runs the bundled command: ``python -m broadhead query FILE``."""

import os
import subprocess
import sys

from broadhead._process import executable

if __name__ == "__main__":
    arguments = [executable(), *sys.argv[1:]]
    if sys.platform == "win32":  # exec does not wait there
        sys.exit(subprocess.call(arguments))
    os.execvp(arguments[0], arguments)
