/* Products with too little reuse for tiles, such as a matrix by a vector. Each is spelt out as
 * loads, multiplications and reductions, for the general kernel. A thread computes a strip of
 * results that share the right factor. A nest keeps one of equal terms, so that is loaded once. */
#include "cuda/kernel.h"
#include "plan/lower/product.h"

enum { WORTH_STRIPS = 1 << 18 /* multiply-adds, below which threads are scarce */ };

typedef struct {
    Context *context;
    const Nest *whole;
    Nest *nest;
    int strip_axis; /* -1 for none */
    int64_t length;
    int64_t result; /* the one being spelt out */
} Spelling;

static int strip_length(int64_t size) {
    static const int lengths[] = {4, 5, 3, 2};
    for (int i = 0; i < COUNT_OF(lengths); i++)
        if (size % lengths[i] == 0) return lengths[i];
    return 1;
}

/* The axis along which the left factor is contiguous stays with neighbouring threads. */
static void choose_strip(Spelling *spelling) {
    const Nest *nest = spelling->whole;
    const Affine *left = &nest->product->left.address;
    const Axes sharing = ~nest->reduced & ~axes_in(nest, &nest->product->right.address);
    const AxisGroup rows = group_axes(nest, sharing, left);
    for (int i = 0; i < rows.count && count_of(nest->shape) >= WORTH_STRIPS; i++) {
        const int axis = rows.axis[i],
                  length = strip_length(common_factor(size_at(nest->shape, axis)));
        if (left->step[axis] <= 1 || length == 1) continue;
        spelling->strip_axis = axis;
        spelling->length = length;
    }
}

static Affine placed(const Spelling *spelling, Affine affine) {
    if (spelling->strip_axis >= 0) {
        affine.offset += affine.step[spelling->strip_axis] * spelling->result;
        affine.step[spelling->strip_axis] *= spelling->length;
    }
    return affine;
}

static Access placed_access(const Spelling *spelling, const Access *access) {
    return (Access){access->buffer, placed(spelling, access->address)};
}

/* A factor is spared a guard that is clearly the other's, since a zero in one is enough. */
static int load_factor(const Spelling *spelling, const Access *own, const Access *other) {
    const Nest *whole = spelling->whole;
    Guards guards = 0;
    for (int i = 0; i < whole->guards.count; i++) {
        Guard guard = whole->guards.items[i];
        const Axes axes = axes_in(whole, &guard.position);
        if (axes & ~axes_in(whole, &own->address) && !(axes & ~axes_in(whole, &other->address)))
            continue;
        guard.position = placed(spelling, guard.position);
        guards |= (Guards)1 << add_guard(spelling->context, spelling->nest, guard);
    }
    return add_load(spelling->context, spelling->nest, placed_access(spelling, own), guards);
}

static int spell_sum(Spelling *spelling, Dtype dtype) {
    Context *context = spelling->context;
    const NestProduct *product = spelling->whole->product;
    int left = load_factor(spelling, &product->left, &product->right);
    int right = load_factor(spelling, &product->right, &product->left);
    if (dtype == I32) {
        left = add_apply(context, spelling->nest, F_CAST, I32, left, -1, -1);
        right = add_apply(context, spelling->nest, F_CAST, I32, right, -1, -1);
    }
    const int term = add_apply(context, spelling->nest, F_MUL, dtype, left, right, -1);
    return add_term(context, spelling->nest,
                    (Term){TERM_REDUCE, dtype, F_ADD, {term}, .operand_count = 1});
}

/* The terms that follow a product have no guards and no lookups. */
static void spell_result(Spelling *spelling) {
    Context *context = spelling->context;
    const Nest *whole = spelling->whole;
    int *moved = NEW_ARRAY(context, int, whole->terms.count);
    for (int index = 0; index < whole->terms.count; index++) {
        Term term = whole->terms.items[index];
        for (int i = 0; i < term.operand_count; i++) term.operand[i] = moved[term.operand[i]];
        term.access = placed_access(spelling, &term.access);
        term.varies = 0;
        moved[index] = term.kind == TERM_PRODUCT ? spell_sum(spelling, term.dtype)
                                                 : add_term(context, spelling->nest, term);
    }
    EACH (write, whole->writes)
        add_write(context, spelling->nest, placed_access(spelling, &write->access),
                  moved[write->term]);
}

static Launch plan_untiled(Context *context, const Gpu *gpu, Nest *whole, const void *detail) {
    (void)detail;
    Nest *nest = NEW(context, Nest);
    *nest = (Nest){whole->shape, .reduced = whole->reduced};
    Spelling spelling = {context, whole, nest, -1, .length = 1};
    choose_strip(&spelling);
    if (spelling.strip_axis >= 0)
        set_size(&nest->shape, spelling.strip_axis,
                 size_divide_down(size_at(nest->shape, spelling.strip_axis), spelling.length));
    for (; spelling.result < spelling.length; spelling.result++) spell_result(&spelling);

    Launch launch = plan_cheapest_general(context, gpu->generation, nest);
    launch.description = format(context, "untiled product in strips of %d, %s",
                                (int)spelling.length, launch.description);
    return launch;
}

const CudaMethod untiled_method = {{"tiles", .lower = lower_to_tiles}, plan_untiled};
