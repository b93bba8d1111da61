/* What a parse depended on, for the disk cache and for build systems.
 *
 * Clang lists the files that it read, but not where it looked in vain. So each name under which a file may
 * have been included is tried in each folder that may have been searched. That finds more places than Clang
 * tried, which can only cost a needless miss. */
#include "compiler/front/front.h"

#include <ctype.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* With more, checking them would take longer than parsing. */
enum { MOST_PLACES = 100000 };

typedef struct survey {
    compile_job *job;
    const clang_output *parsed;
    parse_inputs found;
    text_list folders; /* the user's, each ending in a slash or empty */
    text_list names;
} survey;

static void add_once(compile_job *job, text_list *list, const char *text) {
    for (uint32_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return;
    LIST_PUSH(job, *list, text);
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* ---- Clang's list ---- */

/* The prerequisites of a rule in Make's syntax. */
static text_list read_rule(compile_job *job, const char *rule) {
    text_list files = {0};
    char *next = NEW(job, char, strlen(rule) + 1), *file = next;
    for (const char *at = rule + strcspn(rule, " "); *at; at++) {
        const bool is_escape =
            (*at == '\\' && (at[1] == ' ' || at[1] == '#')) || (*at == '$' && at[1] == '$');
        if (is_escape || !strchr(" \\\n", *at)) {
            at += is_escape;
            *next++ = *at;
        } else if (next > file) {
            LIST_PUSH(job, files, file);
            file = ++next;
        }
    }
    return files;
}

/* As the start of a path in that list. */
static const char *folder_prefix(compile_job *job, const char *path, size_t length) {
    const char *prefix = job_text(job, "%.*s", (int)length, path);
    while (length > 0 && prefix[length - 1] == '/')
        length--;
    prefix = *prefix ? job_text(job, "%.*s/", (int)length, prefix) : prefix;
    while (starts_with(prefix, "./"))
        prefix += 1 + strspn(prefix + 1, "/");
    return prefix;
}

/* ---- What the text itself asks of its surroundings ---- */

static bool follows_word(const char *start, const char *at, const char *word) {
    while (at > start && strchr(" \t(", at[-1]))
        at--;
    return (size_t)(at - start) >= strlen(word) && starts_with(at - strlen(word), word);
}

/* `at` is a __has_include or its kin. False if what it asks for is not spelled out. */
static bool note_question(survey *s, const char *start, const char *at) {
    if (follows_word(start, at, "defined") || follows_word(start, at, "def") ||
        follows_word(start, at, "define"))
        return true;
    while (*at == '_' || isalpha((unsigned char)*at))
        at++;
    at += strspn(at, " \t(");
    if (*at != '"' && *at != '<')
        return false;
    add_once(s->job, &s->names, job_text(s->job, "%.*s", (int)strcspn(at + 1, "\">\n"), at + 1));
    return true;
}

/* A NUL follows the text, and may be inside it too. */
static void scan_text(survey *s, const char *text, size_t size) {
    for (const char *at = text; (at = memmem(at, size - (size_t)(at - text), "__", 2)); at++) {
        const bool is_question = starts_with(at, "__has_include") || starts_with(at, "__has_embed");
        if ((is_question && !note_question(s, text, at)) || starts_with(at, "__DATE__") ||
            starts_with(at, "__TIME__") || starts_with(at, "__TIMESTAMP__"))
            s->found.is_repeatable = false;
    }
}

/* ---- Files ---- */

static void note_age(survey *s, const hd_file_status *status) {
    static const int64_t second = 1000000000;
    /* Some file systems round times down, by up to two seconds. A time in the future is another clock's. */
    const int64_t slack = status->changed_ns % second == 0 ? 2 * second : 0;
    if (status->changed_ns + slack >= s->parsed->start_ns && status->changed_ns <= hd_file_clock() + second)
        s->found.is_unsettled = true;
}

static void note_source(survey *s, const char *path) {
    hd_bytes read = {0};
    hd_file_status status;
    /* A name with a backslash or a line break does not survive Clang's list. */
    const bool is_read =
        hd_read_regular_file(path, SIZE_MAX, &read, &status) == 0 && hd_stat_file(path, &status) == 0;
    const hd_span contents = job_adopt(s->job, &read);
    if (!is_read) {
        s->found.is_repeatable = false;
        return;
    }
    LIST_PUSH(s->job, s->found.list, (hd_input){path, HD_INPUT_SOURCE, hd_digest_of(contents)});
    note_age(s, &status);
    scan_text(s, (const char *)contents.data, contents.size);
    const char *slash = strrchr(path, '/');
    add_once(s->job, &s->folders, folder_prefix(s->job, path, slash ? (size_t)(slash + 1 - path) : 0));
}

static void note_installed(survey *s, const char *path) {
    hd_file_status status;
    if (path && hd_stat_file(path, &status) == 0)
        LIST_PUSH(s->job, s->found.list, (hd_input){path, HD_INPUT_INSTALLED, hd_installed_digest(&status)});
    else
        s->found.is_repeatable = false;
}

static void note_tools(survey *s) {
    Dl_info llvm = {0};
    dladdr(dlsym(RTLD_DEFAULT, "LLVMContextCreate"), &llvm);
    note_installed(s, llvm.dli_fname);
    note_installed(s, HD_CLANG_PATH);
    note_installed(s, realpath("/proc/self/exe", NEW(s->job, char, PATH_MAX)));
}

/* Notes the name that `path` has in each of the folders that holds it. Returns whether any does. */
static bool note_names(survey *s, const char *path, text_list folders) {
    bool is_inside = false;
    for (uint32_t i = 0; i < folders.count; i++) {
        if (starts_with(path, folders.items[i]) && (*folders.items[i] || *path != '/')) {
            add_once(s->job, &s->names, path + strlen(folders.items[i]));
            is_inside = true;
        }
    }
    return is_inside;
}

static void try_places(survey *s) {
    if ((uint64_t)s->names.count * s->folders.count > MOST_PLACES)
        s->found.is_repeatable = false;
    for (uint32_t n = 0; n < s->names.count && s->found.is_repeatable; n++) {
        const char *name = s->names.items[n];
        for (uint32_t f = 0; f < s->folders.count; f++) {
            const char *path = *name == '/' ? name : job_text(s->job, "%s%s", s->folders.items[f], name);
            hd_file_status status;
            if (hd_stat_file(path, &status) == 0 && status.is_regular)
                note_age(s, &status);
            else
                LIST_PUSH(s->job, s->found.list, (hd_input){.path = path, .kind = HD_INPUT_ABSENT});
        }
    }
}

static void survey_request(survey *s, const hd_parse_request *request) {
    if (request->source) {
        scan_text(s, request->source, strlen(request->source));
        add_once(s->job, &s->folders, "");
    }
    for (uint32_t i = 0; i < request->define_count; i++)
        scan_text(s, request->defines[i], strlen(request->defines[i]));
    for (uint32_t i = 0; i < request->include_dir_count; i++) {
        const char *folder = request->include_dirs[i];
        add_once(s->job, &s->folders, folder_prefix(s->job, folder, strlen(folder)));
    }
}

parse_inputs front_find_inputs(compile_job *job, const hd_parse_request *request,
                               const clang_output *parsed) {
    survey s = {.job = job, .parsed = parsed, .found.is_repeatable = true};
    survey_request(&s, request);
    note_tools(&s);
    const text_list files = read_rule(job, parsed->dependencies), system = front_system_folders(job, request);
    for (uint32_t i = 0; i < files.count; i++) {
        if (note_names(&s, files.items[i], system))
            note_installed(&s, files.items[i]);
        else
            note_source(&s, files.items[i]);
    }
    /* The kernel file comes first, and was not looked for. */
    for (uint32_t i = request->source ? 0 : 1; i < files.count; i++)
        note_names(&s, files.items[i], s.folders);
    try_places(&s);
    return s.found;
}
