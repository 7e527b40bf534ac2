// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/cfi.h"

#include <dwarf.h>

#include "symbols/debug_info.h"

struct cfi {
	Dwarf_CFI *eh_frame, *debug_frame;
	bool debug_frame_sought;
	struct table rows; /* by position */
};

static bool is_mips(Elf *elf)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) && header.e_machine == EM_MIPS;
}

/*
 * libdw reads CFI only for machines whose default rules it knows, and MIPS is not one. Those of
 * RISC-V give what MIPS needs, a CFA to start from. So while libdw looks, the header says so.
 */
static Dwarf_Frame *find_frame(Dwarf_CFI *table, Elf *elf, u64 address)
{
	GElf_Ehdr header, disguise;
	Dwarf_Frame *frame;
	int failed;

	if (!table || !gelf_getehdr(elf, &header))
		return NULL;
	disguise = header;
	disguise.e_machine = EM_RISCV;
	if (header.e_machine == EM_MIPS)
		gelf_update_ehdr(elf, &disguise);
	failed = dwarf_cfi_addrframe(table, address, &frame);
	if (header.e_machine == EM_MIPS)
		gelf_update_ehdr(elf, &header);
	return failed ? NULL : frame;
}

/* .eh_frame comes first: it needs no debug file, and nothing inflated. */
static Dwarf_Frame *search_tables(struct binary *binary, u64 address)
{
	Dwarf_Frame *frame = find_frame(binary->cfi->eh_frame, binary->code, address);
	Elf *debug;
	GElf_Shdr header;

	if (frame)
		return frame;
	debug = binary_debug_file(binary) ?: binary->code;
	if (!binary->cfi->debug_frame_sought && (elf_find_section(debug, ".debug_frame", &header) ||
						 elf_find_section(debug, ".zdebug_frame", &header)))
		binary->cfi->debug_frame = dwarf_getcfi(binary_debug_info(binary)->dwarf);
	binary->cfi->debug_frame_sought = true;
	return find_frame(binary->cfi->debug_frame, debug, address);
}

static struct cfi_rule make_rule(u32 number, const Dwarf_Op *expression, size_t length)
{
	struct cfi_rule rule = { .number = number };

	if (length == 2 && expression[0].atom == DW_OP_call_frame_cfa &&
	    expression[1].atom == DW_OP_plus_uconst) {
		rule.offset = (s64)expression[1].number;
		return rule;
	}
	rule.length = length;
	rule.expression = must_calloc(length, sizeof(*expression));
	memcpy(rule.expression, expression, length * sizeof(*expression));
	return rule;
}

static bool read_row(Dwarf_Frame *frame, struct cfi_row *row, struct cfi_rule *rules)
{
	Dwarf_Op storage[3], *expression;
	size_t length;

	row->return_register = dwarf_frame_info(frame, NULL, NULL, &row->is_signal_frame);
	if (row->return_register >= CFI_REGISTERS || dwarf_frame_cfa(frame, &expression, &length) ||
	    !length)
		return false;
	row->cfa = make_rule(0, expression, length);

	for (int number = 0; number < CFI_REGISTERS; number++) {
		if (dwarf_frame_register(frame, number, storage, &expression, &length))
			continue;
		if (length)
			rules[row->rule_count++] = make_rule(number, expression, length);
		else if (number == (int)row->return_register)
			row->is_outermost = expression;
	}
	return true;
}

static struct cfi_row *add_row(struct binary *binary, u64 position)
{
	struct cfi_rule rules[CFI_REGISTERS];
	struct cfi_row row = { 0 }, *kept;
	Dwarf_Frame *frame = NULL;
	u64 address;

	if (binary_to_address(binary, position, &address))
		frame = search_tables(binary, address);
	row.found = frame && read_row(frame, &row, rules);
	/* By those borrowed rules, a return address that stays in its register is undefined. */
	if (row.found && is_mips(binary_any_file(binary)))
		row.is_outermost = false;
	binary->has_cfi |= row.found;
	free(frame);

	kept = table_add(&binary->cfi->rows, &position, sizeof(position),
			 sizeof(row) + row.rule_count * sizeof(rules[0]));
	*kept = row;
	memcpy(kept->rules, rules, row.rule_count * sizeof(rules[0]));
	return kept;
}

const struct cfi_row *binary_find_cfi_row(struct binary *binary, u64 position)
{
	if (!binary->cfi) {
		binary->cfi = must_calloc(1, sizeof(*binary->cfi));
		if (binary_code_file(binary))
			binary->cfi->eh_frame = dwarf_getcfi_elf(binary->code);
	}
	return table_find(&binary->cfi->rows, &position, sizeof(position)) ?:
		       add_row(binary, position);
}

void cfi_free(struct cfi *cfi)
{
	if (!cfi)
		return;
	vec_for_each(value, &cfi->rows.values) {
		struct cfi_row *row = *value;

		free(row->cfa.expression);
		for (u32 i = 0; i < row->rule_count; i++)
			free(row->rules[i].expression);
	}
	table_free(&cfi->rows);
	dwarf_cfi_end(cfi->eh_frame);
	free(cfi);
}
