#include "streams.h"

#include <stdlib.h>

static Stream default_stream;
/* A destroyed stream stays here, since its work and the events in it outlive it. */
static LIST(Stream *) streams;
static uint64_t last_serial;

Stream *create_stream(bool blocking) {
    Stream *stream = allocate(1, sizeof *stream);
    stream->blocking = blocking;
    APPEND(streams, stream);
    return stream;
}

Stream *find_stream(CUstream handle) {
    if (!handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD)
        return &default_stream;
    EACH (Stream *, stream, streams) {
        if (*stream == handle && !handle->destroyed) return handle;
    }
    fault(CUDA_ERROR_INVALID_HANDLE, "no such stream");
}

void add_to_graph(Graph *graph, Work work) {
    if (work.payload)
        work.payload = memcpy(allocate(work.payload_size, 1), work.payload, work.payload_size);
    APPEND(graph->work, work);
}

static void clear_graph(Graph *graph) {
    EACH (Work, work, graph->work) free(work->payload);
    free(graph->work.items);
    *graph = (Graph){0};
}

void free_graph(Graph *graph) {
    clear_graph(graph);
    free(graph);
}

void forbid_in_capture(const Stream *stream, const char *call) {
    EACH (Stream *, other, streams) {
        bool concerned =
            !stream || stream == *other || (stream == &default_stream && (*other)->blocking);
        if (!(*other)->capture || !concerned) continue;
        (*other)->capture_failed = true;
        fault(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "%s during a stream's capture", call);
    }
}

void enqueue(Stream *stream, Work work) {
    if (stream == &default_stream) forbid_in_capture(stream, "work on the default stream");
    work.serial = ++last_serial;
    stream->launches += work.sort == LAUNCH && !stream->capture;
    add_to_graph(stream->capture ? stream->capture : &stream->queue, work);
}

static void perform(Work *work) {
    uint8_t *target = NULL;
    if (work->sort == UPLOAD || work->sort == FILL)
        target = define_bytes(global_range(work->target, work->size), work->target, work->size);
    switch (work->sort) {
    case LAUNCH:
        work->launch.parameters = work->payload;
        run_launch(&work->launch);
        break;
    case UPLOAD: memcpy(target, work->payload ? work->payload : work->host, work->size); break;
    case DOWNLOAD: {
        const Region *region = global_range(work->source, work->size);
        memcpy(work->host, region->bytes + offset_in(region, work->source), work->size);
        break;
    }
    case COPY: copy_global(work->target, work->source, work->size); break;
    case FILL:
        for (size_t i = 0; i < work->size; i++) target[i] = work->pattern >> i % 4 * 8;
        break;
    case WAIT: run_until(work->awaited); break;
    case CALL: work->function(work->host); break;
    }
}

Mark mark_stream(Stream *stream) { return (Mark){stream, last_serial}; }

bool is_reached(Mark mark) {
    const Stream *stream = mark.stream;
    return !stream || stream->done == stream->queue.work.count ||
           stream->queue.work.items[stream->done].serial > mark.serial;
}

static void run_blocking_streams(uint64_t serial) {
    EACH (Stream *, stream, streams) {
        if ((*stream)->blocking) run_until((Mark){*stream, serial});
    }
}

static void clear_stream(Stream *stream) {
    clear_graph(&stream->queue);
    stream->done = 0;
}

void run_until(Mark mark) {
    Stream *stream = mark.stream;
    while (!is_reached(mark)) {
        Work *work = &stream->queue.work.items[stream->done];
        if (stream == &default_stream) run_blocking_streams(work->serial - 1);
        if (stream->blocking) run_until((Mark){&default_stream, work->serial - 1});
        stream->done++;
        perform(work);
        if (stream->done == stream->queue.work.count) clear_stream(stream);
    }
    if (stream == &default_stream) run_blocking_streams(mark.serial);
}

void run_all_streams(void) {
    run_until(mark_stream(&default_stream));
    EACH (Stream *, stream, streams) run_until(mark_stream(*stream));
}

void clear_streams(void) {
    clear_stream(&default_stream);
    EACH (Stream *, stream, streams) clear_stream(*stream);
}
