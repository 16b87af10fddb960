/* What src/os promises of paths, files and globs, which must hold on every system. */
#include <core/support.h>
#include <core/system.h>

#include "base/heap.h"
#include "os/files.h"
#include "os/strings.h"
#include "os/temporary.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* No code page of Windows has all of these characters. */
#define FOLDER "os-files-größe-模型"
#define IN(name) FOLDER "/" name

static void empty_folder(void)
{
    assert_true(rsd_make_folder(FOLDER));
    rsd_listing listing;
    assert_true(rsd_list_folder(FOLDER, &listing));
    for (size_t i = 0; i < listing.count; i++) {
        char path[400];
        snprintf(path, sizeof path, IN("%s"), listing.names[i]);
        assert_true(rsd_remove_file(path));
    }
    rsd_release_listing(&listing);
}

static void write_text(const char *path, const char *text)
{
    rsd_file *file = rsd_create_file(path, true);
    assert_non_null(file);
    assert_true(rsd_write_next(file, text, strlen(text)));
    assert_true(rsd_close(file));
}

static void assert_reads(const rsd_file *file, const char *expected)
{
    char text[64] = "";
    assert_int_equal(rsd_read_at(file, 0, text, sizeof text - 1), strlen(expected));
    assert_string_equal(text, expected);
}

static void assert_holds(const char *path, const char *expected)
{
    rsd_file *file = rsd_open_to_read(path);
    assert_non_null(file);
    assert_reads(file, expected);
    rsd_close(file);
}

/* `expected` has a space after each name. */
static void assert_listing(const char *expected)
{
    rsd_listing listing;
    char names[400] = "";
    assert_true(rsd_list_folder(FOLDER, &listing));
    for (size_t i = 0; i < listing.count; i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s ", listing.names[i]);
    rsd_release_listing(&listing);
    assert_string_equal(names, expected);
}

TEST(paths_are_divided_as_the_system_does)
{
    assert_string_equal(rsd_last_part("a/b/c.npy"), "c.npy");
    assert_string_equal(rsd_last_part("a/b/"), "");
    assert_string_equal(rsd_last_part("a\\c.npy"), IS_WINDOWS ? "c.npy" : "a\\c.npy");
    assert_string_equal(rsd_last_part("C:c.npy"), IS_WINDOWS ? "c.npy" : "C:c.npy");
    assert_int_equal(rsd_root_length("a/b"), 0);
    assert_int_equal(rsd_root_length("/a/b"), 1);
    assert_int_equal(rsd_root_length("C:\\a"), IS_WINDOWS ? 3 : 0);
    assert_int_equal(rsd_root_length("//host/share/a"), IS_WINDOWS ? 13 : 2);
    assert_int_equal(rsd_root_length("\\\\?\\C:\\a"), IS_WINDOWS ? 7 : 0);
}

TEST(names_and_bytes_are_kept_as_they_are)
{
    empty_folder();
    write_text(IN("é"), "a longer text");
    write_text(IN("é"), "\r\n\n\x1A!");
    write_text(IN("B"), "");
    write_text(IN("a"), "");
    assert_listing("B a é ");
    assert_holds(IN("é"), "\r\n\n\x1A!");
    assert_int_equal(rsd_facts_of(IN("é")).size, 5);

    FILE *stream = rsd_open_stream(IN("é"));
    char text[8];
    assert_int_equal(fread(text, 1, sizeof text, stream), 5);
    fclose(stream);

    assert_int_equal(rsd_facts_of(FOLDER).kind, RSD_FOLDER);
    assert_int_equal(rsd_facts_of(FOLDER "/").kind, RSD_FOLDER);
    assert_int_equal(rsd_facts_of(IN("a:tensor")).kind, RSD_MISSING);
    assert_int_equal(rsd_facts_of(IS_WINDOWS ? "NUL" : "/dev/null").kind, RSD_DEVICE);
    assert_true(rsd_same_file(rsd_facts_of(IN("a")), rsd_facts_of(IN("../") IN("a"))));
    assert_false(rsd_same_file(rsd_facts_of(IN("a")), rsd_facts_of(IN("B"))));
    assert_null(rsd_open_to_read(IN("missing")));
    assert_int_equal(errno, ENOENT);
    assert_true(rsd_remove_file(IN("missing")));
}

TEST(a_path_may_have_more_than_260_characters)
{
    empty_folder();
    char path[400];
    snprintf(path, sizeof path, IN("%0250d"), 7);
    write_text(path, "far");
    assert_holds(path, "far");
}

TEST(a_folder_resolves_as_far_as_it_exists)
{
    empty_folder();
    char *resolved = rsd_resolve_folder(IN("../") IN("not/yet/"));
    assert_non_null(resolved);
    assert_string_equal(rsd_last_part(resolved), FOLDER);
    assert_true(rsd_root_length(resolved) > 0 && !strchr(resolved, '\\'));
    assert_true(rsd_same_file(rsd_facts_of(resolved), rsd_facts_of(FOLDER)));
    rsd_free(resolved);
}

TEST(a_time_can_be_copied_exactly)
{
    empty_folder();
    write_text(IN("a"), "");
    const rsd_file_time time = {1700000000, 123456700};
    assert_true(rsd_set_modified(IN("a"), time));
    assert_true(rsd_same_time(rsd_facts_of(IN("a")).modified, time));
}

TEST(a_scratch_file_has_offsets_past_4_gib_and_a_stream_of_its_own)
{
    const int64_t far = ((int64_t)1 << 32) + 5;
    rsd_file *file = rsd_open_scratch();
    assert_non_null(file);
    assert_true(rsd_write_at(file, 0, "start", 5) && rsd_write_at(file, far, "end", 3));
    const rsd_file_facts facts = rsd_facts_of_file(file);
    assert_true(facts.kind == RSD_REGULAR && facts.size == far + 3);

    FILE *stream = rsd_stream_of(file);
    assert_non_null(stream);
    char text[8] = "";
    assert_int_equal(rsd_read_at(file, far, text, sizeof text), 3);
    assert_string_equal(text, "end");
    assert_int_equal(fgetc(stream), 's');
    fclose(stream);
    assert_true(rsd_close(file));
}

static rsd_temporary *temporary_with(const char *path, const char *text)
{
    rsd_temporary *temporary = rsd_create_temporary(path, IN("target"));
    assert_non_null(temporary);
    assert_true(rsd_write_at(rsd_temporary_file(temporary), 0, text, strlen(text)));
    assert_true(rsd_sync_temporary(temporary));
    return temporary;
}

TEST(a_temporary_replaces_a_file_that_is_being_read)
{
    empty_folder();
    write_text(IN("target"), "old");
    rsd_file *reader = rsd_open_to_read(IN("target"));
    assert_true(rsd_replace_with(temporary_with(IN("new"), "newer"), IN("target")));
    assert_reads(reader, "old");
    assert_holds(IN("target"), "newer");
    rsd_close(reader);
    assert_listing("target ");
}

/* Another run holds its output like this for a moment after renaming it into place. */
TEST(a_file_that_is_held_still_counts_as_writable)
{
    empty_folder();
    rsd_temporary *held = rsd_create_temporary(IN("held"), IN("target"));
    assert_non_null(held);
    assert_true(rsd_may_write(IN("held")));
    rsd_remove_temporary(held);
    assert_false(rsd_may_write(IN("held")));
}

TEST(only_a_temporary_that_nobody_holds_is_stale)
{
    empty_folder();
    write_text(IN("left"), "by a kill");
    rsd_temporary *held = temporary_with(IN("held"), "text");
    assert_null(rsd_create_temporary(IN("left"), IN("target")));
    assert_int_equal(errno, EEXIST);
    rsd_remove_if_stale(IN("left"));
    rsd_remove_if_stale(IN("held"));
    assert_listing("held ");
    rsd_remove_temporary(held);
    assert_listing("");
}

enum {
    RIVALS = 3,
    TURNS = 5
};

static atomic_int holders, clashes;

static void hold_a_while(void)
{
    clashes += ++holders != 1;
    usleep(2000);
    holders--;
}

static void *take_lock_file(void *unused)
{
    for (int turn = 0; turn < TURNS; turn++) {
        rsd_temporary *lock = rsd_await_lock_file(IN("lock"));
        clashes += !lock;
        hold_a_while();
        rsd_remove_temporary(lock);
    }
    return unused;
}

static void *take_slot(void *unused)
{
    rsd_file *file = rsd_create_file(IN("slots"), false);
    clashes += !file;
    for (int turn = 0; file && turn < TURNS; turn++) {
        rsd_lock_slot(file, INT32_MAX);
        hold_a_while();
        rsd_unlock_slot(file, INT32_MAX);
    }
    rsd_close(file);
    return unused;
}

static void assert_one_at_a_time(void *(*take)(void *))
{
    pthread_t rivals[RIVALS];
    for (int i = 0; i < RIVALS; i++)
        assert_int_equal(pthread_create(&rivals[i], NULL, take, NULL), 0);
    for (int i = 0; i < RIVALS; i++)
        pthread_join(rivals[i], NULL);
    assert_int_equal(clashes, 0);
}

TEST(a_lock_has_one_holder_at_a_time)
{
    empty_folder();
    assert_one_at_a_time(take_lock_file);
    assert_listing("");
    assert_one_at_a_time(take_slot);
}

TEST(globs_match_as_in_the_shell)
{
    static const struct {
        const char *glob, *matching, *other;
    } cases[] = {
        {"", "", "a"},
        {"*.weight", "a/b.c.weight", "a.weights"},
        {"*a*b**", "xaxab", "ba"},
        {"l?yer", "layer", "lyer"},
        {"blk.[0-9]*.*", "blk.12.x", "blk.x.x"},
        {"[!a-c]", "d", "b"},
        {"[^ab]", "c", "a"},
        {"[]a]", "]", "["},
        {"[a-]", "-", "b"},
        {"[[:digit:]x]", "7", "d"},
        {"a\\*", "a*", "ab"},
        {"a\\?", "a?", "ab"},
        {"x[0", "x[0", "x0"},
        {"Norm", "Norm", "norm"},
    };
    for (int i = 0; i < REF_COUNT(cases); i++) {
        if (!rsd_matches_glob(cases[i].glob, cases[i].matching) ||
            rsd_matches_glob(cases[i].glob, cases[i].other))
            fail_msg("the glob \"%s\" is misread", cases[i].glob);
    }
}

static void print_lines(FILE *stream, void *text)
{
    fprintf(stream, "%s\n%zu\n", (const char *)text, (size_t)7);
}

TEST(printed_text_can_be_captured)
{
    char *text = rsd_capture_text(print_lines, "größe");
    assert_string_equal(text, "größe\n7\n");
    free(text);
}

RUN_TESTS(CASE(paths_are_divided_as_the_system_does), CASE(names_and_bytes_are_kept_as_they_are),
          CASE(a_path_may_have_more_than_260_characters),
          CASE(a_folder_resolves_as_far_as_it_exists), CASE(a_time_can_be_copied_exactly),
          CASE(a_scratch_file_has_offsets_past_4_gib_and_a_stream_of_its_own),
          CASE(a_temporary_replaces_a_file_that_is_being_read),
          CASE(a_file_that_is_held_still_counts_as_writable),
          CASE(only_a_temporary_that_nobody_holds_is_stale), CASE(a_lock_has_one_holder_at_a_time),
          CASE(globs_match_as_in_the_shell), CASE(printed_text_can_be_captured))
