/* The functions of files.h on open files. */
#include "os/files.h"

#include "base/heap.h"
#include "os/calls_windows.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_TRANSFER = 16 << 20, /* network drives refuse much longer ones */
    LONGEST_FOLDER = 3 * (MAX_PATH + 1)
};

static HANDLE handle_of(const rsd_file *file)
{
    return (HANDLE)file->handle;
}

static rsd_file_time time_of(LARGE_INTEGER ticks)
{
    return (rsd_file_time){ticks.QuadPart / RSD_TICKS_A_SECOND - RSD_SECONDS_BEFORE_1970,
                           ticks.QuadPart % RSD_TICKS_A_SECOND * RSD_NANOSECONDS_A_TICK};
}

/* Files that a cloud service keeps are reparse points too, but they stand for no other name. */
static bool is_link(HANDLE handle, DWORD attributes)
{
    FILE_ATTRIBUTE_TAG_INFO tag;
    return attributes & FILE_ATTRIBUTE_REPARSE_POINT &&
           GetFileInformationByHandleEx(handle, FileAttributeTagInfo, &tag, sizeof tag) &&
           IsReparseTagNameSurrogate(tag.ReparseTag);
}

static rsd_file_facts facts_on_disk(HANDLE handle)
{
    BY_HANDLE_FILE_INFORMATION about;
    FILE_BASIC_INFO times;
    if (!rsd_note_result(GetFileInformationByHandle(handle, &about) &&
                         GetFileInformationByHandleEx(handle, FileBasicInfo, &times, sizeof times)))
        return (rsd_file_facts){.kind = RSD_UNREACHABLE};
    rsd_file_kind kind =
        about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? RSD_FOLDER : RSD_REGULAR;
    if (is_link(handle, about.dwFileAttributes))
        kind = RSD_LINK;
    return (rsd_file_facts){.kind = kind,
                            .size = (int64_t)about.nFileSizeHigh << 32 | about.nFileSizeLow,
                            .modified = time_of(times.LastWriteTime),
                            .changed = time_of(times.ChangeTime),
                            .volume = about.dwVolumeSerialNumber,
                            .number = (uint64_t)about.nFileIndexHigh << 32 | about.nFileIndexLow};
}

static bool is_at_start(HANDLE handle)
{
    LARGE_INTEGER position = {.QuadPart = 0};
    return SetFilePointerEx(handle, position, &position, FILE_CURRENT) && position.QuadPart == 0;
}

rsd_file_facts rsd_facts_of_file(const rsd_file *file)
{
    HANDLE handle = handle_of(file);
    const DWORD type = GetFileType(handle);
    DWORD mode;
    if (type == FILE_TYPE_CHAR)
        return (rsd_file_facts){.kind = GetConsoleMode(handle, &mode) ? RSD_TERMINAL : RSD_DEVICE,
                                .is_anonymous = true};
    if (type == FILE_TYPE_PIPE)
        return (rsd_file_facts){.kind = RSD_PIPE, .is_anonymous = true};
    rsd_file_facts facts = facts_on_disk(handle);

    /* Wine tells nothing about a file that a Unix shell has redirected. */
    if (file->is_standard && facts.kind == RSD_UNREACHABLE)
        return (rsd_file_facts){.kind = RSD_PIPE, .is_anonymous = true};
    if (file->is_standard && !is_at_start(handle))
        facts.kind = RSD_PIPE;
    return facts;
}

rsd_file_facts rsd_facts_of_standard_output(void)
{
    return rsd_facts_of_file(&(rsd_file){(intptr_t)GetStdHandle(STD_OUTPUT_HANDLE), true});
}

/* Takes over the result of a call that opens a file, which may have failed. */
static rsd_file *adopt(HANDLE handle)
{
    if (!handle)
        return NULL;
    rsd_file *file = rsd_malloc(sizeof *file);
    if (file)
        *file = (rsd_file){.handle = (intptr_t)handle};
    else
        CloseHandle(handle);
    return file;
}

rsd_file *rsd_open_to_read(const char *path)
{
    return adopt(rsd_open_handle(path, GENERIC_READ, RSD_SHARE_ALL, OPEN_EXISTING, 0));
}

/* Windows' pipes have no names among the files. */
rsd_file *rsd_open_without_waiting(const char *path)
{
    return rsd_open_to_read(path);
}

rsd_file *rsd_open_to_write(const char *path)
{
    if (rsd_facts_of(path).kind == RSD_FOLDER) {
        errno = EISDIR;
        return NULL;
    }
    return adopt(rsd_open_handle(path, GENERIC_WRITE, RSD_SHARE_ALL, OPEN_EXISTING, 0));
}

rsd_file *rsd_create_file(const char *path, bool emptied)
{
    rsd_file *file = adopt(rsd_open_handle(path, GENERIC_READ | GENERIC_WRITE, RSD_SHARE_ALL,
                                           OPEN_ALWAYS, FILE_FLAG_OPEN_REPARSE_POINT));
    if (!file)
        return NULL;
    if (rsd_facts_of_file(file).kind != RSD_REGULAR)
        errno = EACCES;
    else if (!emptied || rsd_note_result(SetEndOfFile(handle_of(file))))
        return file;
    rsd_close(file);
    return NULL;
}

/* A handle carries bytes as they are, whatever the mode of the C stream above it. */
static rsd_file *open_standard(DWORD which)
{
    HANDLE process = GetCurrentProcess(), copy = NULL;
    if (!rsd_note_result(DuplicateHandle(process, GetStdHandle(which), process, &copy, 0, FALSE,
                                         DUPLICATE_SAME_ACCESS)))
        return NULL;
    rsd_file *file = adopt(copy);
    if (file)
        file->is_standard = true;
    return file;
}

rsd_file *rsd_open_standard_input(void)
{
    return open_standard(STD_INPUT_HANDLE);
}

rsd_file *rsd_open_standard_output(void)
{
    return open_standard(STD_OUTPUT_HANDLE);
}

static BOOL CALLBACK find_scratch_folder(INIT_ONCE *once, void *folder, void **unused)
{
    (void)once;
    (void)unused;
    wchar_t wide[MAX_PATH + 1] = L"";
    GetEnvironmentVariableW(L"TMPDIR", wide, MAX_PATH + 1);
    if (!*wide)
        GetTempPathW(MAX_PATH + 1, wide);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, folder, LONGEST_FOLDER, NULL, NULL);
    return TRUE;
}

const char *rsd_scratch_folder(void)
{
    static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
    static char folder[LONGEST_FOLDER];
    InitOnceExecuteOnce(&once, find_scratch_folder, folder, NULL);
    return folder;
}

rsd_file *rsd_open_scratch(void)
{
    HANDLE handle = NULL;
    unsigned number = 0;
    do {
        char path[LONGEST_FOLDER + 64];
        snprintf(path, sizeof path, "%s/restride-%lu-%u", rsd_scratch_folder(),
                 GetCurrentProcessId(), number++);
        handle = rsd_open_handle(path, GENERIC_READ | GENERIC_WRITE, RSD_SHARE_ALL, CREATE_NEW,
                                 FILE_FLAG_DELETE_ON_CLOSE);
    } while (!handle && errno == EEXIST);
    return adopt(handle);
}

/* The file is opened anew, since a read at an offset moves the position that a copy would share. */
FILE *rsd_stream_of(const rsd_file *file)
{
    HANDLE handle = ReOpenFile(handle_of(file), GENERIC_READ, RSD_SHARE_ALL, 0);
    if (!rsd_note_result(handle != INVALID_HANDLE_VALUE))
        return NULL;
    const int descriptor = _open_osfhandle((intptr_t)handle, _O_RDONLY | _O_BINARY | _O_NOINHERIT);
    if (descriptor < 0) {
        CloseHandle(handle);
        return NULL;
    }
    FILE *stream = _fdopen(descriptor, "rb");
    if (!stream) {
        _close(descriptor);
        errno = EMFILE; /* _fdopen gives no cause when the streams are used up */
    }
    return stream;
}

FILE *rsd_open_stream(const char *path)
{
    wchar_t *wide = rsd_wide_path(path);
    FILE *stream = wide ? _wfopen(wide, L"rb") : NULL;
    free(wide);
    return stream;
}

bool rsd_close(rsd_file *file)
{
    if (!file)
        return true;
    HANDLE handle = handle_of(file);
    rsd_free(file);
    return rsd_note_result(CloseHandle(handle));
}

/* A process may have 16 million handles. */
bool rsd_is_scarce(const rsd_file *file)
{
    (void)file;
    return false;
}

static OVERLAPPED position_at(int64_t offset)
{
    return (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
}

static DWORD next_transfer(size_t left)
{
    return left < LONGEST_TRANSFER ? (DWORD)left : LONGEST_TRANSFER;
}

/* In these two, a negative offset stands for the file's own position. */

static int64_t read_bytes(HANDLE handle, int64_t offset, char *data, size_t size)
{
    size_t done = 0;
    while (done < size) {
        OVERLAPPED position = position_at(offset + (int64_t)done);
        DWORD count = 0;
        const bool read = ReadFile(handle, data + done, next_transfer(size - done), &count,
                                   offset < 0 ? NULL : &position);
        const DWORD code = GetLastError();
        if (!rsd_note_result(read || code == ERROR_HANDLE_EOF || code == ERROR_BROKEN_PIPE))
            return -1;
        if (count == 0)
            break;
        done += count;
    }
    return (int64_t)done;
}

static bool write_bytes(HANDLE handle, int64_t offset, const char *data, size_t size)
{
    size_t done = 0;
    while (done < size) {
        OVERLAPPED position = position_at(offset + (int64_t)done);
        DWORD count = 0;
        if (!rsd_note_result(WriteFile(handle, data + done, next_transfer(size - done), &count,
                                       offset < 0 ? NULL : &position)))
            return false;
        done += count;
    }
    return true;
}

int64_t rsd_read_at(const rsd_file *file, int64_t offset, void *data, size_t size)
{
    return read_bytes(handle_of(file), offset, data, size);
}

int64_t rsd_read_next(const rsd_file *file, void *data, size_t size)
{
    return read_bytes(handle_of(file), -1, data, size);
}

bool rsd_write_at(const rsd_file *file, int64_t offset, const void *data, size_t size)
{
    return write_bytes(handle_of(file), offset, data, size);
}

bool rsd_write_next(const rsd_file *file, const void *data, size_t size)
{
    return write_bytes(handle_of(file), -1, data, size);
}

/* Windows reads ahead and writes back by itself, and takes no hints for a part of a file. */

void rsd_read_ahead(const rsd_file *file, int64_t offset, size_t size)
{
    (void)file;
    (void)offset;
    (void)size;
}

void rsd_write_back(const rsd_file *file, int64_t size)
{
    (void)file;
    (void)size;
}

bool rsd_sync_file(const rsd_file *file)
{
    return rsd_note_result(FlushFileBuffers(handle_of(file)) ||
                           GetLastError() == ERROR_INVALID_FUNCTION);
}

/* A slot is one byte of the file. */

void rsd_lock_slot(const rsd_file *file, int32_t slot)
{
    OVERLAPPED position = position_at(slot);
    LockFileEx(handle_of(file), LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &position);
}

void rsd_unlock_slot(const rsd_file *file, int32_t slot)
{
    OVERLAPPED position = position_at(slot);
    UnlockFileEx(handle_of(file), 0, 1, 0, &position);
}
