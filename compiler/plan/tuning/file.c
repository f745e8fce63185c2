#include "plan/tuning/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "system/formats.h"

/* The header is a comment, so that it may follow a last line that has no line break. */
#define HEADER "# nncc tuning "
#define VERSION "1"

enum { NAME_FIELDS = 4 };

/* Order */

static int compare_keys(const TuningEntry *a, const TuningEntry *b) {
    int order = strcmp(a->target, b->target);
    if (!order) order = strcmp(a->model, b->model);
    return order ? order : strcmp(a->step, b->step);
}

static int compare_counts(int64_t a, int64_t b) { return (a > b) - (a < b); }

/* Among entries with one key, the most thorough comes first, and then the fastest. */
static int compare_entries(const void *left, const void *right) {
    const TuningEntry *a = left, *b = right;
    int order = compare_keys(a, b);
    if (!order) order = compare_counts(a->untried, b->untried);
    if (!order) order = compare_counts(a->nanoseconds, b->nanoseconds);
    if (!order) order = strcmp(a->schedule, b->schedule);
    if (!order) order = compare_counts(a->threads, b->threads);
    return order ? order : strcmp(b->remainder, a->remainder);
}

static void keep_best_entries(Tuning *tuning) {
    if (!tuning->entries.count) return;
    TuningEntry *entries = tuning->entries.items;
    qsort(entries, (size_t)tuning->entries.count, sizeof *entries, compare_entries);
    int kept = 1;
    for (int i = 1; i < tuning->entries.count; i++)
        if (compare_keys(&entries[kept - 1], &entries[i])) entries[kept++] = entries[i];
    tuning->entries.count = kept;
}

void put_entry(Context *context, Tuning *tuning, TuningEntry entry) {
    if (!entry.remainder) entry.remainder = "";
    EACH (other, tuning->entries) {
        if (compare_keys(other, &entry)) continue;
        *other = entry;
        return;
    }
    PUSH(context, tuning->entries, entry);
    SORT(tuning->entries, a, b, compare_keys(&a, &b) < 0);
}

/* Reading */

typedef struct {
    Context *context;
    Location location;
    Tuning tuning;
    Names comments;
} Parser;

/* The length of the blank that `text` starts with, or 0. Besides a space and a tab, that may be a
 * no-break space, or the byte-order mark of a file that was appended. */
static size_t blank_length(const char *text) {
    static const char *const blanks[] = {" ", "\t", "\xC2\xA0", "\xEF\xBB\xBF"};
    for (int i = 0; i < COUNT_OF(blanks); i++)
        if (starts_with(text, blanks[i])) return strlen(blanks[i]);
    return 0;
}

/* Makes each run of blanks one space, and drops those at the ends. */
static char *tidy(char *text) {
    char *to = text;
    bool gap = false;
    for (const char *from = text; *from;) {
        const size_t blank = blank_length(from);
        from += blank;
        gap |= blank && to > text;
        if (blank) continue;
        if (gap) *to++ = ' ';
        *to++ = *from++;
        gap = false;
    }
    *to = 0;
    return text;
}

/* Ends `*rest` at the next `separator`, and moves past that, or to null. */
static char *cut(char **rest, char separator) {
    char *piece = *rest, *end = strchr(piece, separator);
    if (end) *end++ = 0;
    *rest = end;
    return piece;
}

static const char *after_digits(const char *text) { return text + strspn(text, "0123456789"); }

static int64_t read_count(const Parser *parser, const char *note, const char *digits) {
    if (!*digits || *after_digits(digits))
        fail(parser->context, parser->location, "'%s' needs a whole number after the =", note);
    int64_t count = 0;
    for (; *digits; digits++) count = saturating_add(saturating_multiply(count, 10), *digits - '0');
    return count;
}

static void read_notes(const Parser *parser, char *notes, TuningEntry *entry, Text *unknown) {
    for (char *rest = *notes ? notes : NULL; rest;) {
        const char *note = cut(&rest, ' '), *equals = strchr(note, '=');
        if (!equals || equals == note)
            fail(parser->context, parser->location, "a note is NAME=VALUE, unlike '%s'", note);
        int64_t *field = starts_with(note, "ns=")        ? &entry->nanoseconds
                         : starts_with(note, "threads=") ? &entry->threads
                         : starts_with(note, "untried=") ? &entry->untried
                                                         : NULL;
        if (field)
            *field = read_count(parser, note, equals + 1);
        else
            append(unknown, " %s", note);
    }
}

static void read_entry(Parser *parser, char *line, const char *comment) {
    static const char *const names[NAME_FIELDS] = {"target", "model", "step", "schedule"};
    Context *context = parser->context;
    int count = 1;
    for (const char *next = line; *next; next++) {
        count += *next == '|';
        if ((unsigned char)*next < ' ')
            fail(context, parser->location, "an entry holds the control character 0x%02X", *next);
    }
    if (count != NAME_FIELDS && count != NAME_FIELDS + 1)
        fail(context, parser->location,
             "this line has %d field%s, and an entry is TARGET | MODEL | STEP | SCHEDULE | NOTES",
             count, count > 1 ? "s" : "");
    const char *fields[NAME_FIELDS];
    for (int i = 0; i < NAME_FIELDS; i++) {
        fields[i] = line ? tidy(cut(&line, '|')) : "";
        if (!*fields[i]) fail(context, parser->location, "the entry's %s is empty", names[i]);
    }
    TuningEntry entry = {fields[0], fields[1], fields[2], fields[3], .location = parser->location};
    Text remainder = {.context = context};
    if (line) read_notes(parser, tidy(line), &entry, &remainder);
    if (*comment) append(&remainder, " %s", comment);
    entry.remainder = text_string(&remainder);
    PUSH(context, parser->tuning.entries, entry);
}

/* Checks the version of each header that ends the line, and cuts it off. */
static void drop_headers(const Parser *parser, char *line) {
    for (char *header = NULL; (header = strrchr(line, '#')) && starts_with(header, HEADER);) {
        const char *version = header + strlen(HEADER);
        if (*after_digits(version)) return;
        if (!same_text(version, VERSION))
            fail(parser->context, parser->location,
                 "this tuning file is of version %s, and this nncc reads only version " VERSION,
                 version);
        header[header > line && header[-1] == ' ' ? -1 : 0] = 0;
    }
}

static bool is_conflict_marker(const char *line) {
    return starts_with(line, "<<<<<<<") || starts_with(line, "|||||||") ||
           starts_with(line, "=======") || starts_with(line, ">>>>>>>");
}

static void read_line(Parser *parser, char *line) {
    Context *context = parser->context;
    drop_headers(parser, tidy(line));
    if (is_conflict_marker(line)) {
        if (!parser->tuning.conflict.line) parser->tuning.conflict = parser->location;
    } else if (*line == '#') {
        if (find_name(&parser->comments, line)) return;
        add_name(context, &parser->comments, line, line);
        PUSH(context, parser->tuning.comments, line);
    } else if (*line) {
        char *hash = line + strcspn(line, "#");
        const char *comment = format(context, "%s", hash);
        *hash = 0;
        read_entry(parser, line, comment);
    }
}

Tuning parse_tuning(Context *context, const char *path, const void *bytes, size_t size) {
    Parser parser = {context, .location = {path, 1}};
    char *line = allocate(context, 1, size + 1);
    if (size) memcpy(line, bytes, size);
    if (is_utf16((Span){bytes, size}))
        fail(context, (Location){path, 0}, "the tuning file is in UTF-16; save it as UTF-8");
    for (const char *end = line + size; line < end; parser.location.line++) {
        char *stop = line + strcspn(line, "\r\n");
        if (!*stop && stop < end)
            fail(context, parser.location, "a tuning file is text, and this line has a zero byte");
        char *next = stop + (stop[0] == '\r' && stop[1] == '\n' ? 2 : 1);
        *stop = 0;
        read_line(&parser, line);
        line = next;
    }
    keep_best_entries(&parser.tuning);
    return parser.tuning;
}

/* Writing */

Text format_tuning(Context *context, const Tuning *tuning) {
    Text text = {.context = context};
    append(&text, HEADER VERSION "\n");
    EACH (comment, tuning->comments) append(&text, "%s\n", *comment);
    EACH (entry, tuning->entries) {
        append(&text, "%s | %s | %s | %s |", entry->target, entry->model, entry->step,
               entry->schedule);
        if (entry->nanoseconds) append(&text, " ns=%" PRId64, entry->nanoseconds);
        if (entry->threads) append(&text, " threads=%" PRId64, entry->threads);
        if (entry->untried) append(&text, " untried=%" PRId64, entry->untried);
        append(&text, "%s\n", entry->remainder);
    }
    return text;
}

/* Selecting */

const char *step_key(Context *context, const char *target, const char *step) {
    return format(context, "%s | %s", target, step);
}

typedef LIST(const TuningEntry *) Poll; /* the entries of one step, by model */

/* Of equals, the first model's. */
static const TuningEntry *most_chosen(const Poll *poll) {
    const TuningEntry *best = NULL;
    int most = 0;
    EACH (entry, *poll) {
        int votes = 0;
        EACH (other, *poll) votes += same_text((*other)->schedule, (*entry)->schedule);
        if (votes > most) best = *entry;
        most = (int)larger(most, votes);
    }
    return best;
}

Names select_entries(Context *context, const Tuning *tuning, const char *model, bool or_others) {
    Names selected = {0}, polls = {0};
    EACH (entry, tuning->entries) {
        const char *key = step_key(context, entry->target, entry->step);
        if (model && same_text(entry->model, model)) add_name(context, &selected, key, entry);
        if (!find_name(&polls, key)) add_name(context, &polls, key, NEW(context, Poll));
        Poll *poll = (Poll *)find_name(&polls, key);
        PUSH(context, *poll, entry);
    }
    EACH (entry, tuning->entries) {
        const char *key = step_key(context, entry->target, entry->step);
        if (or_others && !find_name(&selected, key))
            add_name(context, &selected, key, most_chosen(find_name(&polls, key)));
    }
    return selected;
}
