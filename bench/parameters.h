/* The name=value pairs that go to a spec, and that tell the peer what the spec computes. */
#ifndef NNCC_BENCH_PARAMETERS_H
#define NNCC_BENCH_PARAMETERS_H

enum { PARAMETER_LIMIT = 32 };

typedef struct {
    struct {
        const char *name, *value;
    } items[PARAMETER_LIMIT];
    int count;
} Parameters;

/* Adds the pairs in `text`, which has spaces between them. A name's last value holds. */
void parameters_add(Parameters *parameters, const char *text);

const char *parameter_text(const Parameters *parameters, const char *name);

/* Reads `count` numbers written as 3x5, or one that stands for all. */
void parameter_numbers(const Parameters *parameters, const char *name, int *numbers, int count);

#endif
