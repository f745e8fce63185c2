#ifndef OPTIONS_H
#define OPTIONS_H

typedef struct {
    const char *folder, *output;
    int epochs, threads;
} Options;

/* Ends the program after --help, or with status 2 at a mistake. */
Options options_parse(int count, char **words);

#endif
