// SPDX-License-Identifier: GPL-2.0-only
/*
 * A QEMU plugin that counts how often each kernel instruction runs between two markers.
 * Usage: -plugin plugin.so,start=OPCODE,stop=OPCODE,output=FILE
 * At each stop it writes a line "ADDRESS OPCODE COUNT" for every one that ran, then an empty line.
 */
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What we use of version 1 of QEMU's plugin interface, whose header Debian does not ship. */
struct qemu_plugin_tb;
struct qemu_plugin_insn;

#define NO_REGISTERS 0
#define ADD_U64	     0

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
					   void (*)(uint64_t, struct qemu_plugin_tb *));
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *block, size_t index);
const void *qemu_plugin_insn_data(const struct qemu_plugin_insn *instruction);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *instruction);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *instruction,
					    void (*)(unsigned int, void *), int flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_inline(struct qemu_plugin_insn *instruction, int operation,
						void *counter, uint64_t amount);
void qemu_plugin_reset(uint64_t id, void (*)(uint64_t));
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

int qemu_plugin_version = 1;

struct site {
	uint64_t address;
	uint32_t opcode;
	uint64_t count;
	struct site *next;
};

static struct {
	uint64_t id;
	uint32_t start, stop;
	FILE *output;
	void *tree;
	struct site *sites;
	int counting; /* from the first marker on, so that the boot runs at full speed */
} plugin;

static int site_compare(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return (a->opcode > b->opcode) - (a->opcode < b->opcode);
}

static struct site *site_get(uint64_t address, uint32_t opcode)
{
	struct site key = { address, opcode, 0, plugin.sites };
	struct site **found = tfind(&key, &plugin.tree, site_compare);

	if (found)
		return *found;
	plugin.sites = malloc(sizeof(key));
	if (!plugin.sites)
		abort();
	*plugin.sites = key;
	if (!tsearch(plugin.sites, &plugin.tree, site_compare))
		abort();
	return plugin.sites;
}

static void on_translation(uint64_t id, struct qemu_plugin_tb *block);

static void watch_translations(uint64_t id)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
}

static void on_start(unsigned int cpu, void *unused)
{
	if (!plugin.counting++)
		qemu_plugin_reset(plugin.id, watch_translations); /* retranslates everything */
	for (struct site *site = plugin.sites; site; site = site->next)
		site->count = 0;
}

static void on_stop(unsigned int cpu, void *unused)
{
	for (struct site *site = plugin.sites; site; site = site->next) {
		if (site->count)
			fprintf(plugin.output, "%" PRIx64 " %" PRIx32 " %" PRIu64 "\n",
				site->address, site->opcode, site->count);
	}
	fputc('\n', plugin.output);
	fflush(plugin.output);
}

static void on_translation(uint64_t id, struct qemu_plugin_tb *block)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
		struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(block, i);
		uint64_t address = qemu_plugin_insn_vaddr(instruction);
		uint32_t opcode;

		memcpy(&opcode, qemu_plugin_insn_data(instruction), sizeof(opcode));
		if (opcode == plugin.start || opcode == plugin.stop)
			qemu_plugin_register_vcpu_insn_exec_cb(
				instruction, opcode == plugin.start ? on_start : on_stop,
				NO_REGISTERS, NULL);
		else if (plugin.counting && address >> 63)
			qemu_plugin_register_vcpu_insn_exec_inline(
				instruction, ADD_U64, &site_get(address, opcode)->count, 1);
	}
}

static const char *argument(int argc, char **argv, const char *prefix)
{
	while (argc--) {
		if (!strncmp(argv[argc], prefix, strlen(prefix)))
			return argv[argc] + strlen(prefix);
	}
	return "";
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	plugin.id = id;
	plugin.start = strtoul(argument(argc, argv, "start="), NULL, 0);
	plugin.stop = strtoul(argument(argc, argv, "stop="), NULL, 0);
	plugin.output = fopen(argument(argc, argv, "output="), "w");
	if (!plugin.start || !plugin.stop || !plugin.output) {
		fputs("the plugin needs start=OPCODE,stop=OPCODE,output=FILE\n", stderr);
		return 1;
	}
	watch_translations(id);
	return 0;
}
