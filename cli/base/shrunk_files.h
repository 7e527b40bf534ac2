/* SPDX-License-Identifier: GPL-2.0-only */
/* Files are mapped to be read, and anyone may cut one short meanwhile, as cp does to its target. */
#ifndef PMUCTL_BASE_SHRUNK_FILES_H
#define PMUCTL_BASE_SHRUNK_FILES_H

#define SHRUNK_FILE_CAVEAT \
	"a file was overwritten while it was being read, so what it held may be missing"

/* From here on, what a mapped file has lost reads as zeroes, and does not kill us. */
void shrunk_files_tolerate(void);

/* How many such pages have been read. */
unsigned int shrunk_files_pages(void);

#endif
