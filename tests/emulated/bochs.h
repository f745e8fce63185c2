/* Runs functions of this program on an x86-64 with AVX-512 and its VNNI, which Bochs emulates and
 * qemu does not. The machine has no operating system. It gets copies of this program's pages at
 * their own addresses, so a function may call the C library, but not the system. */
#ifndef NNCC_TESTS_EMULATED_BOCHS_H
#define NNCC_TESTS_EMULATED_BOCHS_H

/* The machine's own memory, whose addresses are physical too. */
#define BOCHS_ROM 0xF0000
#define BOCHS_ROM_SIZE 0x10000
#define BOCHS_PAGE_TABLES 0x100000
#define BOCHS_STACK_BOTTOM 0x200000
#define BOCHS_STACK_TOP 0x300000

/* Where the functions of bochs_rom.S start. */
#define BOCHS_READ_DISK (BOCHS_ROM + 0x100)
#define BOCHS_SET_THREAD (BOCHS_ROM + 0x200)

#ifndef __ASSEMBLER__
#include <stddef.h>

typedef struct {
    char *start;
    size_t size;
} Pages;

/* Copies in the program and the libraries that it has loaded, whose symbols must all be bound. */
void start_bochs(void);

/* Copies `shared` in, calls the function, and copies it out again. Exits if the function faults,
 * as it does on any other page of the heap, of the stack or of a mapping. */
void call_in_bochs(void (*function)(void *), void *argument, const Pages *shared, size_t count);
#endif

#endif
