#include "os/strings.h"

#include <stdlib.h>
#include <string.h>
#include <wctype.h>
#include <windows.h>

bool rsd_equal_in_any_case(const char *a, const char *b)
{
    return _stricmp(a, b) == 0;
}

bool rsd_starts_in_any_case(const char *text, const char *start)
{
    return _strnicmp(text, start, strlen(start)) == 0;
}

/* Windows has no fnmatch, and its own patterns have no sets. */

/* Reads one character of a glob, which a backslash may precede. */
static unsigned char read_literal(const char **glob)
{
    if (**glob == '\\' && (*glob)[1])
        ++*glob;
    return (unsigned char)*(*glob)++;
}

/* Reads one member of a set: "a", "a-z" or "[:digit:]". */
static bool member_has(const char **glob, unsigned char c)
{
    char class_name[8];
    int length = 0;
    if (sscanf(*glob, "[:%7[a-z]:]%n", class_name, &length) == 1 && length > 0) {
        *glob += length;
        return c < 128 && iswctype(c, wctype(class_name));
    }
    const unsigned char first = read_literal(glob);
    if (**glob != '-' || !(*glob)[1] || (*glob)[1] == ']')
        return c == first;
    ++*glob;
    const unsigned char last = read_literal(glob);
    return first <= c && c <= last;
}

/* Reads what stands for one character. A "[" that is never closed stands for itself. */
static bool item_has(const char **glob, unsigned char c)
{
    if (**glob == '[') {
        const char *at = *glob + 1;
        const bool is_negated = *at == '!' || *at == '^';
        at += is_negated;
        bool found = false;
        for (const char *first = at; *at && (*at != ']' || at == first);)
            found |= member_has(&at, c);
        if (*at) {
            *glob = at + 1;
            return found != is_negated;
        }
    }
    const bool is_any = **glob == '?';
    return read_literal(glob) == c || is_any;
}

/* After a mismatch, the last star takes one more character. */
bool rsd_matches_glob(const char *glob, const char *text)
{
    const char *after_star = NULL, *untaken = NULL;
    while (*text) {
        if (*glob == '*') {
            after_star = ++glob;
            untaken = text;
        } else if (*glob && item_has(&glob, (unsigned char)*text)) {
            text++;
        } else if (after_star) {
            glob = after_star;
            text = ++untaken;
        } else {
            return false;
        }
    }
    return glob[strspn(glob, "*")] == '\0';
}

/* Windows has no streams into memory. "T" keeps a file in the cache, and "D" then removes it. */
static FILE *open_passing_file(void)
{
    wchar_t folder[MAX_PATH + 1], path[MAX_PATH];
    if (!GetTempPathW(MAX_PATH + 1, folder) || !GetTempFileNameW(folder, L"rsd", 0, path))
        return NULL;
    return _wfopen(path, L"w+bTD");
}

char *rsd_capture_text(void (*print)(FILE *stream, void *context), void *context)
{
    FILE *stream = open_passing_file();
    if (!stream)
        return NULL;
    print(stream, context);
    const long size = fflush(stream) == 0 && !ferror(stream) ? ftell(stream) : -1;
    char *text = size >= 0 ? calloc((size_t)size + 1, 1) : NULL;
    rewind(stream);
    if (text && fread(text, 1, (size_t)size, stream) != (size_t)size) {
        free(text);
        text = NULL;
    }
    fclose(stream);
    return text;
}
