# SPDX-License-Identifier: GPL-2.0-only
"""A plugin, as the process that hands tests to workers does not load conftest.py."""


def pytest_unconfigure(config):
    """Ends the run with one line that needs no knowledge of pytest."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if hasattr(config, "workerinput") or not reporter or config.option.collectonly:
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, ())) for outcome in outcomes)
    print(f"{count('passed')} passed, {count('failed', 'error', 'xpassed')} failed, "
          f"{count('skipped', 'xfailed')} skipped")
