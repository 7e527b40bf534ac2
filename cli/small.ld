/* SPDX-License-Identifier: GPL-2.0-only */

/* libelf keeps compressing and decompressing in one object, and pmuctl only reads. */
EXTERN(abort)
deflate = abort;
deflateInit_ = abort;
deflateEnd = abort;

/* Nothing here throws an exception or cancels a thread. */
SECTIONS
{
	/DISCARD/ : { *.a:*(.eh_frame) }
}
INSERT AFTER .text;
