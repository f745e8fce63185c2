/* The driver API: streams, events, and graphs captured from one stream. */
#include "driver.h"

#include <stdlib.h>

struct CUevent_st {
    Mark mark;
    uint64_t launches; /* before it, in its stream */
    bool timed;
};

/* Says "not ready" and then does the work, so that a caller meets both answers and a loop ends. */
static void poll(Mark mark) {
    if (is_reached(mark)) return;
    run_until(mark);
    answer(CUDA_ERROR_NOT_READY);
}

static Mark end_of(CUstream handle, const char *call) {
    Stream *stream = find_stream(handle);
    forbid_in_capture(stream, call);
    return mark_stream(stream);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    BEGIN_WITH_CONTEXT();
    *stream = create_stream(!(flags & CU_STREAM_NON_BLOCKING));
    return end_call();
}

CUresult cuStreamDestroy(CUstream stream) {
    BEGIN_WITH_CONTEXT();
    REQUIRE(find_stream(stream) == stream);
    stream->destroyed = true;
    return end_call();
}

CUresult cuStreamSynchronize(CUstream stream) {
    BEGIN_WITH_CONTEXT();
    run_until(end_of(stream, __func__));
    return end_call();
}

CUresult cuStreamQuery(CUstream stream) {
    BEGIN_WITH_CONTEXT();
    poll(end_of(stream, __func__));
    return end_call();
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    BEGIN_WITH_CONTEXT();
    REQUIRE(event && flags == 0);
    enqueue(end_of(stream, __func__).stream, (Work){WAIT, .awaited = event->mark});
    return end_call();
}

/* The function runs in the thread that waits, and so must not call the driver. */
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data) {
    BEGIN_WITH_CONTEXT();
    REQUIRE(function);
    enqueue(find_stream(stream), (Work){CALL, .host = data, .function = function});
    return end_call();
}

/* Events */

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    BEGIN_WITH_CONTEXT();
    *event = allocate(1, sizeof **event);
    (*event)->timed = !(flags & CU_EVENT_DISABLE_TIMING);
    return end_call();
}

CUresult cuEventDestroy(CUevent event) {
    BEGIN_WITH_DRIVER();
    REQUIRE(event);
    free(event);
    return end_call();
}

CUresult cuEventRecord(CUevent event, CUstream handle) {
    BEGIN_WITH_CONTEXT();
    REQUIRE(event);
    event->mark = end_of(handle, __func__);
    event->launches = event->mark.stream->launches;
    return end_call();
}

CUresult cuEventSynchronize(CUevent event) {
    BEGIN_WITH_CONTEXT();
    REQUIRE(event);
    run_until(event->mark);
    return end_call();
}

CUresult cuEventQuery(CUevent event) {
    BEGIN_WITH_CONTEXT();
    REQUIRE(event);
    poll(event->mark);
    return end_call();
}

/* Zero unless GPUSIM_LAUNCH_MS makes one up, so that no time here can pass for a GPU's. */
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    BEGIN_WITH_CONTEXT();
    REQUIRE(start && end);
    if (!start->timed || !end->timed || !start->mark.stream || !end->mark.stream)
        fault(CUDA_ERROR_INVALID_HANDLE, "%s of an event that holds no time", __func__);
    if (!is_reached(start->mark) || !is_reached(end->mark)) answer(CUDA_ERROR_NOT_READY);
    const char *each = getenv("GPUSIM_LAUNCH_MS");
    *milliseconds =
        each ? strtof(each, NULL) * (float)(int64_t)(end->launches - start->launches) : 0;
    return end_call();
}

/* The name that drivers before CUDA 12.8 have, with the same arguments. */
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    return cuEventElapsedTime_v2(milliseconds, start, end);
}

/* Graphs */

struct CUgraphExec_st {
    Graph *graph;
};

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    (void)mode;
    BEGIN_WITH_CONTEXT();
    if (find_stream(stream) != stream || stream->capture)
        fault(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "this stream cannot begin a capture");
    stream->capture = allocate(1, sizeof(Graph));
    stream->capture_failed = false;
    return end_call();
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status) {
    BEGIN_WITH_CONTEXT();
    const Stream *stream = find_stream(handle);
    *status = !stream->capture         ? CU_STREAM_CAPTURE_STATUS_NONE
              : stream->capture_failed ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                       : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return end_call();
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph) {
    BEGIN_WITH_CONTEXT();
    Stream *stream = find_stream(handle);
    if (!stream->capture) fault(CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
    *graph = stream->capture;
    stream->capture = NULL;
    if (stream->capture_failed) {
        free_graph(*graph);
        *graph = NULL;
        answer(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    }
    return end_call();
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *instance, CUgraph graph,
                                     unsigned long long flags) {
    BEGIN_WITH_CONTEXT();
    REQUIRE(graph && flags == 0);
    *instance = allocate(1, sizeof **instance);
    (*instance)->graph = allocate(1, sizeof(Graph));
    EACH (Work, work, graph->work) add_to_graph((*instance)->graph, *work);
    return end_call();
}

CUresult cuGraphLaunch(CUgraphExec instance, CUstream stream) {
    BEGIN_WITH_CONTEXT();
    REQUIRE(instance);
    EACH (Work, work, instance->graph->work) enqueue(find_stream(stream), *work);
    return end_call();
}

CUresult cuGraphDestroy(CUgraph graph) {
    BEGIN_WITH_DRIVER();
    REQUIRE(graph);
    free_graph(graph);
    return end_call();
}

CUresult cuGraphExecDestroy(CUgraphExec instance) {
    BEGIN_WITH_DRIVER();
    REQUIRE(instance);
    free_graph(instance->graph);
    free(instance);
    return end_call();
}
