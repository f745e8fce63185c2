/* All the firmware of the emulated machine. It enters long mode with AVX-512 enabled, and then calls
 * whichever function the debugger puts in %rax. There is no interrupt table, so a fault ends it. */
#include "bochs.h"

#define ADDRESS(label) (BOCHS_ROM + label - bochs_rom)
#define DISK 0x1F0 /* the first port of the primary ATA channel */
#define SET_DISK_PORT(port, value) mov $(DISK + port), %dx; mov value, %al; out %al, %dx

    .section .rodata
    .globl bochs_rom
bochs_rom:

    .code16
start:
    lgdtl %cs:descriptor_table - bochs_rom
    mov $0x40620, %eax /* PAE, SSE and XSAVE */
    mov %eax, %cr4
    mov $BOCHS_PAGE_TABLES, %eax
    mov %eax, %cr3
    mov $0xC0000080, %ecx /* EFER */
    mov $0x100, %eax /* long mode */
    xor %edx, %edx
    wrmsr
    mov $0x80000033, %eax /* paging, protection and the FPU */
    mov %eax, %cr0
    ljmpl $8, $ADDRESS(long_mode)

    .code64
long_mode:
    xor %ecx, %ecx
    mov $0xE7, %eax /* the state of x87, SSE, AVX and AVX-512 */
    xsetbv
    fninit
    mov $BOCHS_STACK_TOP, %esp
serve:
    xchg %bx, %bx /* Bochs's magic breakpoint */
    mov %cr3, %rdx /* the page tables may have changed */
    mov %rdx, %cr3
    call *%rax
    jmp serve

descriptors:
    .quad 0, 0x00209B0000000000 /* 64-bit code */
descriptor_table:
    .word descriptor_table - descriptors - 1
    .long ADDRESS(descriptors)

/* Reads the first %rsi sectors of the disk, from 1 to 256, to the address %rdi. */
    .org bochs_rom + BOCHS_READ_DISK - BOCHS_ROM
    SET_DISK_PORT(2, %sil)
    SET_DISK_PORT(3, $0)
    SET_DISK_PORT(4, $0)
    SET_DISK_PORT(5, $0)
    SET_DISK_PORT(6, $0xE0) /* the first disk, by logical block address */
    SET_DISK_PORT(7, $0x20) /* READ SECTORS */
await_sector:
    mov $(DISK + 7), %dx
    in %dx, %al
    test $0x80, %al /* busy */
    jnz await_sector
    mov $DISK, %dx
    mov $128, %ecx
    rep insl
    dec %esi
    jnz await_sector
    ret

/* Makes %rdi the thread pointer, by which the C library finds errno. */
    .org bochs_rom + BOCHS_SET_THREAD - BOCHS_ROM
    mov $0xC0000100, %ecx /* the base of %fs */
    mov %edi, %eax
    shld $32, %rdi, %rdx
    wrmsr
    ret

/* The processor starts here. */
    .code16
    .org bochs_rom + BOCHS_ROM_SIZE - 16
    ljmp $(BOCHS_ROM >> 4), $(start - bochs_rom)
    .org bochs_rom + BOCHS_ROM_SIZE

    .section .note.GNU-stack, "", @progbits
