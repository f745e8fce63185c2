/* Running nncc, and learning what it made and read. */
#ifndef NNCC_CACHE_PRODUCT_H
#define NNCC_CACHE_PRODUCT_H

#include <time.h>

#include "cache/recipe.h"

typedef struct {
    Path folder, library;
    Words files;             /* those that nncc read */
    struct timespec started; /* a file's date is later than this just if it changed after */
} Product;

/* Builds in a new folder, named by `pattern` as for mkdtemp. Close the product even on failure. */
nncc_status product_make(Product *product, const char *pattern, const Recipe *recipe,
                         Request request);
/* Removes the folder. */
void product_close(Product *product);

#endif
