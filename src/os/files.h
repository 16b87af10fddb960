/*
 * Files and folders, for the file library and the program. The core uses none of this.
 *
 * Paths are UTF-8. A function that fails gives false, NULL or -1, and leaves the cause in errno.
 * Interrupted calls and short transfers are dealt with here.
 */
#ifndef RSD_OS_FILES_H
#define RSD_OS_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Paths as text */

/* What may stand between a path's parts: "/" everywhere, and on Windows a backslash too. */
extern const char rsd_separators[];

/* The characters that no part of a path may have. Only Windows has any. */
extern const char rsd_barred_characters[];

/* The length of what comes before the first part: "/", "C:/", "//server/share/" or nothing. */
size_t rsd_root_length(const char *path);

/* What follows the last separator, or all of a path without one. */
const char *rsd_last_part(const char *path);

/* What is at a path */

typedef enum rsd_file_kind {
    RSD_MISSING,     /* errno says so too */
    RSD_UNREACHABLE, /* errno says why */
    RSD_REGULAR,
    RSD_FOLDER,
    RSD_LINK,
    RSD_TERMINAL, /* only an open file is told from other devices */
    RSD_DEVICE,
    RSD_PIPE /* or anything else that is read and written in order */
} rsd_file_kind;

typedef struct rsd_file_time {
    int64_t seconds, nanoseconds;
} rsd_file_time;

typedef struct rsd_file_facts {
    rsd_file_kind kind;
    int64_t size;
    rsd_file_time modified; /* its bytes */
    rsd_file_time changed;  /* its bytes, its names or its permissions */
    uint64_t volume, number;
    bool is_anonymous; /* it has no volume and number, as is so for Windows' pipes and devices */
} rsd_file_facts;

/* The first follows a link, and the second describes the link itself. */
rsd_file_facts rsd_facts_of(const char *path);
rsd_file_facts rsd_facts_of_name(const char *path);

static inline bool rsd_exists(rsd_file_facts facts)
{
    return facts.kind != RSD_MISSING && facts.kind != RSD_UNREACHABLE;
}

static inline bool rsd_same_file(rsd_file_facts a, rsd_file_facts b)
{
    return !a.is_anonymous && !b.is_anonymous && a.volume == b.volume && a.number == b.number;
}

static inline bool rsd_same_time(rsd_file_time a, rsd_file_time b)
{
    return a.seconds == b.seconds && a.nanoseconds == b.nanoseconds;
}

/* Whether it is the same file, and nothing shows that its bytes have changed. */
static inline bool rsd_is_unchanged(rsd_file_facts before, rsd_file_facts now)
{
    return rsd_same_file(before, now) && before.size == now.size &&
           rsd_same_time(before.modified, now.modified);
}

/* Whether the permissions allow it. */
bool rsd_may_read(const char *path);
bool rsd_may_write(const char *path);

/* Where a write to `path` would go, from rsd_malloc. A link may lead to a file yet to come. */
char *rsd_follow_links(const char *path);

/*
 * The absolute path, with "/" and without links, of as much of `folder` as exists; from rsd_malloc.
 */
char *rsd_resolve_folder(const char *folder);

/* Folders */

/* Without "." and "..", and in strcmp's order. */
typedef struct rsd_listing {
    char **names;
    size_t count;
} rsd_listing;

/* A listing that failed is empty, and needs no release. */
bool rsd_list_folder(const char *folder, rsd_listing *listing);
void rsd_release_listing(rsd_listing *listing);

/* Each succeeds if there is nothing to do. */
bool rsd_make_folder(const char *path);
bool rsd_remove_file(const char *path);

/* Any file that has the new name is replaced. */
bool rsd_rename_file(const char *from, const char *to);

/* Makes a new or a removed name last through a power cut, where the system can. */
void rsd_sync_folder_of(const char *path);

bool rsd_set_modified(const char *path, rsd_file_time time);

/* Open files */

typedef struct rsd_file {
    intptr_t handle;  /* the system's own */
    bool is_standard; /* for Windows, where reads at an offset move the position of any file */
} rsd_file;

/* The first waits for a pipe's writer. The second is for a path that should be a regular file. */
rsd_file *rsd_open_to_read(const char *path);
rsd_file *rsd_open_without_waiting(const char *path);

/* A pipe or a device, for rsd_write_next. */
rsd_file *rsd_open_to_write(const char *path);

/* Opens a file in place and never through a link; it is created if it is missing. */
rsd_file *rsd_create_file(const char *path, bool emptied);

/* Closing these leaves the process's own streams open. */
rsd_file *rsd_open_standard_input(void);
rsd_file *rsd_open_standard_output(void);

/* A file without a name, for reading and writing, which vanishes when it is closed. */
const char *rsd_scratch_folder(void);
rsd_file *rsd_open_scratch(void);

/* A C stream that reads the same file, for a library that wants one. It is closed with fclose. */
FILE *rsd_stream_of(const rsd_file *file);

/* In place of fopen(path, "rb"), which takes no UTF-8 on Windows. */
FILE *rsd_open_stream(const char *path);

/* False if what was written is lost. NULL is ignored. */
bool rsd_close(rsd_file *file);

/* A regular file that has been read in part, as standard input may be, counts as a pipe. */
rsd_file_facts rsd_facts_of_file(const rsd_file *file);
rsd_file_facts rsd_facts_of_standard_output(void);

/* Whether half of the files that the process may have open were in use when this one was opened. */
bool rsd_is_scarce(const rsd_file *file);

/* Each gives the count of bytes read, which is short only at the end. The first is thread-safe. */
int64_t rsd_read_at(const rsd_file *file, int64_t offset, void *data, size_t size);
int64_t rsd_read_next(const rsd_file *file, void *data, size_t size);

bool rsd_write_at(const rsd_file *file, int64_t offset, const void *data, size_t size);
bool rsd_write_next(const rsd_file *file, const void *data, size_t size);

/* A hint that these bytes will be read soon. They may lie past the end. */
void rsd_read_ahead(const rsd_file *file, int64_t offset, size_t size);

/* A hint that the first `size` bytes are final, so they can go to the disk and leave the cache. */
void rsd_write_back(const rsd_file *file, int64_t size);

/* Returns when the bytes are on the disk, if the file system has a way to put them there. */
bool rsd_sync_file(const rsd_file *file);

/*
 * A file that is opened with rsd_create_file has a lock for each number from 0 up, which one
 * opening of it holds at a time. Where the file system has no locks, nobody waits.
 */
void rsd_lock_slot(const rsd_file *file, int32_t slot);
void rsd_unlock_slot(const rsd_file *file, int32_t slot);

#endif
