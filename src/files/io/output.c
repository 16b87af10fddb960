#include "files/io/output.h"

#include "base/heap.h"
#include "files/io/path.h"
#include "files/io/temporary.h"
#include "files/io/write_behind.h"
#include "os/files.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

struct rsf_output {
    const rsd_file *handle; /* where the bytes go: `direct`, the temporary's, or a scratch file */
    rsd_file *direct;       /* a pipe, a device or standard output, which are written in order */
    int64_t end;            /* of the last write */
    bool is_nowhere;

    rsd_temporary *temporary;
    char *target; /* what the temporary replaces */
    rsf_write_behind *behind;

    rsd_temporary *update_lock;
    rsd_file_facts original; /* the target when that lock was taken */

    char label[];
};

static rsf_output *new_output(const char *label)
{
    size_t size = strlen(label) + 1;
    rsf_output *output = rsd_calloc(1, sizeof *output + size);
    if (output)
        memcpy(output->label, label, size);
    return output;
}

typedef enum opening {
    TO_REPLACE,
    TO_REPLACE_NAME,
    TO_UPDATE
} opening;

/* On failure it leaves no handle, and the cause in errno. */
static void open_path(rsf_output *output, const char *path, opening way)
{
    const bool replaces_link = way == TO_REPLACE_NAME && rsd_facts_of_name(path).kind == RSD_LINK;
    rsd_file_facts old = replaces_link ? (rsd_file_facts){.kind = RSD_MISSING} : rsd_facts_of(path);
    if (old.kind == RSD_UNREACHABLE || !*path)
        return;
    if (rsd_exists(old) && old.kind != RSD_REGULAR) {
        output->handle = output->direct = rsd_open_to_write(path);
        return;
    }
    /*
     * A rename would replace a read-only file. One that has just gone is no obstacle: where a file
     * is replaced in two steps, another run may be between them.
     */
    if (rsd_exists(old) && !rsd_may_write(path) && errno != ENOENT)
        return;

    output->target = replaces_link ? rsf_make_path("%s", path) : rsd_follow_links(path);
    if (!output->target)
        return;
    if (way == TO_UPDATE) {
        output->update_lock = rsf_lock_for_update(output->target);
        if (!output->update_lock)
            return;
        output->original = rsd_facts_of(output->target);
    }
    output->temporary = rsf_temporary_for(output->target);
    if (output->temporary)
        output->handle = rsd_temporary_file(output->temporary);
}

bool rsf_is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

static restride_status open_output(const char *path, opening way, rsf_output **output,
                                   restride_error *error)
{
    bool standard = rsf_is_standard_output(path);
    *output = NULL;
    if (standard && rsd_facts_of_standard_output().kind == RSD_TERMINAL)
        return RSD_FAIL_IO(error, "standard output is a terminal; send it to a file or a pipe");
    const char *barred = strpbrk(path + rsd_root_length(path), rsd_barred_characters);
    if (barred)
        return RSD_FAIL_IO(error, "cannot write %s: on this system a file's name cannot have '%c'",
                           rsd_place_tail(path), *barred);

    rsf_output *made = new_output(standard ? "standard output" : path);
    if (!made)
        return RSD_FAIL_MEMORY(error);
    if (standard)
        made->handle = made->direct = rsd_open_standard_output();
    else
        open_path(made, path, way);
    if (!made->handle) {
        restride_status status = RSF_FAIL_SYSTEM(error, "write", made->label);
        rsf_output_discard(made);
        return status;
    }
    *output = made;
    return RESTRIDE_OK;
}

restride_status rsf_output_open(const char *path, rsf_output **output, restride_error *error)
{
    return open_output(path, TO_REPLACE, output, error);
}

restride_status rsf_output_open_over_link(const char *path, rsf_output **output,
                                          restride_error *error)
{
    return open_output(path, TO_REPLACE_NAME, output, error);
}

restride_status rsf_output_open_nowhere(const char *label, rsf_output **output,
                                        restride_error *error)
{
    *output = new_output(label);
    if (!*output)
        return RSD_FAIL_MEMORY(error);
    (*output)->is_nowhere = true;
    return RESTRIDE_OK;
}

restride_status rsf_output_open_for_update(const char *path, rsf_output **output,
                                           restride_error *error)
{
    return open_output(path, TO_UPDATE, output, error);
}

void rsf_remove_stale_beside(const char *path)
{
    char *target = rsf_is_standard_output(path) ? NULL : rsd_follow_links(path);
    if (target)
        rsf_remove_stale_temporaries((const char *[]){target}, 1);
    rsd_free(target);
}

restride_status rsf_output_open_scratch(rsf_output **output, rsd_file **scratch,
                                        restride_error *error)
{
    *output = NULL;
    const char *folder = rsd_scratch_folder();
    *scratch = rsd_open_scratch();
    if (!*scratch)
        return RSF_FAIL_SYSTEM(error, "make a scratch file in", folder);
    *output = new_output("a scratch file (TMPDIR sets its folder)");
    if (!*output) {
        rsd_close(*scratch);
        *scratch = NULL;
        return RSD_FAIL_MEMORY(error);
    }
    (*output)->handle = *scratch;
    return RESTRIDE_OK;
}

void rsf_output_write_behind(rsf_output *output)
{
    if (output->temporary && !output->behind)
        output->behind = rsf_write_behind_start(output->handle);
}

const char *rsf_output_label(const rsf_output *output)
{
    return output->label;
}

bool rsf_output_in_order(const rsf_output *output)
{
    return output->direct != NULL;
}

restride_status rsf_output_write(rsf_output *output, int64_t offset, const void *data, size_t size,
                                 restride_error *error)
{
    if (output->is_nowhere)
        return RESTRIDE_OK;
    if (output->direct && size > 0 && offset != output->end)
        return RSD_FAIL_IO(error, "cannot write %s: it cannot go from byte %" PRId64 " to %" PRId64,
                           output->label, output->end, offset);

    bool written = output->direct ? rsd_write_next(output->handle, data, size)
                                  : rsd_write_at(output->handle, offset, data, size);
    if (!written)
        return RSF_FAIL_SYSTEM(error, "write", output->label);
    if (size > 0) {
        rsf_write_behind_note(output->behind, offset, size);
        output->end = offset + (int64_t)size;
    }
    return RESTRIDE_OK;
}

static restride_status end_writing(rsf_output *output, restride_error *error)
{
    rsf_write_behind_stop(output->behind);
    output->behind = NULL;
    const bool kept =
        output->temporary ? rsd_sync_temporary(output->temporary) : rsd_close(output->direct);
    output->handle = output->direct = NULL;
    return kept ? RESTRIDE_OK : RSF_FAIL_SYSTEM(error, "write", output->label);
}

restride_status rsf_output_seal(rsf_output *output, restride_error *error)
{
    if (output->handle)
        RSD_TRY(end_writing(output, error));
    if (output->update_lock && !rsd_is_unchanged(output->original, rsd_facts_of(output->target)))
        return RSD_FAIL_IO(
            error,
            "cannot write %s: another program changed it meanwhile, and that change would be lost",
            output->label);
    return RESTRIDE_OK;
}

static restride_status finish(rsf_output *output, restride_error *error)
{
    RSD_TRY(rsf_output_seal(output, error));
    if (output->temporary && !rsd_replace_with(output->temporary, output->target))
        return RSF_FAIL_SYSTEM(error, "write", output->label);
    output->temporary = NULL;
    return RESTRIDE_OK;
}

restride_status rsf_output_conclude(rsf_output *output, restride_status written,
                                    restride_error *error)
{
    restride_status status = written == RESTRIDE_OK ? finish(output, error) : written;
    rsf_output_discard(output);
    return status;
}

void rsf_output_discard(rsf_output *output)
{
    if (!output)
        return;
    rsf_write_behind_stop(output->behind);
    rsd_close(output->direct);
    rsd_remove_temporary(output->temporary);
    rsd_remove_temporary(output->update_lock);
    rsd_free(output->target);
    rsd_free(output);
}
