/* A weight's axes O and I are an activation's N and C. */
#ifndef RSD_LAYOUT_SYNONYMS_H
#define RSD_LAYOUT_SYNONYMS_H

#include <string.h>

/* O for N, I for C, and the other way round; 0 for any other letter. */
static inline char rsd_axis_synonym(char letter)
{
    static const char pairs[] = "NOCI";
    const char *found = strchr(pairs, letter);
    return (char)(found && letter ? pairs[(found - pairs) ^ 1] : '\0');
}

#endif
