/* Labelled images from a pair of IDX files, the format of MNIST and Fashion-MNIST. */
#ifndef DATASET_H
#define DATASET_H

#include <stddef.h>
#include <stdint.h>

enum { IMAGE_SIDE = 28, IMAGE_SIZE = IMAGE_SIDE * IMAGE_SIDE, CLASS_COUNT = 10 };

typedef struct {
    size_t count;    /* at least 1 */
    uint8_t *images; /* IMAGE_SIZE pixels each */
    uint8_t *labels; /* each below CLASS_COUNT */
} Dataset;

/* Reads PART-images-idx3-ubyte and PART-labels-idx1-ubyte from `folder`, with or without ".gz". */
Dataset dataset_read(const char *folder, const char *part);
void dataset_free(Dataset *dataset);

#endif
