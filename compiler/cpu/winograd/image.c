/* The transform from a tile's pixels to its points, which a convolution and its filter gradient
 * share. */
#include <inttypes.h>

#include "cpu/winograd/winograd.h"

/* The loops over so many channels: whole vectors, and then any that are left. */
static void describe_share(Context *context, const TiledImage *image, const char *suffix,
                           int64_t channels, Record *parent) {
    Record *share = add_record(parent, "shares");
    set_text(share, "suffix", suffix);
    const Dtype dtype = image->access->buffer->dtype;
    const char *load = is_byte(dtype) ? format(context, "load_%s", dtypes[dtype].name) : "load";
    const int64_t tail = channels % image->lanes, ends[] = {0, channels - tail, channels};
    for (int i = 0; i < 2; i++) {
        if (ends[i] == ends[i + 1]) continue;
        SET(add_record(share, "spans"), FIELD("first", ends[i]), FIELD("stop", ends[i + 1]),
            FIELD("load", i ? format(context, "%s_%" PRId64, load, tail) : load));
    }
}

Record *describe_image(const Isa *isa, Printer *printer, const TiledImage *image, Record *parent) {
    Context *context = printer->context;
    const Printer own = {context, .lanes = image->lanes};
    const char *name = image->is_dy ? "dy" : "x";
    const TiledAxis *down = &image->along[DOWN], *across = &image->along[ACROSS];
    const DtypeInfo *pixel = &dtypes[image->access->buffer->dtype];
    const bool is_integer = down->winograd->is_integer;
    Record *record = nest_record(parent, name);
    SET(record, FIELD("name", name), FIELD("vec", input_vector(&own, down->winograd)),
        FIELD("element", pixel->c_type), FIELD("element_size", pixel->size),
        FIELD("point", dtypes[is_integer ? I16 : F32].c_type), FLAG("is_guarded", !is_integer),
        FIELD("pointer", operand_for(printer, image->access->buffer)->name),
        FIELD("lanes", image->lanes), FIELD("tail", image->last_channels % image->lanes),
        FIELD("plane", image->plane), FLAG("is_unrolled", image->is_unrolled));
    for (const TiledAxis *axis = down; axis <= across; axis++) {
        const Winograd *winograd = axis->winograd;
        const int pixels = image->is_dy ? winograd->outputs : winograd->points;
        SET(nest_record(record, axis == down ? "down" : "across"), FIELD("pixels", pixels),
            FIELD("points", winograd->points), FIELD("dilation", axis->dilation),
            FIELD("before", -axis->guard.position.offset), FIELD("size", axis->guard.size.bound),
            FIELD("step", axis->step));
        if (axis == down || winograd->points != down->winograd->points)
            describe_to_points(&own, winograd, image->is_dy ? winograd->output : winograd->input,
                               pixels, name, record);
    }
    /* In an image from beyond the cache, each pixel prefetches its place in the next tile. */
    const int64_t next_tile = across->winograd->outputs * across->dilation * across->step;
    const bool is_large = bytes_of(image->access->buffer) > share_of(isa->machine->second);
    set_integer(record, "lead", is_large ? next_tile * pixel->size : 0);
    describe_share(context, image, "", image->channels, record);
    if (image->last_channels < image->channels)
        describe_share(context, image, "_last", image->last_channels, record);
    return record;
}
