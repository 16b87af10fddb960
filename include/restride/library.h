/* Statuses, errors and the settings that belong to the whole process. */
#ifndef RESTRIDE_LIBRARY_H
#define RESTRIDE_LIBRARY_H

#include <stddef.h>
#include <stdint.h>

#define RESTRIDE_VERSION_MAJOR 0
#define RESTRIDE_VERSION_MINOR 2
#define RESTRIDE_VERSION_PATCH 0

/* On Windows it is empty, so the same declarations serve the DLL and the static library. */
#if defined(__GNUC__) && !defined(_WIN32) && !defined(RESTRIDE_HIDDEN)
#define RESTRIDE_API __attribute__((visibility("default")))
#else
#define RESTRIDE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum restride_status {
    RESTRIDE_OK = 0,
    RESTRIDE_ERROR_ARGUMENT = 1,     /* a null pointer, an unknown enum value, a bad step */
    RESTRIDE_ERROR_LAYOUT = 2,       /* layout text that is unknown, malformed or loses data */
    RESTRIDE_ERROR_SHAPE = 3,        /* extents that are missing, too large or do not agree */
    RESTRIDE_ERROR_TYPE = 4,         /* an unknown type, or a cast that does not exist */
    RESTRIDE_ERROR_QUANTIZATION = 5, /* parameters that are unusable or do not match */
    RESTRIDE_ERROR_BUFFER = 6,       /* a buffer that is null, short or overlaps the other */
    RESTRIDE_ERROR_OVERFLOW = 7,     /* a value did not fit under RESTRIDE_OVERFLOW_ERROR */
    RESTRIDE_ERROR_MEMORY = 8,       /* an allocation failed */
    RESTRIDE_ERROR_IO = 9,           /* reading or writing failed */
    RESTRIDE_ERROR_DEVICE = 10,      /* a GPU is missing, or cannot give the exact result */
    RESTRIDE_ERROR_CANCELLED = 11    /* the caller's `should_cancel` ended the run */
} restride_status;

/* Written only on failure. The message names the argument, what was found and what was expected. */
typedef struct restride_error {
    restride_status status;
    char message[508];
} restride_error;

/*
 * Whether an error's message, or a text that quotes it, asks for a source's `shape`. A program can
 * then add how its own users give one.
 */
RESTRIDE_API int restride_asks_for_shape(const char *message);

/* The version of the library that is running, as "0.2.0". */
RESTRIDE_API const char *restride_version(void);

/* A few fixed words for a status. */
RESTRIDE_API const char *restride_status_name(restride_status status);

/*
 * The instruction set that plans use by default: "portable", "avx2", "avx512" or "neon". It is the
 * best that the processor has, capped by the environment variable RESTRIDE_ISA (read once).
 */
RESTRIDE_API const char *restride_isa(void);

/* Whether this build, on this processor and under that cap, can use the named instruction set. */
RESTRIDE_API int restride_isa_available(const char *name);

/*
 * The default thread count: RESTRIDE_THREADS (read once), or else the number of cores that the
 * process's affinity mask and cgroup quotas allow. Always 1 in a build without threads.
 */
RESTRIDE_API int restride_default_threads(void);

/*
 * Waits for the built-in pool's workers to exit; call it before unloading the library. The pool
 * starts again when a run needs it.
 */
RESTRIDE_API void restride_stop_threads(void);

/*
 * Routes every later allocation through the given pair; NULL for either restores malloc and free.
 * `allocate` returns memory aligned as malloc's is, or NULL. An object is released through the pair
 * that allocated it. Not to be called while another thread is inside the library.
 */
RESTRIDE_API void restride_set_allocator(void *(*allocate)(void *context, size_t size),
                                         void (*release)(void *context, void *memory),
                                         void *context);

/* The pair and context in use, at first the library's own over malloc and free. NULL skips one. */
RESTRIDE_API void restride_get_allocator(void *(**allocate)(void *context, size_t size),
                                         void (**release)(void *context, void *memory),
                                         void **context);

#ifdef __cplusplus
}
#endif

#endif
