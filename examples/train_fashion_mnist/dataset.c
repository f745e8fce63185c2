/* An IDX file is big-endian 32-bit words, then the elements: the first word gives their type and
 * the rank, and the others the sizes. zlib reads a file whether it is compressed or not. */
#include "dataset.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

#include "fail.h"

enum { UNSIGNED_BYTES = 0x800 };

typedef struct {
    char path[FILENAME_MAX];
    gzFile stream;
} File;

static File open_file(const char *folder, const char *part, const char *name) {
    File file;
    const int length = snprintf(file.path, sizeof file.path, "%s/%s-%s.gz", folder, part, name);
    if (length >= (int)sizeof file.path) fail("the folder's name is too long");
    file.stream = gzopen(file.path, "rb");
    if (!file.stream && errno != ENOENT) fail("cannot open %s: %s", file.path, strerror(errno));
    if (file.stream) return file;

    file.path[length - strlen(".gz")] = '\0';
    file.stream = gzopen(file.path, "rb");
    if (!file.stream)
        fail("cannot open %s, with or without .gz: %s\n"
             "Install Debian's dataset-fashion-mnist, or name a folder that holds the four files.",
             file.path, strerror(errno));
    return file;
}

static size_t read_up_to(const File *file, void *bytes, size_t size) {
    const size_t found = gzfread(bytes, 1, size, file->stream);
    int code;
    const char *path_and_cause = gzerror(file->stream, &code);
    if (code != Z_OK) fail("cannot read %s", path_and_cause);
    return found;
}

static size_t read_word(const File *file) {
    uint8_t bytes[4];
    if (read_up_to(file, bytes, sizeof bytes) < sizeof bytes)
        fail("%s ends inside its header", file->path);
    return (size_t)bytes[0] << 24 | (size_t)bytes[1] << 16 | (size_t)bytes[2] << 8 | bytes[3];
}

/* Reads the header as far as the first size. */
static size_t read_count(const File *file, size_t rank) {
    if (read_word(file) != UNSIGNED_BYTES + rank)
        fail("%s is not an IDX file of bytes with rank %zu", file->path, rank);
    const size_t count = read_word(file);
    if (count == 0) fail("%s holds no items", file->path);
    return count;
}

/* Reading on to the end also makes zlib compare the checksum. */
static uint8_t *read_items_and_close(const File *file, size_t count, size_t size) {
    uint8_t *items = allocate(count, size), extra;
    const size_t found = read_up_to(file, items, count * size) / size;
    if (found < count) fail("%s ends after %zu of its %zu items", file->path, found, count);
    if (read_up_to(file, &extra, 1)) fail("%s goes on after its %zu items", file->path, count);
    gzclose(file->stream);
    return items;
}

Dataset dataset_read(const char *folder, const char *part) {
    const File images = open_file(folder, part, "images-idx3-ubyte");
    const size_t count = read_count(&images, 3);
    const size_t height = read_word(&images);
    const size_t width = read_word(&images);
    if (height != IMAGE_SIDE || width != IMAGE_SIDE)
        fail("%s has images of %zux%zu, not %dx%d", images.path, height, width, IMAGE_SIDE,
             IMAGE_SIDE);

    const File labels = open_file(folder, part, "labels-idx1-ubyte");
    const size_t label_count = read_count(&labels, 1);
    if (label_count != count)
        fail("%s has %zu labels for %zu images", labels.path, label_count, count);

    Dataset dataset = {.count = count};
    dataset.labels = read_items_and_close(&labels, count, 1);
    for (size_t index = 0; index < count; index++)
        if (dataset.labels[index] >= CLASS_COUNT)
            fail("%s has the label %d at item %zu; the classes are 0 to %d", labels.path,
                 dataset.labels[index], index, CLASS_COUNT - 1);
    dataset.images = read_items_and_close(&images, count, IMAGE_SIZE);
    return dataset;
}

void dataset_free(Dataset *dataset) {
    free(dataset->images);
    free(dataset->labels);
}
