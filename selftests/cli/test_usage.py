# SPDX-License-Identifier: GPL-2.0-only
"""What every command has in common."""
import re

import pytest


@pytest.mark.parametrize("word", ["--version", "-v", "version"])
def test_version(pmuctl, word):
    assert re.fullmatch(r"pmuctl \d+\.\d+\.\d+\n", pmuctl(word).stdout)


def test_unknown_command_is_named_as_plain_text(pmuctl):
    message = pmuctl("caf\u00e9\x1b[2J", status=2).stderr
    assert "'caf\u00e9?[2J' is not a command" in message


def test_a_mistyped_command_gets_the_nearest(pmuctl):
    assert "did you mean 'report'" in pmuctl("reprot", status=2).stderr
