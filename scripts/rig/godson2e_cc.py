# SPDX-License-Identifier: GPL-2.0-only
"""The command line of scripts/godson2e-cc."""
import os
import sys

from . import cli
from .host import UsageError
from .mips3 import ABI_FLAGS, compiler


def _main() -> int:
    arguments = sys.argv[1:]
    chosen = [word for word in arguments if word.startswith("-mabi=")] or ["-mabi=64"]
    abi = next((name for name, flags in ABI_FLAGS.items() if chosen[-1] in flags), None)
    if not abi:
        raise UsageError(f"there is no C library for {chosen[-1]}; use -mabi=64 or -mabi=32")
    if "-shared" in arguments:
        raise UsageError("-shared: the C library is static, so only programs can be linked")
    cc = str(compiler(abi))
    os.execv(cc, [cc, *arguments])


if __name__ == "__main__":
    cli.main("godson2e-cc", _main)
