/* The kernel's arguments: the model's inputs and outputs, and the state that is carried from one to
 * the other. */
#ifndef NNCC_ONNX_ARGUMENTS_H
#define NNCC_ONNX_ARGUMENTS_H

#include "onnx/symbol.h"

/* Where one of the model's outputs goes. */
typedef struct {
    const char *name;     /* in the model */
    const char *carry_to; /* the input that it replaces, or null */
    const char *argument; /* or else its name in the kernel */
} Result;

typedef LIST(Result) Results;

/* Declares the inputs. The outputs' names are claimed now too, before any weight's, since callers
 * rely on them. */
Results declare_arguments(Importer *importer, const ImportOptions *options);
/* Once the nodes have been translated. */
void write_results(Importer *importer, Results results);

#endif
