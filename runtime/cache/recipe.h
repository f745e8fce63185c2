/* A spec with the flags that it is built with, and the keys of the kernels that come of them. */
#ifndef NNCC_CACHE_RECIPE_H
#define NNCC_CACHE_RECIPE_H

#include "cache/digest.h"
#include "nncc/runtime.h"
#include "system/path.h"
#include "system/words.h"

/* Every path is absolute, so the host may change its working folder. Constant once open. */
typedef struct {
    Path spec;
    Path nncc; /* empty where nothing is to be compiled */
    Words flags;
    /* What the paths of the files that nncc reads begin with: the spec's folder, and then each
     * path among the flags. A file is recorded by what follows, so a project can be moved. */
    Words bases;
    const char *prefix, *target; /* `target` is never "native" */
    Digest portable, local;      /* the recipe's shares of a Key */
} Recipe;

/* What a caller asks of a recipe. */
typedef struct {
    const char *kernel;
    const nncc_param *parameters;
    size_t count;
} Request;

/* The contents of files are no part of a key: an entry lists them, and holds while they match. */
typedef struct {
    Digest portable; /* what was asked for, the same on every machine that has the target */
    Digest local;    /* how it was made: the paths, nncc, the C compiler, CFLAGS, the processor */
} Key;

/* Close the recipe even if it fails to open. */
nncc_status recipe_open(Recipe *recipe, const char *spec, const nncc_jit_options *options);
void recipe_close(Recipe *recipe);

/* Reads the environment and looks at the tools afresh, as a compile that started now would. */
Key recipe_key(const Recipe *recipe, Request request);

/* Needs no system call and no memory. The order of the parameters does not count. */
Digest request_digest(Request request);

/* The parameter's value as `-D` takes it, which may be in `digits`. */
enum { DIGITS_SIZE = sizeof "-9223372036854775808" };
const char *parameter_value(const nncc_param *parameter, char digits[DIGITS_SIZE]);

/* For people: "NAME of SPEC for TARGET, with a=1, b=2", on one line and perhaps cut short. */
typedef struct {
    char text[512];
} Description;

Description recipe_describe(const Recipe *recipe, Request request);

#endif
