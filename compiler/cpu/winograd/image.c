/* The two ends of a tile, which a convolution and its filter gradient share: the transform from its
 * pixels to its points, and the calls of the epilogue. */
#include <inttypes.h>

#include "cpu/winograd/winograd.h"

/* The loops over so many channels: whole vectors, and then any that are left. */
static void describe_share(Context *context, const TiledImage *image, const char *suffix,
                           int64_t channels, Record *parent) {
    Record *share = add_record(parent, "shares");
    set_text(share, "suffix", suffix);
    const int64_t tail = channels % image->lanes, ends[] = {0, channels - tail, channels};
    for (int i = 0; i < 2; i++) {
        if (ends[i] == ends[i + 1]) continue;
        SET(add_record(share, "spans"), FIELD("first", ends[i]), FIELD("stop", ends[i + 1]),
            FIELD("load", i ? format(context, "load_%" PRId64, tail) : "load"));
    }
}

void describe_finish(Printer *printer, Lookahead ahead, const char *sums, Record *record) {
    const int64_t width = printer->nest->shape.size[printer->vector_axis];
    const Epilogue epilogue = describe_epilogue(printer, "nncc_routine", width, ahead, record);
    const int counts[] = {width >= printer->lanes ? printer->lanes : 0,
                          (int)(width % printer->lanes)};
    const Offsets none = {0};
    const char *is_whole =
        format(printer->context, "%s < %" PRId64,
               index_name(printer->context, printer->vector_axis), width - counts[1]);
    for (int i = 0; i < COUNT_OF(counts); i++)
        if (counts[i])
            SET(add_record(record, "finishes"),
                FIELD("condition", !i && counts[1] ? is_whole : NULL),
                FIELD("call", call_epilogue(&epilogue, counts[i], sums, none)));
}

Record *describe_image(const Isa *isa, Printer *printer, const TiledImage *image, Record *parent) {
    Context *context = printer->context;
    const Printer own = {context, .lanes = image->lanes};
    const char *name = image->is_dy ? "dy" : "x";
    Record *record = nest_record(parent, name);
    SET(record, FIELD("name", name), FIELD("vec", vector_type(&own, F32)),
        FIELD("pointer", operand_for(printer, image->access->buffer)->name),
        FIELD("lanes", image->lanes), FIELD("tail", image->last_channels % image->lanes),
        FIELD("plane", image->plane), FLAG("is_unrolled", image->is_unrolled));
    const TiledAxis *down = &image->along[DOWN], *across = &image->along[ACROSS];
    for (const TiledAxis *axis = down; axis <= across; axis++) {
        const Winograd *winograd = axis->winograd;
        const int pixels = image->is_dy ? winograd->outputs : winograd->points;
        SET(nest_record(record, axis == down ? "down" : "across"), FIELD("pixels", pixels),
            FIELD("points", winograd->points), FIELD("dilation", axis->dilation),
            FIELD("before", -axis->guard.position.offset), FIELD("size", axis->guard.size),
            FIELD("step", axis->step));
        if (axis == down || winograd->points != down->winograd->points)
            describe_to_points(&own, winograd, image->is_dy ? winograd->output : winograd->input,
                               pixels, name, record);
    }
    /* In an image from beyond the cache, each pixel prefetches its place in the next tile. */
    const int64_t next_tile = across->winograd->outputs * across->dilation * across->step;
    const bool is_large = bytes_of(image->access->buffer) > share_of(isa->machine->second);
    set_integer(record, "lead", is_large ? next_tile * FLOAT_SIZE : 0);
    describe_share(context, image, "", image->channels, record);
    if (image->last_channels < image->channels)
        describe_share(context, image, "_last", image->last_channels, record);
    return record;
}
