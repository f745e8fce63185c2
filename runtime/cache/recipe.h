/* A spec with the flags that it is built with, and the keys of the kernels that come of them. */
#ifndef NNCC_CACHE_RECIPE_H
#define NNCC_CACHE_RECIPE_H

#include "cache/request.h"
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

/* For people: "NAME of SPEC for TARGET, with a=1, b=2", on one line and perhaps cut short. */
typedef struct {
    char text[512];
} Description;

Description recipe_describe(const Recipe *recipe, Request request);

#endif
