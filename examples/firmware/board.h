/* The board starts the C library, which reaches the host's files and terminal by semihosting. */
#ifndef BOARD_H
#define BOARD_H

/* Under qemu's `-icount shift=0` these count instructions, up to 671 million, in steps of 40. */
void start_counting(void);
unsigned long count_instructions(void);

#endif
