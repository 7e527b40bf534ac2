# SPDX-License-Identifier: GPL-2.0-only
"""One module a subject, for scripts/bench. Each docstring states its method; see rig.timing."""
