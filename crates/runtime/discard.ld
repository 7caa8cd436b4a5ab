/* Panics abort, so nothing reads the unwind tables that the precompiled `core` and `alloc` bring. */
SECTIONS {
  /DISCARD/ : { *(.eh_frame) *(.gcc_except_table*) *(.comment) }
} INSERT AFTER .text;
