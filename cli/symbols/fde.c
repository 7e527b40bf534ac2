// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/fde.h"

#include <dwarf.h>

#include "symbols/address_sort.h"
#include "symbols/elf_file.h"
#include "symbols/leb128.h"
#include "symbols/locate.h"
#include "symbols/unpack.h"

#define ENCODING_FORMAT 0x0f
#define ENCODING_BASE	0x70
#define HEADER_PAIR	(2 * sizeof(u32))

/* Real ones have a few dozen bytes. Each is read again for every function that shares it. */
#define CIE_SIZE_MAX 1024

struct fde_place {
	u64 start, offset;
};

struct fde_table {
	struct cursor bytes;
	u64 address;
	bool is_eh_frame, wide;

	/* The linker's sorted pairs, which count from the address of .eh_frame_hdr; or our own. */
	struct cursor pairs;
	u64 header_address;
	VEC(struct fde_place) places;
};

struct fde_tables {
	struct fde_table eh_frame, debug_frame;
	bool debug_frame_sought;
};

/* A CIE or an FDE. */
struct entry {
	struct cursor body;
	bool is_cie;
	u64 cie_offset, next_offset;
};

static u64 read_encoded(struct cursor *in, u8 encoding, bool wide)
{
	switch (encoding & ENCODING_FORMAT) {
	case DW_EH_PE_absptr:
		return wide ? cursor_u64(in) : cursor_u32(in);
	case DW_EH_PE_uleb128:
		return cursor_uleb(in);
	case DW_EH_PE_sleb128:
		return cursor_sleb(in);
	case DW_EH_PE_udata2:
	case DW_EH_PE_sdata2:
		return encoding & DW_EH_PE_signed ? (u64)(int16_t)cursor_u16(in) : cursor_u16(in);
	case DW_EH_PE_udata4:
	case DW_EH_PE_sdata4:
		return encoding & DW_EH_PE_signed ? (u64)(s32)cursor_u32(in) : cursor_u32(in);
	default:
		return cursor_u64(in);
	}
}

static bool read_entry(const struct fde_table *table, u64 offset, struct entry *entry)
{
	struct cursor in = table->bytes;
	u64 length, id_offset, id;
	bool long_form;

	cursor_take(&in, offset);
	length = cursor_u32(&in);
	long_form = length == UINT32_MAX;
	if (long_form)
		length = cursor_u64(&in);
	id_offset = in.at - table->bytes.at;
	entry->body = cursor_part(&in, length);
	entry->next_offset = id_offset + length;

	id = long_form && !table->is_eh_frame ? cursor_u64(&entry->body) : cursor_u32(&entry->body);
	entry->is_cie = table->is_eh_frame ? !id : (u32)id == UINT32_MAX;
	entry->cie_offset = table->is_eh_frame ? id_offset - id : id;
	return !entry->body.overrun;
}

/* Each letter says what comes next in @data. Returns how the FDEs encode their addresses. */
static u8 read_augmentation(const struct fde_table *table, const char *letters, struct cursor data,
			    struct fde *fde)
{
	u8 encoding = DW_EH_PE_absptr;

	for (; *letters; letters++) {
		if (*letters == 'R')
			encoding = cursor_u8(&data);
		else if (*letters == 'L')
			cursor_u8(&data);
		else if (*letters == 'P')
			read_encoded(&data, cursor_u8(&data), table->wide);
		else if (*letters == 'S')
			fde->is_signal_frame = true;
	}
	return encoding;
}

static bool read_fde(const struct fde_table *table, const struct entry *entry, struct fde *fde)
{
	struct cursor in = entry->body, data = { 0 };
	const char *augmentation;
	u8 version, encoding;
	struct entry cie;

	if (entry->is_cie || !read_entry(table, entry->cie_offset, &cie) || !cie.is_cie ||
	    cursor_left(&cie.body) > CIE_SIZE_MAX)
		return false;
	*fde = (struct fde){ 0 };
	version = cursor_u8(&cie.body);
	if (cie.body.overrun)
		return false;
	augmentation = cursor_text(&cie.body);
	if (version >= 4)
		cursor_u16(&cie.body); /* the sizes of an address and of a segment */
	fde->code_factor = cursor_uleb(&cie.body);
	fde->data_factor = cursor_sleb(&cie.body);
	fde->return_register = version == 1 ? cursor_u8(&cie.body) : cursor_uleb(&cie.body);
	if (augmentation[0] == 'z')
		data = cursor_part(&cie.body, cursor_uleb(&cie.body));
	encoding = read_augmentation(table, augmentation, data, fde);
	fde->common_program = cie.body;

	if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
		fde->start = table->address + (in.at - table->bytes.at);
	fde->start += read_encoded(&in, encoding, table->wide);
	if (!table->wide)
		fde->start = (u32)fde->start;
	fde->size = read_encoded(&in, encoding, table->wide);
	if (augmentation[0] == 'z')
		cursor_take(&in, cursor_uleb(&in));
	fde->program = in;
	return !in.overrun && !cie.body.overrun;
}

/* The linker leaves what it discarded at address 0. */
static void index_table(struct fde_table *table)
{
	struct entry entry;
	struct fde fde;

	for (u64 offset = 0; read_entry(table, offset, &entry); offset = entry.next_offset)
		if (read_fde(table, &entry, &fde) && fde.start && fde.size)
			vec_push(&table->places, { fde.start, offset });
	vec_sort_by_address(&table->places);
}

/* With the linker's index, the first look-up in a large program costs no more than any other. */
static bool open_by_header(struct fde_table *table, Elf *elf)
{
	static const u8 usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
				    DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	GElf_Phdr segment;
	const u8 *format;
	struct cursor in;

	if (!elf_find_segment(elf, PT_GNU_EH_FRAME, &segment))
		return false;
	in = elf_cursor_at(elf, segment.p_vaddr);
	format = cursor_take(&in, sizeof(usual));
	if (!format || memcmp(format, usual, sizeof(usual)) != 0)
		return false;
	table->header_address = segment.p_vaddr;
	table->address = segment.p_vaddr + sizeof(usual) + (s32)cursor_u32(&in);
	table->bytes = elf_cursor_at(elf, table->address);
	table->pairs = cursor_part(&in, cursor_u32(&in) * (u64)HEADER_PAIR);
	return !in.overrun;
}

static void open_section(struct fde_table *table, Elf *elf, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_find_section(elf, name, &header);
	Elf_Data *data;

	if (!section)
		return;
	if (header.sh_flags & SHF_COMPRESSED)
		elf_compress(section, 0, 0);
	else if (name[1] == 'z')
		elf_compress_gnu(section, 0, 0);
	data = elf_getdata(section, NULL);
	if (!data)
		return;
	table->bytes = elf_cursor(elf, data->d_buf, data->d_size);
	table->address = header.sh_addr;
	table->wide = gelf_getclass(elf) == ELFCLASS64;
	index_table(table);
}

static void open_eh_frame(struct fde_table *table, Elf *elf)
{
	table->is_eh_frame = true;
	table->wide = gelf_getclass(elf) == ELFCLASS64;
	if (!open_by_header(table, elf))
		open_section(table, elf, ".eh_frame");
}

static void open_debug_frame(struct binary *binary, struct fde_table *table)
{
	Elf *elf = binary_debug_file(binary) ?: binary->code;
	GElf_Shdr header;

	if (!elf_find_section(elf, ".debug_frame", &header)) {
		open_section(table, elf, ".zdebug_frame");
		return;
	}
	open_section(table, unpack_debug_sections(binary->symbols, elf, ".debug_frame"),
		     ".debug_frame");
}

static struct fde_place place_at(const struct fde_table *table, size_t index)
{
	struct cursor pair = table->pairs;
	struct fde_place place;

	if (table->places.count)
		return table->places.items[index];
	cursor_take(&pair, index * HEADER_PAIR);
	place.start = table->header_address + (s32)cursor_u32(&pair);
	place.offset = table->header_address + (s32)cursor_u32(&pair) - table->address;
	return place;
}

static bool search_table(const struct fde_table *table, u64 address, struct fde *fde)
{
	size_t low = 0, high = table->places.count ?: cursor_left(&table->pairs) / HEADER_PAIR;
	struct entry entry;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (place_at(table, middle).start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && read_entry(table, place_at(table, low - 1).offset, &entry) &&
	       read_fde(table, &entry, fde) && address - fde->start < fde->size;
}

/* .eh_frame comes first: it needs no debug file, and nothing inflated. */
bool binary_find_fde(struct binary *binary, u64 address, struct fde *fde)
{
	struct fde_tables *tables = binary->fde_tables;

	if (!tables) {
		tables = must_calloc(1, sizeof(*tables));
		binary->fde_tables = tables;
		open_eh_frame(&tables->eh_frame, binary_code_file(binary));
	}
	if (search_table(&tables->eh_frame, address, fde))
		return true;
	if (!tables->debug_frame_sought)
		open_debug_frame(binary, &tables->debug_frame);
	tables->debug_frame_sought = true;
	return search_table(&tables->debug_frame, address, fde);
}

void fde_tables_free(struct fde_tables *tables)
{
	if (!tables)
		return;
	vec_free(&tables->eh_frame.places);
	vec_free(&tables->debug_frame.places);
	free(tables);
}
