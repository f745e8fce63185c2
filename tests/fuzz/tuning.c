/* Any bytes are refused at their file, or give entries that survive being written and read. */
#include "plan/tuning/file.h"

#include <string.h>

#include "base/system.h"
#include "fuzz.h"

typedef struct {
    Span bytes;
    bool was_read;
} Trial;

static void read_twice(Context *context, void *argument) {
    Trial *trial = argument;
    const Tuning first = parse_tuning(context, "input", trial->bytes.data, trial->bytes.size);
    trial->was_read = true;
    select_entries(context, &first, "model", true);

    const Text text = format_tuning(context, &first);
    const Tuning second = parse_tuning(context, "output", text.bytes, text.length);
    REQUIRE(second.entries.count == first.entries.count);
    for (int i = 0; i < first.entries.count; i++) {
        const TuningEntry *a = &first.entries.items[i], *b = &second.entries.items[i];
        REQUIRE(same_text(a->target, b->target) && same_text(a->model, b->model));
        REQUIRE(same_text(a->step, b->step) && same_text(a->schedule, b->schedule));
        REQUIRE(a->nanoseconds == b->nanoseconds && a->untried == b->untried);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Context context = {0};
    Trial trial = {.bytes = {data, size}};
    const Outcome outcome = attempt(&context, read_twice, &trial);
    REQUIRE(trial.was_read ? outcome == SUCCESS : outcome == FAILURE_INPUT);
    REQUIRE(trial.was_read || same_text(context.diagnostic.location.file, "input"));
    context_close(&context);
    return 0;
}
