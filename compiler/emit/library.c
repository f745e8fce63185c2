#include "emit/library.h"

#include "base/text.h"

const char *listed_name(Context *context, const Target *target) {
    Text name = {.context = context};
    for (; target; target = target->fallback) append_item(&name, ",", "%s", target->name);
    return text_string(&name);
}
