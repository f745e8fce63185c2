#include "problem.h"

#include <assert.h>
#include <dnnl_debug.h>

#include "support.h"

void require_status(dnnl_status_t status, const char *call) {
    if (status != dnnl_success) quit("%s: %s", call, dnnl_status2str(status));
}

static dnnl_format_tag_t tag_for(Format format, View view) {
    static const dnnl_format_tag_t tags[][DNNL_MAX_NDIMS + 1] = {
        [ROW_MAJOR] = {[1] = dnnl_a, dnnl_ab, dnnl_abc, dnnl_abcd, dnnl_abcde, dnnl_abcdef},
        [CHANNELS_LAST] = {[2] = dnnl_ba, dnnl_nwc, dnnl_nhwc, dnnl_ndhwc},
        [BLOCKED_8] = {[3] = dnnl_nCw8c, dnnl_nChw8c, dnnl_nCdhw8c},
        [BLOCKED_16] = {[3] = dnnl_nCw16c, dnnl_nChw16c, dnnl_nCdhw16c},
    };
    const dnnl_format_tag_t tag = format == ANY ? dnnl_format_tag_any : tags[format][view.rank];
    if (!tag) quit("'%s' has %d axes, which the race cannot take", view.argument->name, view.rank);
    return tag;
}

dnnl_memory_desc_t problem_bind(Problem *problem, int argument, View view, Format format) {
    assert(problem->binding_count < BINDING_LIMIT);
    problem->bindings[problem->binding_count++] = (Binding){argument, view, false};
    dnnl_memory_desc_t memory;
    REQUIRE(dnnl_memory_desc_create_with_tag(&memory, view.rank, view.shape, dnnl_f32,
                                             tag_for(format, view)));
    return memory;
}
