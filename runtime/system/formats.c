#include "system/formats.h"

#include <string.h>

const char *describe_format(Span bytes) {
    static const struct {
        const char *magic, *description;
    } formats[] = {
        {"PK\3\4", "a zip archive, such as a PyTorch checkpoint or an .npz file"},
        {"\x80\2", "a Python pickle, such as an old PyTorch checkpoint"},
        {"\x80\4", "a Python pickle"},
        {"\x93NUMPY", "a NumPy .npy file"},
        {"\x89HDF", "an HDF5 file"},
        {"GGUF", "a GGUF file"},
        {"\x1f\x8b", "compressed with gzip"},
        {"version https://git-lfs", "a Git LFS pointer (`git lfs pull` fetches its contents)"},
        {"<!DOCTYPE html", "a web page, saved in place of the file"},
        {"<!doctype html", "a web page, saved in place of the file"},
    };
    if (bytes.size == 0) return "empty";
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        const size_t length = strlen(formats[i].magic);
        if (length <= bytes.size && !memcmp(bytes.data, formats[i].magic, length))
            return formats[i].description;
    }
    const size_t header = sizeof(uint64_t);
    if (bytes.size > header + 2 && !memcmp((const char *)bytes.data + header - 1, "\0{\"", 3))
        return "a safetensors file, which holds only weights";
    return NULL;
}
