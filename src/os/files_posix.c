#include "os/files.h"

#include "base/heap.h"
#include "os/folders.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

enum {
    MOST_LINKS = 40,
    LONGEST_TRANSFER = 1 << 30 /* macOS refuses 2 GiB and more */
};

static int descriptor_of(const rsd_file *file)
{
    return (int)file->handle;
}

const char rsd_separators[] = "/";
const char rsd_barred_characters[] = "";

size_t rsd_root_length(const char *path)
{
    return strspn(path, rsd_separators);
}

const char *rsd_last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The length of a path up to its last slash, and with it. */
static int folder_length(const char *path)
{
    return (int)(rsd_last_part(path) - path);
}

static rsd_file_kind kind_of(mode_t mode)
{
    if (S_ISREG(mode))
        return RSD_REGULAR;
    if (S_ISDIR(mode))
        return RSD_FOLDER;
    if (S_ISLNK(mode))
        return RSD_LINK;
    return S_ISCHR(mode) || S_ISBLK(mode) ? RSD_DEVICE : RSD_PIPE;
}

/* `result` is that of the call which filled `status`. */
static rsd_file_facts facts_from(int result, const struct stat *status)
{
    if (result != 0)
        return (rsd_file_facts){.kind = errno == ENOENT ? RSD_MISSING : RSD_UNREACHABLE};
    return (rsd_file_facts){.kind = kind_of(status->st_mode),
                            .size = status->st_size,
                            .modified = {status->st_mtim.tv_sec, status->st_mtim.tv_nsec},
                            .changed = {status->st_ctim.tv_sec, status->st_ctim.tv_nsec},
                            .volume = status->st_dev,
                            .number = status->st_ino};
}

rsd_file_facts rsd_facts_of(const char *path)
{
    struct stat status;
    return facts_from(stat(path, &status), &status);
}

rsd_file_facts rsd_facts_of_name(const char *path)
{
    struct stat status;
    return facts_from(lstat(path, &status), &status);
}

rsd_file_facts rsd_facts_of_file(const rsd_file *file)
{
    struct stat status;
    rsd_file_facts facts = facts_from(fstat(descriptor_of(file), &status), &status);
    if (facts.kind == RSD_DEVICE && isatty(descriptor_of(file)))
        facts.kind = RSD_TERMINAL;
    if (facts.kind == RSD_REGULAR && lseek(descriptor_of(file), 0, SEEK_CUR) != 0)
        facts.kind = RSD_PIPE;
    return facts;
}

rsd_file_facts rsd_facts_of_standard_output(void)
{
    return rsd_facts_of_file(&(rsd_file){.handle = STDOUT_FILENO});
}

bool rsd_may_read(const char *path)
{
    return access(path, R_OK) == 0;
}

bool rsd_may_write(const char *path)
{
    return access(path, W_OK) == 0;
}

char *rsd_follow_links(const char *path)
{
    char *current = rsd_strdup(path);
    for (int i = 0; i < MOST_LINKS; i++) {
        char link[PATH_MAX];
        ssize_t length = current ? readlink(current, link, sizeof link) : -1;
        if (length <= 0)
            break;
        int kept = link[0] == '/' ? 0 : folder_length(current);
        size_t size = (size_t)kept + (size_t)length + 1;
        char *next = rsd_malloc(size);
        if (next)
            snprintf(next, size, "%.*s%.*s", kept, current, (int)length, link);
        rsd_free(current);
        current = next;
    }
    return current;
}

char *rsd_real_path(const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) ? rsd_strdup(real) : NULL;
}

bool rsd_visit_folder(const char *folder, bool (*visit)(void *context, const char *name),
                      void *context)
{
    DIR *opened = opendir(folder);
    if (!opened)
        return false;
    const struct dirent *entry;
    do {
        errno = 0;
        entry = readdir(opened);
    } while (entry && visit(context, entry->d_name));
    const int cause = errno;
    closedir(opened);
    errno = cause;
    return !entry && cause == 0;
}

bool rsd_make_folder(const char *path)
{
    return rsd_facts_of(path).kind == RSD_FOLDER || mkdir(path, 0777) == 0 || errno == EEXIST;
}

bool rsd_remove_file(const char *path)
{
    return unlink(path) == 0 || errno == ENOENT;
}

bool rsd_rename_file(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

void rsd_sync_folder_of(const char *path)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    int descriptor = open(folder, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

bool rsd_set_modified(const char *path, rsd_file_time time)
{
    const struct timespec when = {.tv_sec = (time_t)time.seconds,
                                  .tv_nsec = (long)time.nanoseconds};
    return utimensat(AT_FDCWD, path, (struct timespec[]){when, when}, 0) == 0;
}

/* Takes over the result of a call that opens a file, which may have failed. */
static rsd_file *adopt(int descriptor)
{
    if (descriptor < 0)
        return NULL;
    rsd_file *file = rsd_malloc(sizeof *file);
    if (file)
        *file = (rsd_file){.handle = descriptor};
    else
        close(descriptor);
    return file;
}

rsd_file *rsd_open_to_read(const char *path)
{
    return adopt(open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY));
}

rsd_file *rsd_open_without_waiting(const char *path)
{
    return adopt(open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
}

rsd_file *rsd_open_to_write(const char *path)
{
    return adopt(open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY));
}

rsd_file *rsd_create_file(const char *path, bool emptied)
{
    const int flags = O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | (emptied ? O_TRUNC : 0);
    return adopt(open(path, flags, 0666));
}

rsd_file *rsd_open_standard_input(void)
{
    return adopt(dup(STDIN_FILENO));
}

rsd_file *rsd_open_standard_output(void)
{
    return adopt(dup(STDOUT_FILENO));
}

const char *rsd_scratch_folder(void)
{
    /* /tmp is often held in memory, and what comes here may be larger than that. */
    const char *folder = getenv("TMPDIR");
    if (folder && *folder)
        return folder;
    return rsd_may_write("/var/tmp") ? "/var/tmp" : "/tmp";
}

rsd_file *rsd_open_scratch(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/restride-XXXXXX", rsd_scratch_folder());
    int descriptor = mkstemp(path);
    if (descriptor >= 0)
        unlink(path);
    return adopt(descriptor);
}

FILE *rsd_stream_of(const rsd_file *file)
{
    int descriptor = fcntl(descriptor_of(file), F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0)
        return NULL;
    FILE *stream = fdopen(descriptor, "rb");
    if (!stream)
        close(descriptor);
    return stream;
}

FILE *rsd_open_stream(const char *path)
{
    return fopen(path, "rb");
}

bool rsd_close(rsd_file *file)
{
    if (!file)
        return true;
    int descriptor = descriptor_of(file);
    rsd_free(file);
    return close(descriptor) == 0;
}

bool rsd_is_scarce(const rsd_file *file)
{
    /* A new descriptor is the lowest that is free, so its number tells how many are in use. */
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           (rlim_t)descriptor_of(file) >= limit.rlim_cur / 2;
}

static size_t next_transfer(size_t left)
{
    return left < LONGEST_TRANSFER ? left : LONGEST_TRANSFER;
}

/* In these two, a negative offset stands for the file's own position. */

static int64_t read_bytes(int descriptor, int64_t offset, char *data, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count = offset < 0 ? read(descriptor, data + done, next_transfer(size - done))
                                   : pread(descriptor, data + done, next_transfer(size - done),
                                           offset + (int64_t)done);
        if (count == 0)
            break;
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return -1;
    }
    return (int64_t)done;
}

static bool write_bytes(int descriptor, int64_t offset, const char *data, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count = offset < 0 ? write(descriptor, data + done, next_transfer(size - done))
                                   : pwrite(descriptor, data + done, next_transfer(size - done),
                                            offset + (int64_t)done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

int64_t rsd_read_at(const rsd_file *file, int64_t offset, void *data, size_t size)
{
    return read_bytes(descriptor_of(file), offset, data, size);
}

int64_t rsd_read_next(const rsd_file *file, void *data, size_t size)
{
    return read_bytes(descriptor_of(file), -1, data, size);
}

bool rsd_write_at(const rsd_file *file, int64_t offset, const void *data, size_t size)
{
    return write_bytes(descriptor_of(file), offset, data, size);
}

bool rsd_write_next(const rsd_file *file, const void *data, size_t size)
{
    return write_bytes(descriptor_of(file), -1, data, size);
}

/* The older locks are a whole process's, and would not keep two of its threads apart. */
#ifdef F_OFD_SETLKW
#define AWAIT_LOCK F_OFD_SETLKW
#else
#define AWAIT_LOCK F_SETLKW
#endif

/* A slot is one byte of the file. */
static void set_lock(const rsd_file *file, int32_t slot, short type)
{
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = slot, .l_len = 1};
    while (fcntl(descriptor_of(file), AWAIT_LOCK, &range) != 0 && errno == EINTR)
        continue;
}

void rsd_lock_slot(const rsd_file *file, int32_t slot)
{
    set_lock(file, slot, F_WRLCK);
}

void rsd_unlock_slot(const rsd_file *file, int32_t slot)
{
    set_lock(file, slot, F_UNLCK);
}
