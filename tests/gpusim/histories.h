/* What a launch has done to each byte of global and shared memory, for races.c. */
#ifndef GPUSIM_HISTORIES_H
#define GPUSIM_HISTORIES_H

#include <stdint.h>

/* A time plus a thread. 0 is for what has not happened. */
typedef uint64_t Stamp;

typedef struct History {
    Stamp write, first_read, last_read;
} History;

enum { PAGE_BITS = 12, BUCKET_BITS = 12 };

/* Bytes share a history until an access tells them apart, which saves both time and room. */
typedef struct Page {
    struct Page *next; /* in its bucket */
    uint64_t number;
    int grain; /* each history is for 2^`grain` bytes */
    History *histories;
} Page;

/* A hash table of the pages that have been touched. Start one zeroed. */
typedef struct Histories {
    Page *buckets[1 << BUCKET_BITS];
} Histories;

static inline Page **bucket_of(Histories *table, uint64_t number) {
    return &table->buckets[number * 0x9e3779b97f4a7c15U >> (64 - BUCKET_BITS)];
}

/* Finds or adds a page, with a grain no coarser than `size`. */
Page *prepare_page(Histories *table, uint64_t number, int size);
void free_histories(Histories *table);

/* The histories of an aligned access's bytes, and how many there are. */
static inline History *histories_of(Histories *table, uint64_t address, int size, int *count) {
    const uint64_t number = address >> PAGE_BITS;
    const Page *page = *bucket_of(table, number);
    if (!page || page->number != number || !(size >> page->grain))
        page = prepare_page(table, number, size);
    *count = size >> page->grain;
    return &page->histories[address % (1 << PAGE_BITS) >> page->grain];
}

#endif
