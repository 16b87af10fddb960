/* The functions of files.h that take paths and leave no file open. */
#include "base/heap.h"
#include "os/calls_windows.h"
#include "os/folders.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

const char rsd_separators[] = "/\\";
const char rsd_barred_characters[] = ":*?\"<>|";

static bool has_drive(const char *path)
{
    const char letter = (char)(path[0] | ('a' - 'A'));
    return letter >= 'a' && letter <= 'z' && path[1] == ':';
}

size_t rsd_root_length(const char *path)
{
    size_t length = has_drive(path) ? 2 : 0;
    if (strspn(path, rsd_separators) == 2) {
        /* The server and the share; or "?" and a drive. */
        for (int part = 0; part < 2; part++) {
            length += strspn(path + length, rsd_separators);
            length += strcspn(path + length, rsd_separators);
        }
    }
    return length + strspn(path + length, rsd_separators);
}

const char *rsd_last_part(const char *path)
{
    const char *last = has_drive(path) ? path + 2 : path;
    for (const char *separator; (separator = strpbrk(last, rsd_separators));)
        last = separator + 1;
    return last;
}

static HANDLE open_existing(const char *path, DWORD access, DWORD flags)
{
    return rsd_open_handle(path, access, RSD_SHARE_ALL, OPEN_EXISTING, flags);
}

static rsd_file_facts facts_of(const char *path, DWORD flags)
{
    /* Opening a pipe to ask would use up its connection. */
    static const char pipes[] = "\\\\.\\pipe\\";
    if (_strnicmp(path, pipes, strlen(pipes)) == 0)
        return (rsd_file_facts){.kind = RSD_PIPE, .is_anonymous = true};

    HANDLE handle = open_existing(path, FILE_READ_ATTRIBUTES, flags);
    if (!handle)
        return (rsd_file_facts){.kind = errno == ENOENT ? RSD_MISSING : RSD_UNREACHABLE};
    const rsd_file_facts facts = rsd_facts_of_file(&(rsd_file){.handle = (intptr_t)handle});
    CloseHandle(handle);
    return facts;
}

rsd_file_facts rsd_facts_of(const char *path)
{
    return facts_of(path, 0);
}

rsd_file_facts rsd_facts_of_name(const char *path)
{
    return facts_of(path, FILE_FLAG_OPEN_REPARSE_POINT);
}

static bool may_open(const char *path, DWORD access)
{
    if (rsd_facts_of(path).kind == RSD_PIPE)
        return true;
    HANDLE handle = open_existing(path, access, 0);
    /* Another run holds its output without sharing for a moment after renaming it into place. */
    return handle ? CloseHandle(handle) : GetLastError() == ERROR_SHARING_VIOLATION;
}

bool rsd_may_read(const char *path)
{
    return may_open(path, FILE_READ_DATA);
}

bool rsd_may_write(const char *path)
{
    return may_open(path, FILE_WRITE_DATA);
}

/* \\?\C:\a becomes C:/a, and \\?\UNC\server\a becomes //server/a. */
static char *plain_path(wchar_t *path)
{
    for (wchar_t *at = path; (at = wcschr(at, L'\\'));)
        *at = L'/';
    static const wchar_t on_server[] = L"//?/UNC/";
    if (wcsncmp(path, on_server, wcslen(on_server)) != 0)
        return rsd_narrow_text(path + wcslen(L"//?/"));
    wchar_t *start = path + wcslen(on_server) - 2;
    *start = L'/';
    return rsd_narrow_text(start);
}

char *rsd_real_path(const char *path)
{
    HANDLE handle = open_existing(path, FILE_READ_ATTRIBUTES, 0);
    if (!handle)
        return NULL;
    const DWORD count = GetFinalPathNameByHandleW(handle, NULL, 0, 0);
    wchar_t *wide = rsd_note_result(count > 0) ? calloc(count + 1, sizeof *wide) : NULL;
    const bool found =
        wide && rsd_note_result(GetFinalPathNameByHandleW(handle, wide, count + 1, 0));
    char *real = found ? plain_path(wide) : NULL;
    free(wide);
    CloseHandle(handle);
    return real;
}

/* Windows tells where a link leads only if something is there, so any other is an error. */
char *rsd_follow_links(const char *path)
{
    return rsd_facts_of_name(path).kind == RSD_LINK ? rsd_real_path(path) : rsd_strdup(path);
}

static HANDLE find_first(const char *folder, WIN32_FIND_DATAW *entry)
{
    wchar_t *wide = rsd_wide_path(folder);
    const size_t length = wide ? wcslen(wide) : 0;
    wchar_t *pattern = wide ? calloc(length + sizeof "\\*", sizeof *pattern) : NULL;
    HANDLE search = INVALID_HANDLE_VALUE;
    if (pattern) {
        wcscat(wcscpy(pattern, wide), wide[length - 1] == L'\\' ? L"*" : L"\\*");
        search = FindFirstFileW(pattern, entry);
        rsd_note_result(search != INVALID_HANDLE_VALUE);
    }
    free(pattern);
    free(wide);
    return search;
}

bool rsd_visit_folder(const char *folder, bool (*visit)(void *context, const char *name),
                      void *context)
{
    WIN32_FIND_DATAW entry;
    HANDLE search = find_first(folder, &entry);
    if (search == INVALID_HANDLE_VALUE)
        return false;
    bool whole;
    do {
        char *name = rsd_narrow_text(entry.cFileName);
        whole = name && visit(context, name);
        rsd_free(name);
    } while (whole && FindNextFileW(search, &entry));
    whole = whole && rsd_note_result(GetLastError() == ERROR_NO_MORE_FILES);
    FindClose(search);
    return whole;
}

bool rsd_make_folder(const char *path)
{
    if (rsd_facts_of(path).kind == RSD_FOLDER)
        return true;
    wchar_t *wide = rsd_wide_path(path);
    const bool made = wide && (rsd_note_result(CreateDirectoryW(wide, NULL)) || errno == EEXIST);
    free(wide);
    return made;
}

bool rsd_remove_file(const char *path)
{
    wchar_t *wide = rsd_wide_path(path);
    const bool removed = wide && rsd_note_result(DeleteFileW(wide));
    free(wide);
    return removed || errno == ENOENT;
}

/* On NTFS this replaces a file in one step, even if that is open. */
static bool rename_as_posix_does(const char *from, const wchar_t *to)
{
    const FILE_INFO_BY_HANDLE_CLASS rename_with_flags = 22; /* FileRenameInfoEx */
    const DWORD replaces = 1, posix_semantics = 2;
    const DWORD flags = replaces | posix_semantics, name_size = (DWORD)(wcslen(to) * sizeof *to);
    FILE_RENAME_INFO *request = calloc(1, sizeof *request + name_size);
    HANDLE handle = request ? open_existing(from, DELETE, FILE_FLAG_OPEN_REPARSE_POINT) : NULL;
    bool renamed = false;
    if (handle) {
        memcpy(request, &flags, sizeof flags);
        request->FileNameLength = name_size;
        memcpy((char *)request + offsetof(FILE_RENAME_INFO, FileName), to, name_size + sizeof *to);
        renamed = SetFileInformationByHandle(handle, rename_with_flags, request,
                                             sizeof *request + name_size);
        CloseHandle(handle);
    }
    free(request);
    return renamed;
}

static bool move(const wchar_t *from, const wchar_t *to, DWORD flags)
{
    return rsd_note_result(MoveFileExW(from, to, flags | MOVEFILE_WRITE_THROUGH));
}

/* Other file systems replace no file that is open, but do let it be renamed and then removed. */
static bool replace_in_two_steps(const wchar_t *from, const wchar_t *to)
{
    static const wchar_t ending[] = L".old";
    wchar_t *aside = calloc(wcslen(from) + wcslen(ending) + 1, sizeof *aside);
    bool replaced = false;
    if (aside && move(to, wcscat(wcscpy(aside, from), ending), 0)) {
        replaced = move(from, to, 0);
        if (replaced)
            DeleteFileW(aside);
        else
            MoveFileExW(aside, to, 0);
    }
    free(aside);
    return replaced;
}

bool rsd_rename_file(const char *from, const char *to)
{
    wchar_t *old_name = rsd_wide_path(from), *new_name = old_name ? rsd_wide_path(to) : NULL;
    bool renamed = new_name && (rename_as_posix_does(from, new_name) ||
                                move(old_name, new_name, MOVEFILE_REPLACE_EXISTING));
    if (new_name && !renamed && errno == EACCES && rsd_facts_of_name(to).kind == RSD_REGULAR)
        renamed = replace_in_two_steps(old_name, new_name);
    free(old_name);
    free(new_name);
    return renamed;
}

void rsd_sync_folder_of(const char *path)
{
    char *folder = _strdup(path);
    if (!folder)
        return;
    folder[rsd_last_part(path) - path] = '\0';
    HANDLE handle = open_existing(*folder ? folder : ".", GENERIC_WRITE, 0);
    if (handle) {
        FlushFileBuffers(handle);
        CloseHandle(handle);
    }
    free(folder);
}

bool rsd_set_modified(const char *path, rsd_file_time time)
{
    const int64_t ticks = (time.seconds + RSD_SECONDS_BEFORE_1970) * RSD_TICKS_A_SECOND +
                          time.nanoseconds / RSD_NANOSECONDS_A_TICK;
    const FILETIME when = {.dwLowDateTime = (DWORD)ticks, .dwHighDateTime = (DWORD)(ticks >> 32)};
    HANDLE handle = open_existing(path, FILE_WRITE_ATTRIBUTES, 0);
    if (!handle)
        return false;
    const bool set = rsd_note_result(SetFileTime(handle, NULL, &when, &when));
    CloseHandle(handle);
    return set;
}
