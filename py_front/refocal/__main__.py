"""Becomes the refocal command that came with this package."""

import os
import signal
import subprocess
import sys
from typing import NoReturn

from ._library import COMMAND


def main() -> NoReturn:
    if sys.platform == "win32":
        # No process can become another here. Ctrl-C reaches both, and it is the command's to heed.
        for number in (signal.SIGINT, signal.SIGBREAK):
            signal.signal(number, signal.SIG_IGN)
        sys.exit(subprocess.call([COMMAND, *sys.argv[1:]]))
    else:
        # Python ignores these, and the command would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execv(COMMAND, ["refocal", *sys.argv[1:]])


if __name__ == "__main__":
    main()
