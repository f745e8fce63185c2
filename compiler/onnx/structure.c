#include "onnx/structure.h"

#include "onnx/operators.h"

/* Each function binds its node's outputs itself. */
const OnnxOperator onnx_structure[] = {
    {"If", translate_if, NULL, "else_branch then_branch", .traits = ANY_OPSET},
    {"Loop", translate_loop, NULL, "body", .more_inputs = ANY_NUMBER},
    {"Scan", translate_scan, NULL,
     "body directions num_scan_inputs scan_input_axes scan_input_directions scan_output_axes "
     "scan_output_directions",
     .more_inputs = ANY_NUMBER, .lacks = scan_lacks},
    {"SequenceMap", translate_sequence_map, NULL, "body", .more_inputs = ANY_NUMBER},
    {"SequenceEmpty", translate_sequence_empty, .attributes = "dtype"},
    {"SequenceConstruct", translate_sequence_construct, NULL, "", .more_inputs = ANY_NUMBER},
    {"SplitToSequence", translate_split_to_sequence, NULL, "axis keepdims", .more_inputs = 1},
    {"SequenceInsert", translate_sequence_insert, NULL, "", .more_inputs = 2},
    {"SequenceErase", translate_sequence_erase, NULL, "", .more_inputs = 1},
    {"SequenceAt", translate_sequence_at, NULL, "", .more_inputs = 1},
    {"SequenceLength", translate_sequence_length, .attributes = ""},
    {"ConcatFromSequence", translate_concat_from_sequence, .attributes = "axis new_axis"},
    {0},
};

bool translate_structure(Site *site) {
    if (same_text(site->row->name, "Identity") && input_value(site, 0)->is_sequence) {
        bind_output(site, 0, input_value(site, 0));
        return true;
    }
    for (const OnnxOperator *row = onnx_structure; row->name; row++) {
        if (row != site->row) continue;
        row->translate(site);
        return true;
    }
    return false;
}
