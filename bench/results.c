#include "results.h"

#include <dnnl.h>
#include <errno.h>
#include <jansson.h>
#include <string.h>

#include "support.h"

const char *peer_title(void) {
    const dnnl_version_t *version = dnnl_version();
    return formatted("oneDNN %d.%d.%d", version->major, version->minor, version->patch);
}

void result_save(Result result, const char *path) {
    if (!path) return;
    const json_t *line =
        json_pack("{ss ss ss si ss sf sf sf sf sf}", "suite", result.suite, "workload",
                  result.workload, "target", result.target, "threads", result.threads, "peer",
                  peer_title(), "ratio", result.ratio, "goal", result.goal, "seconds",
                  result.seconds, "peer_seconds", result.peer_seconds, "share", result.share);
    FILE *file = fopen(path, "a");
    if (!file || json_dumpf(line, file, 0) || fputc('\n', file) == EOF || fclose(file))
        quit("cannot write %s: %s", path, strerror(errno));
}
