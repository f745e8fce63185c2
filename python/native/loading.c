/* From files to kernels: modules, the JIT, and the cache's services for nncc/files.py. */
#include "kernel.h"

#include "cache/store.h"
#include "jit_sources.h"
#include "module.h"
#include "system/files.h"

static void close_module(PyObject *capsule) {
    nncc_module_close(PyCapsule_GetPointer(capsule, NULL));
}

static void close_jit(PyObject *capsule) { nncc_jit_close(PyCapsule_GetPointer(capsule, NULL)); }

/* Gives a capsule that closes it. */
static PyObject *open_module(const char *path, nncc_module **module) {
    nncc_status status = NNCC_OK;
    WITHOUT_GIL(status = nncc_module_open(path, module));
    if (status) return raise_last_error(error_class);
    PyObject *owner = PyCapsule_New(*module, NULL, close_module);
    if (!owner) nncc_module_close(*module);
    return owner;
}

static PyObject *load(PyObject *Py_UNUSED(self), PyObject *arguments) {
    const char *path = NULL, *name = NULL;
    int threads = 0;
    if (!PyArg_ParseTuple(arguments, "yzi", &path, &name, &threads)) return NULL;
    nncc_module *module = NULL;
    PyObject *owner = open_module(path, &module);
    if (!owner) return NULL;
    const nncc_kernel *kernel =
        name ? nncc_module_kernel(module, name) : module_only_kernel(module, path);
    PyObject *result = kernel ? new_kernel(owner, kernel, threads) : raise_last_error(error_class);
    Py_DECREF(owner);
    return result;
}

static PyObject *kernel_names(PyObject *Py_UNUSED(self), PyObject *arguments) {
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &path)) return NULL;
    nncc_module *module = NULL;
    PyObject *owner = open_module(path, &module);
    if (!owner) return NULL;
    const size_t count = nncc_module_kernel_count(module);
    PyObject *names = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; names && i < count; i++) {
        PyObject *name = PyUnicode_FromString(nncc_module_kernel_at(module, i)->name);
        if (!name || PyList_SetItem(names, (Py_ssize_t)i, name)) Py_CLEAR(names);
    }
    Py_DECREF(owner);
    return names;
}

/* The caller frees the array, which ends in null and points into the tuple's bytes. */
static const char **read_words(PyObject *tuple) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    const char **words = PyMem_Calloc((size_t)count + 1, sizeof *words);
    if (!words) return (void *)PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++) {
        if (PyArg_Parse(PyTuple_GetItem(tuple, i), "y", &words[i])) continue;
        PyMem_Free(words);
        return NULL;
    }
    return words;
}

static PyObject *new_digest(Digest digest) {
    if (same_digest(digest, (Digest){0})) Py_RETURN_NONE;
    return PyUnicode_FromString(digest_name(digest).text);
}

static PyObject *new_sources(const nncc_jit *jit) {
    PyObject *sources = PyDict_New();
    for (const SnapshotFile *file = jit_sources(jit)->files; sources && file; file = file->next) {
        PyObject *path = PyUnicode_DecodeFSDefault(file->path);
        PyObject *digest = path ? new_digest(file->contents) : NULL;
        if (!digest || PyDict_SetItem(sources, path, digest)) Py_CLEAR(sources);
        Py_XDECREF(digest);
        Py_XDECREF(path);
    }
    return sources;
}

static PyObject *compile_with(const char *spec, nncc_jit_options options, const char *name,
                              int threads) {
    nncc_jit *jit = NULL;
    if (nncc_jit_open(spec, &options, &jit)) return raise_last_error(compile_error_class);
    PyObject *owner = PyCapsule_New(jit, NULL, close_jit), *result = NULL;
    if (!owner) {
        nncc_jit_close(jit);
        return NULL;
    }
    const nncc_kernel *descriptor = NULL;
    WITHOUT_GIL(nncc_jit_acquire(jit, name, NULL, 0, &descriptor));
    /* Ctrl-C ends nncc too, and is then the better report. */
    if (!descriptor && PyErr_CheckSignals() == 0) raise_last_error(compile_error_class);
    PyObject *kernel = descriptor ? new_kernel(owner, descriptor, threads) : NULL;
    if (kernel) result = Py_BuildValue("NN", kernel, new_sources(jit));
    Py_DECREF(owner);
    return result;
}

static PyObject *compile(PyObject *Py_UNUSED(self), PyObject *arguments) {
    const char *nncc = NULL, *spec = NULL, *name = NULL;
    PyObject *flags = NULL;
    int threads = 0;
    if (!PyArg_ParseTuple(arguments, "yyO!zi", &nncc, &spec, &PyTuple_Type, &flags, &name,
                          &threads))
        return NULL;
    const char **words = read_words(flags);
    if (!words) return NULL;
    PyObject *result =
        compile_with(spec, (nncc_jit_options){.nncc = nncc, .flags = words}, name, threads);
    PyMem_Free(words);
    return result;
}

static PyObject *digest(PyObject *Py_UNUSED(self), PyObject *arguments) {
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &path)) return NULL;
    Digest found;
    nncc_status status = NNCC_OK;
    WITHOUT_GIL(status = digest_file(path, &found));
    return status ? raise_last_error(error_class) : new_digest(found);
}

static nncc_status lock_cache(const char *key, Store *store, Lock *lock) {
    nncc_status status = store_locate(store, NULL);
    if (!status) status = store_create(store);
    if (!status) status = store_check_private(store);
    return status ? status : store_lock(store, key, lock);
}

/* The folder is named as a compile's is, so the cache removes it if this process is killed. */
static PyObject *in_work_folder(PyObject *Py_UNUSED(self), PyObject *arguments) {
    const char *key = NULL;
    PyObject *action = NULL;
    if (!PyArg_ParseTuple(arguments, "sO", &key, &action)) return NULL;
    Store store;
    Lock lock;
    nncc_status status = NNCC_OK;
    WITHOUT_GIL(status = lock_cache(key, &store, &lock));
    if (status) return raise_last_error(error_class);
    const Path folder = store_path(&store, key, ".work-python");
    remove_tree(folder.text);
    PyObject *result = make_private_folders(folder.text)
                           ? raise_last_error(error_class)
                           : PyObject_CallFunction(action, "y", folder.text);
    WITHOUT_GIL(remove_tree(folder.text));
    store_unlock(&store, &lock);
    return result;
}

PyMethodDef loading_functions[] = {
    {"load", load, METH_VARARGS},
    {"kernel_names", kernel_names, METH_VARARGS},
    {"compile", compile, METH_VARARGS},
    {"digest", digest, METH_VARARGS},
    {"in_work_folder", in_work_folder, METH_VARARGS},
    {0},
};
