// SPDX-License-Identifier: GPL-2.0-only
#include "base/build_id.h"

#include <gelf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/elf_open.h"

#define NOTES_MAX 4096

static bool take_note(struct build_id *id, const GElf_Nhdr *note, const char *name)
{
	if (note->n_type != NT_GNU_BUILD_ID || note->n_namesz != sizeof(ELF_NOTE_GNU) ||
	    memcmp(name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) != 0)
		return false;

	id->size = MIN(note->n_descsz, BUILD_ID_MAX);
	memcpy(id->bytes, name + sizeof(ELF_NOTE_GNU), id->size);
	return true;
}

static bool search_notes(struct build_id *id, Elf_Data *notes)
{
	size_t at = 0, name_at, value_at;
	GElf_Nhdr note;

	while (notes && (at = gelf_getnote(notes, at, &note, &name_at, &value_at)))
		if (take_note(id, &note, (const char *)notes->d_buf + name_at))
			return true;
	return false;
}

struct build_id build_id_of_elf(Elf *elf)
{
	struct build_id id = { 0 };
	Elf_Scn *section = NULL;
	GElf_Phdr segment;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE &&
		    search_notes(&id, elf_getdata(section, NULL)))
			return id;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE &&
		    search_notes(&id, elf_getdata_rawchunk(elf, (s64)segment.p_offset,
							   segment.p_filesz, ELF_T_NHDR)))
			break;
	return id;
}

struct build_id build_id_of_file(const char *path)
{
	Elf *elf = elf_open_file(path);
	struct build_id id = { 0 };

	if (elf)
		id = build_id_of_elf(elf);
	elf_end(elf);
	return id;
}

struct build_id build_id_of_kernel(const char *module)
{
	char path[PATH_MAX] = "/sys/kernel/notes", notes[NOTES_MAX];
	struct build_id id = { 0 };
	GElf_Nhdr note;
	ssize_t size;
	int fd;

	if (module)
		snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", module);
	fd = open_regular_file(path);
	if (fd < 0)
		return id;
	size = read(fd, notes, sizeof(notes));
	close(fd);

	for (s64 at = 0, next; at + (s64)sizeof(note) <= size; at = next) {
		memcpy(&note, notes + at, sizeof(note));
		at += sizeof(note);
		next = at + roundup((s64)note.n_namesz, 4) + roundup((s64)note.n_descsz, 4);
		if (next <= size && take_note(&id, &note, notes + at))
			break;
	}
	return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	for (int i = 0; i < BUILD_ID_MAX; i++)
		if ((i < a->size ? a->bytes[i] : 0) != (i < b->size ? b->bytes[i] : 0))
			return false;
	return true;
}

char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_MAX])
{
	text[0] = '\0';
	for (size_t i = 0; i < MIN(id->size, BUILD_ID_MAX); i++)
		snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}
