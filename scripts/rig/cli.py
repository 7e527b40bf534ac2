# SPDX-License-Identifier: GPL-2.0-only
"""What the rig's commands share."""
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from . import guest_tools
from .host import RigError, UsageError


def main(name: str, function: Callable[[], int], failure: int = 1) -> NoReturn:
    """Exits with what the function returns, and turns its errors into one message."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        guest_tools.put_on_path()
        sys.exit(function())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.raise_signal(signal.SIGPIPE)
        raise
    except (RigError, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else failure)
