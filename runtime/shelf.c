#include "shelf.h"

#include <stdlib.h>
#include <string.h>

#include "system/forks.h"

typedef struct Slot Slot;
struct Slot {
    Digest request;
    nncc_module *module;
    size_t users;
    Slot *next;          /* in its bucket */
    Slot *older, *newer; /* in the ring of the idle, while it has no users */
    /* Callers get this copy, which leads back to the slot. A later nncc's may be longer. */
    nncc_kernel kernel;
};

/* The system's limit on mappings allows some ten thousand libraries, so chains stay short. */
enum { BUCKET_COUNT = 1024 };

/* Under the runtime's lock. */
struct Shelf {
    Slot *buckets[BUCKET_COUNT];
    Slot idle; /* closes the ring: its `newer` is the oldest, and its `older` the newest */
    size_t idle_count, idle_limit;
};

Shelf *shelf_open(size_t idle_limit) {
    Shelf *shelf = calloc(1, sizeof *shelf);
    if (!shelf) return NULL;
    shelf->idle.older = shelf->idle.newer = &shelf->idle;
    shelf->idle_limit = idle_limit;
    return shelf;
}

static void unload(Slot *slot) {
    if (slot) nncc_module_close(slot->module);
    free(slot);
}

void shelf_close(Shelf *shelf) {
    if (!shelf) return;
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        for (Slot *slot = shelf->buckets[i], *next; slot; slot = next) {
            next = slot->next;
            unload(slot);
        }
    }
    free(shelf);
}

/* The pointer to the request's slot, or the null one where that belongs. */
static Slot **link_to(Shelf *shelf, Digest request) {
    Slot **link = &shelf->buckets[request.low % BUCKET_COUNT];
    while (*link && !same_digest((*link)->request, request)) link = &(*link)->next;
    return link;
}

static void join_idle(Shelf *shelf, Slot *slot) {
    slot->older = shelf->idle.older;
    slot->newer = &shelf->idle;
    slot->older->newer = slot->newer->older = slot;
    shelf->idle_count++;
}

static void leave_idle(Shelf *shelf, Slot *slot) {
    slot->older->newer = slot->newer;
    slot->newer->older = slot->older;
    shelf->idle_count--;
}

/* `fresh`, which may be null, goes in if the request has no slot. */
static Slot *use_slot(Shelf *shelf, Digest request, Slot *fresh) {
    lock_runtime();
    Slot **link = link_to(shelf, request);
    if (!*link)
        *link = fresh;
    else if ((*link)->users++ == 0)
        leave_idle(shelf, *link);
    Slot *slot = *link;
    unlock_runtime();
    return slot;
}

const nncc_kernel *shelf_take(Shelf *shelf, Digest request) {
    const Slot *slot = use_slot(shelf, request, NULL);
    return slot ? &slot->kernel : NULL;
}

const nncc_kernel *shelf_add(Shelf *shelf, Digest request, nncc_module *module,
                             const nncc_kernel *kernel) {
    Slot *fresh = malloc(sizeof *fresh + kernel->size);
    if (!fresh) {
        nncc_module_close(module);
        return NULL;
    }
    *fresh = (Slot){.request = request, .module = module, .users = 1};
    memcpy((char *)fresh + offsetof(Slot, kernel), kernel, kernel->size);
    const Slot *slot = use_slot(shelf, request, fresh);
    if (slot != fresh) unload(fresh);
    return &slot->kernel;
}

void shelf_return(Shelf *shelf, const nncc_kernel *kernel) {
    Slot *slot = (Slot *)((char *)kernel - offsetof(Slot, kernel)), *evicted = NULL;
    lock_runtime();
    if (--slot->users == 0) join_idle(shelf, slot);
    if (shelf->idle_count > shelf->idle_limit) {
        evicted = shelf->idle.newer;
        leave_idle(shelf, evicted);
        *link_to(shelf, evicted->request) = evicted->next;
    }
    unlock_runtime();
    unload(evicted);
}
