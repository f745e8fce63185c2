/* Chooses the nodes of each loop, and the rows that they make in each iteration. A segment grows
 * from the large images in both directions, as far as tensors that stay whole. */
#include "plan/bands/bands.h"

typedef struct {
    const Banding *banding;
    Bands bands;
    bool *is_member;
    int *leader; /* a forest of the members, with a tree for each segment */
} Grouping;

static int position_of(const Grouping *grouping, const Rows *rows) {
    return (int)(rows - grouping->banding->rows);
}

/* The bytes that bands could save, or 0. */
static int64_t image_bytes(const Rows *rows) {
    if (rows->axis < 0 || !rows->is_stored || rows->is_whole) return 0;
    return count_of(rows->node->shape) * dtypes[working_type(rows->node->dtype)].size;
}

static bool is_large(const Grouping *grouping, const Rows *rows) {
    return image_bytes(rows) >= grouping->bands.least_bytes;
}

static bool stays_whole(const Grouping *grouping, const Rows *rows) {
    return rows->axis < 0 || rows->is_whole || (rows->is_stored && !is_large(grouping, rows));
}

static bool is_member(const Grouping *grouping, const Rows *rows) {
    return grouping->is_member[position_of(grouping, rows)];
}

static bool can_stream(const Grouping *grouping, const Rows *input) {
    return is_member(grouping, input) && !stays_whole(grouping, input);
}

static void find_members(const Grouping *grouping) {
    const Banding *banding = grouping->banding;
    for (int position = 0; position < banding->nodes.count; position++) {
        const Rows *rows = &banding->rows[position];
        grouping->is_member[position] = is_large(grouping, rows);
        for (int i = 0; i < rows->node->input_count; i++)
            grouping->is_member[position] |= can_stream(grouping, input_rows(banding, rows, i));
    }
    for (int position = banding->nodes.count - 1; position >= 0; position--) {
        const Rows *rows = &banding->rows[position];
        for (int i = 0; i < rows->node->input_count && is_member(grouping, rows); i++) {
            const Rows *input = input_rows(banding, rows, i);
            grouping->is_member[position_of(grouping, input)] |= !stays_whole(grouping, input);
        }
    }
}

static int leader_of(const Grouping *grouping, const Rows *rows) {
    int *leader = grouping->leader, position = position_of(grouping, rows);
    while (leader[position] != position) position = leader[position] = leader[leader[position]];
    return position;
}

/* What needs the whole of a member is in a later phase, so no loop can wait for its own result. */
static void join_members(const Grouping *grouping) {
    const Banding *banding = grouping->banding;
    for (int position = 0, latest = 0; position < banding->nodes.count; position++) {
        Rows *rows = &banding->rows[position];
        grouping->leader[position] = position;
        /* Another loop's body keeps its order, in which states are read and then overwritten. */
        if (rows->node->loop) rows->phase = latest;
        for (int i = 0; i < rows->node->input_count; i++) {
            const Rows *input = input_rows(banding, rows, i);
            const bool waits = is_member(grouping, input) &&
                               !(is_member(grouping, rows) && can_stream(grouping, input));
            rows->phase = (int)larger(rows->phase, input->phase + waits);
        }
        latest = (int)larger(latest, rows->phase);
        for (int i = 0; i < rows->node->input_count; i++) {
            const Rows *input = input_rows(banding, rows, i);
            if (can_stream(grouping, input) && input->phase == rows->phase)
                grouping->leader[leader_of(grouping, input)] = position;
        }
    }
}

static void list_members(const Grouping *grouping) {
    const Banding *banding = grouping->banding;
    for (Rows *rows = banding->rows; rows < banding->rows + banding->nodes.count; rows++) {
        if (is_member(grouping, rows)) {
            Rows *leader = &banding->rows[leader_of(grouping, rows)];
            if (!leader->segment) leader->segment = NEW(banding->context, Segment);
            rows->segment = leader->segment;
            PUSH(banding->context, rows->segment->members, rows);
        }
        for (int i = 0; i < rows->node->input_count; i++)
            input_rows(banding, rows, i)->escapes |= !is_streamed(banding, rows, i);
    }
}

static int64_t row_count(const Rows *rows) { return rows->node->shape.size[rows->axis]; }

/* Finds the least heights with which every member advances as fast as its readers. There are none
 * if two paths between members have different strides. */
static bool match_heights(const Banding *banding, const Segment *segment) {
    EACH (member, segment->members) (*member)->height = 1;
    for (bool changed = true; changed;) {
        changed = false;
        for (int index = segment->members.count - 1; index >= 0; index--) {
            Rows *rows = segment->members.items[index];
            for (int i = 0; i < rows->node->input_count; i++) {
                Rows *input = input_rows(banding, rows, i);
                const int64_t stride = reach_of(rows, i).stride, read = rows->height * stride;
                if (!is_streamed(banding, rows, i) || input->height == read) continue;
                input->height =
                    saturating_multiply(input->height / common_divisor(input->height, read), read);
                if (input->height >= row_count(input)) return false;
                rows->height = input->height / stride;
                changed = true;
            }
        }
    }
    return true;
}

/* Each member runs as late as its readers allow. Then all start early enough for every row. */
static void set_starts(const Banding *banding, Segment *segment, int64_t scale) {
    int64_t lead = 0;
    EACH (member, segment->members) (*member)->start = INT64_MIN;
    for (int index = segment->members.count - 1; index >= 0; index--) {
        Rows *rows = segment->members.items[index];
        if (rows->start == INT64_MIN) rows->start = 0;
        lead = larger(lead, divide_up(rows->start, rows->height));
        for (int i = 0; i < rows->node->input_count; i++) {
            if (!is_streamed(banding, rows, i)) continue;
            Rows *input = input_rows(banding, rows, i);
            const Reach reach = reach_of(rows, i);
            input->start = larger(input->start, (rows->start - 1) * reach.stride + reach.high + 1);
        }
    }
    EACH (member, segment->members) {
        Rows *rows = *member;
        rows->start -= lead * rows->height;
        rows->height *= scale;
        if (rows->escapes)
            segment->iterations =
                larger(segment->iterations, divide_up(row_count(rows) - rows->start, rows->height));
    }
}

static bool saves_memory(const Grouping *grouping, const Segment *segment) {
    EACH (member, segment->members)
        if (is_large(grouping, *member) && !(*member)->escapes) return true;
    return false;
}

int64_t choose_segments(const Banding *banding, Bands bands) {
    const int count = banding->nodes.count;
    const Grouping grouping = {banding, bands, NEW_ARRAY(banding->context, bool, count),
                               NEW_ARRAY(banding->context, int, count)};
    find_members(&grouping);
    join_members(&grouping);
    list_members(&grouping);
    int64_t next = 0;
    for (const Rows *rows = banding->rows; rows < banding->rows + count; rows++) {
        if (!is_large(&grouping, rows)) next = larger(next, image_bytes(rows));
        Segment *segment = rows->segment;
        if (!segment || segment->iterations) continue;
        if (saves_memory(&grouping, segment) && match_heights(banding, segment))
            set_starts(banding, segment, bands.height);
        if (segment->iterations < 2)
            EACH (member, segment->members) (*member)->segment = NULL;
    }
    return next;
}
