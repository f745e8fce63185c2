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
        Record *span = add_record(share, "spans");
        SET(span, FIELD("first", ends[i]), FIELD("stop", ends[i + 1]),
            FIELD("load", i ? format(context, "load_%" PRId64, tail) : "load"));
    }
}

void describe_finish(Printer *printer, Lookahead ahead, const char *sums, Record *record) {
    const int64_t width = printer->nest->shape.size[printer->vector_axis];
    const Epilogue epilogue = describe_epilogue(printer, "nncc_routine", width, ahead, record);
    const int tail = (int)(width % printer->lanes);
    const char *last = tail ? call_epilogue(&epilogue, tail, sums, (Offsets){0}) : NULL;
    const bool has_whole = width >= printer->lanes;
    SET(record,
        FIELD("finish",
              has_whole ? call_epilogue(&epilogue, printer->lanes, sums, (Offsets){0}) : last),
        FIELD("finish_last", has_whole ? last : NULL));
}

Record *describe_image(const Isa *isa, Printer *printer, const TiledImage *image, Record *parent) {
    Context *context = printer->context;
    const Printer own = {context, .lanes = image->lanes};
    Record *record = nest_record(parent, image->name);
    SET(record, FIELD("name", image->name),
        FIELD("pointer", operand_for(printer, image->access->buffer)->name),
        FIELD("vec", vector_type(&own, F32)), FIELD("lanes", image->lanes),
        FIELD("tail", image->last_channels % image->lanes), FIELD("plane", image->plane),
        FLAG("is_unrolled", image->is_unrolled));
    for (int axis = DOWN; axis <= ACROSS; axis++) {
        const Winograd *winograd = image->along[axis].winograd;
        Record *along = nest_record(record, axis == DOWN ? "down" : "across");
        SET(along, FIELD("points", winograd->points), FIELD("pixels", image->along[axis].pixels),
            FIELD("dilation", image->along[axis].dilation),
            FIELD("before", -image->along[axis].guard.position.offset),
            FIELD("size", image->along[axis].guard.size), FIELD("step", image->along[axis].step));
        if (axis == ACROSS && winograd->points == image->along[DOWN].winograd->points) break;
        Record *transform = add_record(record, "transforms");
        SET(transform, FIELD("points", winograd->points),
            FIELD("pixels", image->along[axis].pixels),
            FIELD("statements", image->transform(&own, winograd)));
    }
    /* In an image that comes from beyond the cache, each pixel fetches its like in the next tile.
     */
    const int64_t next_tile = image->along[ACROSS].winograd->outputs *
                              image->along[ACROSS].dilation * image->along[ACROSS].step *
                              FLOAT_SIZE;
    const bool is_large = bytes_of(image->access->buffer) > share_of(isa->machine->second);
    set_integer(record, "lead", is_large ? next_tile : 0);
    describe_share(context, image, "", image->channels, record);
    if (image->last_channels < image->channels)
        describe_share(context, image, "_last", image->last_channels, record);
    return record;
}
