/* What each pass of the planner leaves in the plan. That the results are right is the property
 * test's business; this holds that the work is not done the slow way. */
#include "planned.h"

static int count_terms(Steps steps, TermKind kind, Function function) {
    int count = 0;
    EACH (step, steps)
        EACH (term, step->nest.terms) count += term->kind == kind && term->function == function;
    return count;
}

static int count_products(Steps steps) { return count_terms(steps, TERM_PRODUCT, F_NONE); }

static void is_one_step(const char *description, const char *body) {
    const Plan *plan = planned(body);
    is_integer(plan->call.count, 1, "%s is one step", description);
    int intermediates = 0;
    const Accesses accesses = accesses_of(&scratch, &plan->call.items[0].nest);
    EACH (access, accesses) intermediates += (*access)->buffer->region == IN_WORKSPACE;
    is_integer(intermediates, 0, "with no intermediate tensor");
}

#define IMAGE "local x = input('x', { 2, 32, 14, 14 }, nhwc)\n"
#define FILTER "local w, b = weight('w', { 32, 32, 3, 3 }), weight('b', { 32 })\n"

static void test_simplifying(void) {
    const Plan *plan = planned("local x = input('x', { 4, 5 })\n"
                               "local same = (x * 1 - 0):transpose{ 1, 0 }:transpose{ 1, 0 }\n"
                               "nn.output('y', same:reshape{ 20 }:reshape{ 4, 5 })");
    is_integer(plan->call.items[0].nest.terms.count, 1, "identities leave only a load");

    plan = planned("local x = input('x', { 40 })\n"
                   "local unused = x:sin()\n"
                   "nn.output('y', x:exp() + x:exp())");
    is_integer(count_terms(plan->call, TERM_APPLY, F_EXP), 1, "equal nodes are computed once");
    is_integer(count_terms(plan->call, TERM_APPLY, F_SIN), 0, "and dead ones not at all");

    plan = planned("nn.output('y', input('x', { 0, 3 }):relu())");
    is_integer(plan->call.count, 0, "an empty output needs no step");

    plan = planned("local s = nn.broadcast(input('s', { 8, 1 }), { 8, 100 })\n"
                   "nn.output('y', input('x', { 8, 100 }) * s:exp())");
    is_integer(count_of(plan->call.items[0].nest.shape), 8, "work moves inside a broadcast");
}

static void test_stages(void) {
    const Plan *plan = planned("local c = nn.constant('f32', { 3 }, { 1, 2, 3 })\n"
                               "nn.output('y', input('x', { 3 }) * c:exp())");
    is_integer(plan->pack.count + count_terms(plan->call, TERM_APPLY, F_EXP), 0,
               "constants are folded at build time");

    plan = planned("nn.output('y', input('x', { 3 }) * weight('w', { 3 }):exp())");
    is_integer(count_terms(plan->pack, TERM_APPLY, F_EXP), 1, "work on weights is in pack");
    is_integer(count_terms(plan->call, TERM_APPLY, F_EXP), 0, "and not in the call");

    plan = planned("local w = nn.broadcast(weight('w', { 16 }), { 1000, 16 })\n"
                   "nn.output('y', input('x', { 1000, 16 }) + w * 2)");
    is_integer(plan->packed_size, 64, "a broadcast weight is packed at its own size");

    plan = planned("local w = weight('w', { 8 })\n"
                   "for _ = 1, 20000 do w = w:pad{ pad = { 1 } } end\n"
                   "nn.output('y', w)");
    ok(plan->call.count < 20, "a deep pile of views of a weight is left to pack");

    plan = planned(IMAGE FILTER
                   "local p = {}\n"
                   "for i = 1, 4 do p[i] = weight('p' .. i, { 32 }) end\n"
                   "nn.output('y', x:conv(w, { bias = b }):batch_norm(table.unpack(p)), nhwc)");
    is_integer(plan->call.count, 1, "batch norm joins its convolution");
    is_integer(plan->call.items[0].nest.terms.count, 5,
               "as the product, what of the scale the weights cannot safely take, and one bias");
}

static void test_fusion(void) {
    is_one_step("relu(conv(x, w) + bias + z)",
                IMAGE FILTER "local z = input('z', { 2, 32, 14, 14 }, nhwc)\n"
                             "nn.output('y', nn.relu(x:conv(w, { bias = b, pad = 1 }) + z), nhwc)");
    is_one_step("the same in NCHW",
                "local w, b = weight('w', { 32, 16, 3, 3 }), weight('b', { 32 })\n"
                "local x, z = input('x', { 2, 16, 9, 9 }), input('z', { 2, 32, 9, 9 })\n"
                "local options = { bias = b, pad = 1, algorithm = 'direct' }\n"
                "nn.output('y', nn.relu(x:conv(w, options) + z))");
    is_one_step("a Lua function as an epilogue", IMAGE FILTER
                "local function gate(v) return v:tanh() * nn.sigmoid(2 * v) end\n"
                "nn.output('y', nn.conv_bias_activation(x, w, {\n"
                "  bias = b, activation = gate, alpha1 = nn.scalar('a', 'f32') }), nhwc)");
    is_one_step("a convolution with two outputs",
                IMAGE FILTER "local c = x:conv(w, { bias = b })\n"
                             "nn.output('c', c, nhwc) nn.output('y', c:relu(), nhwc)");
    is_one_step("a convolution of a padded image",
                IMAGE FILTER "nn.output('y', x:pad{ pad = { 0, 0, { 0, 1 }, 2 } }:conv(w), nhwc)");
    is_one_step("softmax", "nn.output('y', input('x', { 128, 1000 }):softmax())");
    is_one_step("softmax over channels", IMAGE "nn.output('y', x:softmax{ axes = 1 }, nhwc)");
    is_one_step("layer norm of a sum",
                "local x = input('x', { 8, 96 }) + input('z', { 8, 96 })\n"
                "nn.output('y', x:layer_norm{ scale = input('s', { 96 }) })");
    is_one_step("pooling between pointwise work",
                IMAGE "nn.output('y', x:relu():max_pool{ window = 2 } * 2, nhwc)");

    const Plan *plan = planned("local x = input('x', { 64 })\n"
                               "for _ = 1, 2000 do x = x:sin() end\n"
                               "nn.output('y', x)");
    int64_t longest = 0;
    EACH (step, plan->call) longest = larger(longest, step->nest.terms.count);
    ok(longest <= 160 && plan->call.count < 100, "a long chain is cut into steps of bounded size");
}

static void test_memory(void) {
    const int64_t image = (int64_t)2 * 32 * 14 * 14 * 4;
    const Plan *plan = planned(FILTER "local x = input('x', { 2, 32, 14, 14 })\n"
                                      "for _ = 1, 9 do x = x:conv(w, { pad = 1 }):relu() end\n"
                                      "nn.output('y', x)");
    is_integer(plan->call.count, 9 + 2, "a chain of convolutions is transposed only at its ends");
    is_integer(plan->workspace_size, 2 * image, "and its intermediates share two buffers");
    const Nest *middle = &plan->call.items[4].nest;
    is_integer(middle->writes.items[0].access.address.step[vector_axis_of(middle)], 1,
               "which are channels-last");
    is_integer(plan->packed_size,
               planned(IMAGE FILTER "nn.output('y', x:conv(w, { pad = 1 }), nhwc)")->packed_size,
               "weights used alike are packed once");

    plan = planned(IMAGE FILTER
                   "local a, c = x:conv(w, { pad = 1 }), x:conv(w, { pad = 2, dilation = 2 })\n"
                   "nn.output('y', nn.concat({ a:relu(), c }, { axis = 1 }), nhwc)");
    is_integer(plan->call.count, 2, "a concatenation is written in place");

    plan =
        planned("local cache = nn.concat({ input('past', { 30, 64 }), input('new', { 2, 64 }) })\n"
                "nn.output('present', cache)\n"
                "nn.output('y', cache:matmul(weight('w', { 64, 64 })))");
    is_integer(plan->call.count, 3, "and a product reads it from the output that it goes to");

    plan = planned(IMAGE FILTER "local o = { pad = 1 }\n"
                                "local y = x:conv(w, o)\n"
                                "for _ = 1, 3 do y = y + y:conv(w, o):relu():conv(w, o) end\n"
                                "nn.output('y', y:conv(w, o), nhwc)");
    is_integer(plan->workspace_size, 2 * image, "a residual is added in place");

    plan = planned("local x = input('x', { 8, 16 })\n"
                   "for i, width in ipairs { 16, 16, 32, 16, 16 } do\n"
                   "  x = x:matmul(weight('w' .. i, { x:dim(1), width })):relu()\n"
                   "end\n"
                   "nn.output('y', x)");
    is_integer(plan->live_peak, (int64_t)8 * (16 + 32) * 4, "the live peak is the fullest step's");
    is_integer(plan->workspace_size, plan->live_peak, "and a chain that widens takes no more");

    plan = planned("local w = weight('w', { 32, 32 })\n"
                   "local x = input('x', { 32, 32 }):matmul(w):transpose { 1, 0 }\n"
                   "for i = 1, 3 do x = x + x:tanh():matmul(w) end\n"
                   "nn.output('y', x)");
    int scattered = 0;
    EACH (step, plan->call) {
        const Nest *nest = &step->nest;
        EACH (write, nest->writes)
            scattered += nest->product &&
                         write->access.address.step[nest->product->schedule->vector_axis] > 1;
    }
    is_integer(scattered, 0, "a residual takes the order of the product that it is added to");
}

static void test_updates(void) {
    is_one_step("an update of each element by itself",
                "local a = inout('a', { 9, 9 }) nn.update(a, a * 2 + 1)");
    const Plan *plan = planned("local a = inout('a', { 9, 9 }) nn.update(a, a:transpose{ 1, 0 })");
    is_integer(plan->call.count, 2, "an update that reads other elements is copied back");

    plan =
        planned("local cache = nn.inout('cache', 'f16', { 4096, 64 })\n"
                "local at, row = nn.input('at', 'i32', { 1 }), nn.input('row', 'f16', { 1, 64 })\n"
                "nn.update(cache, nn.scatter(cache, at, row))");
    int64_t largest = 0;
    EACH (step, plan->call) largest = larger(largest, count_of(step->nest.shape));
    is_integer(largest, 64, "a scatter into an inout touches only its rows");
}

static void test_products(void) {
    const Plan *plan = planned(IMAGE "local w = weight('w', { 32, 16, 4, 4 })\n"
                                     "nn.output('y', x:deconv(w, { stride = 2, pad = 1 }), nhwc)");
    int64_t terms = 0;
    EACH (step, plan->call) terms += count_of(step->nest.shape);
    is_integer(terms, 2 * 32 * 14 * 14 * 16 * 16, "a deconvolution multiplies no inserted zeros");

    static const char network[] =
        "local r = %s('r', { 64, 16 })\n"
        "local y = nn.rnn(input('x', { %d, 2, 16 }), { { r = r } }, { cell = 'lstm' }).y\n"
        "nn.output('y', %s)";
    is_integer(planned(format(&scratch, network, "weight", 500, "y"))->call.count,
               planned(format(&scratch, network, "weight", 5, "y"))->call.count,
               "a recurrent layer's steps do not grow with its length");
    plan = planned(format(&scratch, network, "input", 5, "nn.gradients(y, { r })[1]"));
    int outside = 0;
    EACH (step, plan->call) outside += step->nest.product && !step->loop;
    is_integer(outside, 1, "and its weight's gradient is one product, after the loop");
}

static void test_gradients(void) {
    static const char layers[] =
        IMAGE "local w, v = inout('w', { 32, 32, 1, 1 }), inout('v', { 32, 32, 1, 1 })\n"
              "local y = x:conv(w):relu():conv(v)\n"
              "local g = nn.gradients(y, { %s }, { dx = input('dy', y:shape(), nhwc) })\n"
              "nn.apply_gradient_descent(%s, 0.1, g[1])";
    const Plan *plan = planned(format(&scratch, layers, "v", "v"));
    is_integer(count_products(plan->call), 2, "only gradients that are asked for are computed");
    const Nest *last = &plan->call.items[plan->call.count - 1].nest;
    ok(last->product && last->writes.items[0].access.buffer->is_update,
       "the filter gradient's tiles update the weights in place");

    plan = planned(format(&scratch, layers, "w", "w"));
    int folded = 0;
    EACH (step, plan->call)
        folded += step->nest.product && count_terms((Steps){step, 1, 1}, TERM_APPLY, F_SELECT);
    is_integer(folded, 1, "an activation's gradient is the data gradient's epilogue");
}

int main(void) {
    test_simplifying();
    test_stages();
    test_fusion();
    test_memory();
    test_updates();
    test_products();
    test_gradients();
    return done_testing();
}
