#include "board.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COPROCESSOR_ACCESS (*(volatile uint32_t *)0xE000ED88)
#define SYSTICK_CONTROL (*(volatile uint32_t *)0xE000E010)
#define SYSTICK_RELOAD (*(volatile uint32_t *)0xE000E014)
#define SYSTICK_VALUE (*(volatile uint32_t *)0xE000E018)

enum {
    FULL_ACCESS_TO_FPU = 0xF << 20,
    COUNT_PROCESSOR_CLOCK = 5,
    LAST_TICK = 0xFFFFFF,
    INSTRUCTIONS_PER_TICK = 40, /* The clock has 25 MHz, and an instruction takes 1 ns. */
};

extern char board_data[], board_data_end[], board_first_data[]; /* from board.ld */
void _start(void);                                              /* newlib's, which calls main */

void board_reset(void) {
    COPROCESSOR_ACCESS |= FULL_ACCESS_TO_FPU;
    __asm__ volatile("dsb\n\tisb");
    memcpy(board_data, board_first_data, (size_t)(board_data_end - board_data));
    _start();
}

static void fault(void) {
    fputs("the processor faulted\n", stderr);
    _Exit(EXIT_FAILURE);
}

__attribute__((used, section(".vectors"))) static void (*const vectors[])(void) = {board_reset,
                                                                                   fault, fault};

void start_counting(void) {
    SYSTICK_RELOAD = LAST_TICK;
    SYSTICK_VALUE = 0;
    SYSTICK_CONTROL = COUNT_PROCESSOR_CLOCK;
}

unsigned long count_instructions(void) {
    return (-SYSTICK_VALUE & LAST_TICK) * INSTRUCTIONS_PER_TICK;
}
