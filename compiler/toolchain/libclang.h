/* libclang, opened only when it is needed: it is large, and nncc can work without it.
 *
 * The library may be of another version than the header. Of the header's enumerators, the value of
 * CXCursor_TranslationUnit and of the ends of ranges (CXCursor_Last...) differs between versions,
 * so ask the library's own predicates about those. */
#ifndef NNCC_TOOLCHAIN_LIBCLANG_H
#define NNCC_TOOLCHAIN_LIBCLANG_H

#include <clang-c/Index.h>

#include "base/context.h"

/* clang-format off */
#define LIBCLANG_FUNCTIONS(X)                                                                      \
    X(createIndex) X(disposeIndex) X(toggleCrashRecovery)                                          \
    X(parseTranslationUnit2) X(disposeTranslationUnit) X(getTranslationUnitCursor)                 \
    X(getNumDiagnostics) X(getDiagnostic) X(disposeDiagnostic) X(getDiagnosticSeverity)            \
    X(getDiagnosticLocation) X(getDiagnosticSpelling) X(getDiagnosticOption)                       \
    X(visitChildren) X(getCursorSpelling) X(getCursorLocation) X(getCursorLinkage)                 \
    X(getCursorReferenced) X(getCursorDefinition) X(getCanonicalCursor) X(isCursorDefinition)      \
    X(Cursor_isNull) X(Cursor_getStorageClass) X(isTranslationUnit)                                \
    X(getCursorType) X(getCanonicalType) X(getArrayElementType) X(isConstQualifiedType)            \
    X(getExpansionLocation) X(Location_isInSystemHeader) X(getFileName)                            \
    X(getCString) X(disposeString)
/* clang-format on */

/* A member NAME for each clang_NAME. */
typedef struct {
#define LIBCLANG_MEMBER(name) __typeof__(clang_##name) *name;
    LIBCLANG_FUNCTIONS(LIBCLANG_MEMBER)
#undef LIBCLANG_MEMBER
} Libclang;

/* Opens $NNCC_LIBCLANG, or else the newest that is installed. */
const Libclang *open_libclang(Context *context);

#endif
