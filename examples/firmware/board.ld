/* Arm's MPS2 board with its AN386 image, which is a Cortex-M4. */
MEMORY {
    flash (rx) : ORIGIN = 0x00000000, LENGTH = 4M
    ram (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}

ENTRY(board_reset)

SECTIONS {
    .text : {
        LONG(ORIGIN(ram) + LENGTH(ram)) /* the first stack pointer */
        KEEP(*(.vectors))
        *(.text*) *(.rodata*)
        KEEP(*(.init)) KEEP(*(.fini))
    } > flash
    .ARM.exidx : { *(.ARM.exidx*) } > flash
    .init_array : {
        __init_array_start = .;
        KEEP(*(.init_array*))
        __init_array_end = .;
    } > flash
    .fini_array : { KEEP(*(.fini_array*)) } > flash

    .data : {
        board_data = .;
        *(.data*)
        board_data_end = .;
    } > ram AT > flash
    board_first_data = LOADADDR(.data);

    .bss : {
        __bss_start__ = .;
        *(.bss*) *(COMMON)
        __bss_end__ = .;
    } > ram
    end = ALIGN(8); /* where the heap starts */
    __end__ = end;
}
