#include "emit/library.h"

#include "base/text.h"

const char *listed_name(Context *context, Targets targets) {
    Text name = {.context = context};
    EACH (target, targets) append_item(&name, ",", "%s", (*target)->name);
    return text_string(&name);
}
