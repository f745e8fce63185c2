#include "system/formats.h"

#include <string.h>

bool is_utf16(Span bytes) {
    const char *text = bytes.data;
    if (bytes.size >= 2 && (!memcmp(text, "\xFF\xFE", 2) || !memcmp(text, "\xFE\xFF", 2)))
        return true;
    /* With no mark, every other byte of its first characters is zero. */
    bool alternates = bytes.size >= 8;
    for (int i = 1; alternates && i < 8; i++) alternates = !text[i] != !text[i - 1];
    return alternates;
}

const char *describe_format(Span bytes) {
    static const struct {
        const char *magic, *description;
    } formats[] = {
        {"PK\3\4", "a zip archive, such as a PyTorch checkpoint or an .npz file"},
        {"\x80\2", "a Python pickle, such as an old PyTorch checkpoint"},
        {"\x80\3", "a Python pickle"},
        {"\x80\4", "a Python pickle"},
        {"\x80\5", "a Python pickle"},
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
    if (bytes.size >= 8 && !memcmp((const char *)bytes.data + 4, "TFL3", 4))
        return "a TensorFlow Lite model (`python -m tf2onnx.convert --tflite FILE --output "
               "MODEL.onnx` converts it)";
    const size_t header = sizeof(uint64_t);
    if (bytes.size > header + 2 && !memcmp((const char *)bytes.data + header - 1, "\0{\"", 3))
        return "a safetensors file, which holds only weights";
    return is_utf16(bytes) ? "text in UTF-16" : NULL;
}
