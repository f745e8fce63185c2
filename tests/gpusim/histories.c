#include "histories.h"

#include "fault.h"

#include <stdlib.h>

static void refine(Page *page, int grain) {
    const int count = 1 << (PAGE_BITS - grain);
    History *finer = allocate(count, sizeof *finer);
    for (int i = 0; page->histories && i < count; i++)
        finer[i] = page->histories[i >> (page->grain - grain)];
    free(page->histories);
    page->histories = finer;
    page->grain = grain;
}

Page *prepare_page(Histories *table, uint64_t number, int size) {
    Page **bucket = bucket_of(table, number), **link = bucket;
    while (*link && (*link)->number != number) link = &(*link)->next;
    Page *page = *link;
    if (page) {
        *link = page->next;
    } else {
        page = allocate(1, sizeof *page);
        *page = (Page){.number = number, .grain = PAGE_BITS};
    }
    /* The next access is likely to want it too. */
    page->next = *bucket;
    *bucket = page;
    if (!(size >> page->grain)) refine(page, __builtin_ctz(size));
    return page;
}

void free_histories(Histories *table) {
    for (int i = 0; i < COUNT(table->buckets); i++) {
        while (table->buckets[i]) {
            Page *page = table->buckets[i];
            table->buckets[i] = page->next;
            free(page->histories);
            free(page);
        }
    }
}
