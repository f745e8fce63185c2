/* Work waits in its stream until the host waits for it, or for something that comes after it. So
 * a program that reads a result too early, or waits on the wrong stream, gets the wrong answer. */
#ifndef GPUSIM_STREAMS_H
#define GPUSIM_STREAMS_H

#include "machine.h"

typedef struct CUstream_st Stream;

/* A point in a stream, after all that was queued there by then. */
typedef struct Mark {
    Stream *stream;
    uint64_t serial;
} Mark;

typedef struct Work {
    enum { LAUNCH, UPLOAD, DOWNLOAD, COPY, FILL, WAIT, CALL } sort;
    uint64_t serial;
    Launch launch;
    uint64_t target, source; /* on the device */
    void *host;
    CUhostFn function; /* which is called with `host` */
    size_t size;
    uint32_t pattern; /* of a fill, repeated to make four bytes */
    Mark awaited;
    /* A launch's parameters, or the bytes of an upload from pageable memory. The work owns it. */
    void *payload;
    size_t payload_size;
} Work;

typedef struct CUgraph_st {
    LIST(Work) work;
} Graph;

struct CUstream_st {
    bool blocking; /* it takes turns with the default stream */
    bool destroyed;
    Graph queue;
    int done;       /* how much of the queue has run */
    Graph *capture; /* where work goes instead, while that is set */
    bool capture_failed;
    uint64_t launches; /* ever queued */
};

Stream *create_stream(bool blocking);
/* Checks a handle, and gives the default stream for those that stand for it. */
Stream *find_stream(CUstream handle);

/* Copies the payload. */
void enqueue(Stream *stream, Work work);
Mark mark_stream(Stream *stream);
bool is_reached(Mark mark);
void run_until(Mark mark);
void run_all_streams(void);
/* Drops all work, as when a context ends. */
void clear_streams(void);

/* For a call that waits or allocates: fails and spoils the capture, if the stream is in one. A
 * null stream stands for all. */
void forbid_in_capture(const Stream *stream, const char *call);
void add_to_graph(Graph *graph, Work work);
void free_graph(Graph *graph);

#endif
