/* The stages from specs to a library, as the options direct them. */
#ifndef NNCC_DRIVER_PIPELINE_H
#define NNCC_DRIVER_PIPELINE_H

#include "driver/backend.h"
#include "driver/options.h"
#include "toolchain/compile.h"
#include "toolchain/validate.h"

typedef struct {
    Graph *graph;
    Strings files;                     /* the specs, all that they read, and the tuning file */
    LIST(const Safetensors *) samples; /* from --in */
} Model;

Model read_model(Context *context, const Options *options);
/* The same with one kernel alone, whose ranged sizes have the values under their names. */
Model read_model_at(Context *context, const Options *options, const char *kernel,
                    const Table *sizes);

typedef struct {
    const Backend *backend;
    Library library;
    LibrarySource source;
    int member; /* of its targets: the one that runs here if it is observed, or else the best */
} Generated;

static inline const Target *member_target(const Generated *generated) {
    return generated->library.targets.items[generated->member];
}

static inline Plan *member_plan(const Generated *generated, int kernel) {
    return generated->library.kernels.items[kernel].items[generated->member];
}

/* The name of a library that only nncc itself uses. */
#define OWN_LIBRARY "kernels"

/* Plans each kernel, in the graph's order, and generates the library `name`. */
Generated generate(Graph *graph, const Options *options, Targets targets, const char *name,
                   bool observed);
/* The library of one kernel, as it is planned. */
Generated generate_alone(Context *context, const Options *options, Variants variants,
                         bool observed);
GeneratedCode code_of(const Generated *generated);

typedef struct {
    const char *name;
    Spans content;
} SourceFile;

typedef LIST(SourceFile) SourceFiles;

/* LIB.h, LIB.c and perhaps LIB.cu and LIB.bin. */
SourceFiles list_sources(Context *context, const Generated *generated);
void stage_sources(Context *context, Staging *staging, SourceFiles sources, const char *folder);

/* What the C compiler needs. Nothing here points into the Generated. */
typedef struct {
    const char *folder, *name;
    Strings device_flags;
} WrittenSources;

/* To a temporary folder, which lasts as long as the context. */
WrittenSources write_sources(Context *context, const Generated *generated);
/* Returns the path of a library in that folder. */
const char *compile_sources(Context *context, WrittenSources sources, const System *system,
                            LibraryKind kind);

typedef struct {
    const nncc_kernel **kernels; /* in the library's order */
    const Device *device;        /* that they run on; null for the CPU */
} Loaded;

/* Compiles the library and loads it into this process, for as long as the context lasts. */
Loaded load_kernels(Context *context, const Generated *generated);

#endif
