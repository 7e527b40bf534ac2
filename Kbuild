# SPDX-License-Identifier: GPL-2.0-only
# Out of tree there is no Kconfig to ask.
export CONFIG_PMUCTL_PMU := m
obj-m += drivers/pmu/
