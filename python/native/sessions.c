#include "sessions.h"

struct Seat {
    nncc_session *session;
    uint64_t generation;
    Seat *next; /* among the idle */
};

static void close_seat(Seat *seat) {
    nncc_session_close(seat->session);
    PyMem_Free(seat);
}

/* In the kernel's own CUDA context, whichever one this thread has. */
static nncc_status open_session(const Sessions *sessions, nncc_session **session) {
    nncc_status status = sessions->gpu ? device_enter(&sessions->gpu->device) : NNCC_OK;
    if (status) return status;
    status = nncc_session_open(sessions->kernel, sessions->threads, session);
    if (sessions->gpu) device_leave();
    return status;
}

static Seat *open_seat(const Sessions *sessions) {
    Seat *seat = PyMem_Calloc(1, sizeof *seat);
    if (!seat) return (Seat *)PyErr_NoMemory();
    seat->generation = sessions->generation;
    if (!open_session(sessions, &seat->session) &&
        !(sessions->packed && nncc_session_pack_from(seat->session, sessions->packed->session)))
        return seat;
    raise_last_error(error_class);
    close_seat(seat);
    return NULL;
}

static Seat *take_seat(Sessions *sessions) {
    Seat *seat = sessions->idle;
    if (!seat) return open_seat(sessions);
    sessions->idle = seat->next;
    return seat;
}

static void leave_seat(Sessions *sessions, Seat *seat) {
    if (seat->generation != sessions->generation) {
        close_seat(seat);
        return;
    }
    seat->next = sessions->idle;
    sessions->idle = seat;
}

static void close_idle_seats(Sessions *sessions) {
    while (sessions->idle) close_seat(take_seat(sessions));
}

bool sessions_open(Sessions *sessions, const nncc_kernel *kernel, int threads) {
    *sessions = (Sessions){kernel, threads};
    return !kernel->query || (sessions->gpu = new_gpu());
}

void sessions_close(Sessions *sessions) {
    close_idle_seats(sessions);
    Py_XDECREF((PyObject *)sessions->gpu);
}

bool sessions_call(Sessions *sessions, void *const *arguments) {
    const nncc_kernel *kernel = sessions->kernel;
    if (kernel->packed_size && !sessions->packed)
        return PyErr_Format(error_class, "'%s' has no weights yet: give them to `pack`",
                            kernel->name);
    Seat *seat = take_seat(sessions);
    if (!seat) return false;
    nncc_status status = NNCC_OK;
    WITHOUT_GIL(status = nncc_session_call(seat->session, arguments));
    leave_seat(sessions, seat);
    /* The other causes of that status were ruled out as the arguments were bound. */
    if (status == NNCC_ERROR_ARGUMENT)
        PyErr_Format(PyExc_ValueError, "'%s' would write to memory that another argument shares",
                     kernel->name);
    else if (status)
        raise_last_error(error_class);
    return !status;
}

bool sessions_pack(Sessions *sessions, void *const *arguments, const char *path) {
    Seat *seat = open_seat(sessions);
    if (!seat) return false;
    nncc_status status = NNCC_OK;
    WITHOUT_GIL(status = path ? nncc_session_pack_file(seat->session, path)
                              : nncc_session_pack(seat->session, arguments));
    if (status) {
        raise_last_error(error_class);
        close_seat(seat);
        return false;
    }
    close_idle_seats(sessions);
    seat->generation = ++sessions->generation;
    sessions->packed = seat;
    leave_seat(sessions, seat);
    return true;
}
