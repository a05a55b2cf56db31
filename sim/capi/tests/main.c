// Runs every test, and has their helpers.

#include "test.h"

static struct {
    const char *name;
    void (*run)(void);
} tests[100];
static size_t test_count;

const char *scratch_folder;
nt_component COUNT, EXTRA;
nt_message NOTE;

void check(bool holds, const char *condition, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: failed: %s\nlast error: %s\n", file, line, condition, nt_last_error());
        _Exit(1);
    }
}

void add_test(const char *name, void (*test)(void)) {
    CHECK(test_count < NT_COUNT(tests));
    tests[test_count].name = name;
    tests[test_count++].run = test;
}

nt_game *new_game(void) {
    nt_game *game = nt_game_new();
    OK(nt_game_component(game, &(nt_type){"Count", 4, 4, NULL, 0}, &COUNT));
    OK(nt_game_component(game, &(nt_type){"Extra", 4, 4, NULL, 0}, &EXTRA));
    OK(nt_game_message(game, &(nt_type){"Note", 4, 4, NULL, 0}, &NOTE));
    return game;
}

const nt_function *on_count(const char *name, nt_callback run, void *user) {
    static nt_term term;
    static nt_function function;
    term = (nt_term)NT_TERM(COUNT, NT_WRITE, int32_t);
    function = (nt_function){name, run, &term, 1, user};
    return &function;
}

nt_sim *start(nt_game *game, nt_config config) {
    nt_sim *sim;
    config.workers += config.workers == 0;
    OK(nt_sim_new(game, &config, &sim));
    nt_game_free(game);
    return sim;
}

nt_entity spawn_count(nt_sim *sim, int32_t count) {
    nt_entity entity;
    OK(nt_sim_spawn(sim, &(nt_value)NT_VALUE(COUNT, count), 1, 1, &entity));
    return entity;
}

int32_t get(nt_sim *sim, nt_entity entity, nt_component component) {
    int32_t value;
    OK(nt_sim_get(sim, entity, component, &value, sizeof value));
    return value;
}

void run(nt_sim *sim, int ticks) {
    while (ticks-- > 0) OK(nt_sim_tick(sim, NULL));
}

nt_sim_info describe(nt_sim *sim) {
    nt_sim_info info;
    OK(nt_sim_describe(sim, &info));
    return info;
}

nt_snapshot *pin(nt_sim *sim) {
    nt_snapshot *snapshot;
    OK(nt_sim_pin(sim, &snapshot));
    return snapshot;
}

uint64_t state_hash(nt_sim *sim) {
    nt_snapshot *snapshot = pin(sim);
    uint64_t hash;
    OK(nt_snapshot_hash(snapshot, &hash));
    OK(nt_snapshot_release(snapshot));
    return hash;
}

void append_digit(const nt_call *call) {
    int32_t *count = call->columns[0];
    *count = *count * 10 + *(const int32_t *)call->message;
}

int main(int argc, char **argv) {
    CHECK(argc == 2 && test_count > 0);
    scratch_folder = argv[1];
    for (size_t index = 0; index < test_count; index++) {
        fprintf(stderr, "%s\n", tests[index].name);
        tests[index].run();
    }
    fprintf(stderr, "%zu tests passed\n", test_count);
}
