// What the benchmarks share.

#include <nextthink.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline void must(nt_status status) {
    if (status != NT_OK) {
        fprintf(stderr, "error: %s\n", nt_last_error());
        exit(1);
    }
}

static inline double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline uint64_t mix(uint64_t x) {
    x += 0x9E3779B97F4A7C15;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
}
