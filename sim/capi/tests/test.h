// What the tests share. A failed check ends the process, and says where.

#include <nextthink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == NT_OK)
// The call fails with `status`, and its message has `text` in it.
#define REFUSED(call, status, text) CHECK((call) == (status) && strstr(nt_last_error(), (text)))

// Defines a test, which registers itself.
#define TEST(name)                                                                     \
    static void name(void);                                                            \
    __attribute__((constructor)) static void add_##name(void) { add_test(#name, name); } \
    static void name(void)

void check(bool holds, const char *condition, const char *file, int line);
void add_test(const char *name, void (*test)(void));

// For files that tests write.
extern const char *scratch_folder;

// Every game from `new_game` has these, all of which are an int32_t.
extern nt_component COUNT, EXTRA;
extern nt_message NOTE;

nt_game *new_game(void);
// A function that writes COUNT.
const nt_function *on_count(const char *name, nt_callback run, void *user);
// Frees the game.
nt_sim *start(nt_game *game, nt_config config);

nt_entity spawn_count(nt_sim *sim, int32_t count);
int32_t get(nt_sim *sim, nt_entity entity, nt_component component);
void run(nt_sim *sim, int ticks);
nt_sim_info describe(nt_sim *sim);
nt_snapshot *pin(nt_sim *sim);
uint64_t state_hash(nt_sim *sim);
// A handler that appends the digit in a NOTE to COUNT.
void append_digit(const nt_call *call);

// A game that uses every kind of state. `filler` is what it leaves in the padding of its structs.
nt_game *colony_game(const uint8_t *filler);
void populate_colony(nt_sim *sim, size_t ants, uint8_t filler);
