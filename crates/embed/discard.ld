/* Panics abort, so nothing reads the unwind tables that the precompiled `core` and `alloc` bring. */
SECTIONS {
  /DISCARD/ : { *(.eh_frame) *(.ARM.exidx*) *(.ARM.extab*) *(.gcc_except_table*) *(.comment) }
} INSERT AFTER .text;
