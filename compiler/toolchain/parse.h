/* Generated code as libclang sees it. */
#ifndef NNCC_TOOLCHAIN_PARSE_H
#define NNCC_TOOLCHAIN_PARSE_H

#include "toolchain/libclang.h"
#include "toolchain/validate.h"

typedef struct {
    Context *context;
    const Libclang *clang;
    GeneratedCode code;
    const char *header_path, *source_path;
    const char *c_library;
    CXIndex index;
    CXTranslationUnit unit;
} ParsedCode;

/* Both fail at the first warning or error. The result lives as long as the context. */

/* The host has no headers for another architecture, so there `c_library` stands in for them. */
ParsedCode *parse_code(Context *context, GeneratedCode code, const char *c_library);
/* Parses LIB.cu, for which `built_ins` stands in for all that nvcc and NVRTC declare unasked. */
ParsedCode *parse_device_code(Context *context, GeneratedCode code, const char *built_ins);

/* Returns whether to go on into the cursor's children. It may fail. */
typedef bool CursorVisitor(void *data, CXCursor cursor, CXCursor parent);
void visit_code(const ParsedCode *parsed, CursorVisitor *visitor, void *data);

/* Disposes of a string of libclang's, and gives a copy that lives as long as the context. */
const char *take_string(const ParsedCode *parsed, CXString string);
bool is_in_header(const ParsedCode *parsed, CXSourceLocation place);
_Noreturn void reject_code(const ParsedCode *parsed, CXSourceLocation place, const char *cause);

#endif
