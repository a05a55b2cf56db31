// Games and settings.

#include "test.h"

static void idle(const nt_call *call) { (void)call; }

TEST(bad_types_are_refused) {
    nt_game *game = new_game();
    nt_component id = 0;
    nt_type good = {"Good", 8, 4, NULL, 0};
    REFUSED(nt_game_component(NULL, &good, &id), NT_NULL, "`game`");
    REFUSED(nt_game_component(game, NULL, &id), NT_NULL, "`definition`");
    REFUSED(nt_game_message(game, &good, NULL), NT_NULL, "`id`");
    struct {
        nt_type type;
        nt_status status;
        const char *text;
    } cases[] = {
        {{NULL, 4, 4, NULL, 0}, NT_NULL, "`name`"},
        {{"", 4, 4, NULL, 0}, NT_INVALID, "is empty"},
        {{"\xff", 4, 4, NULL, 0}, NT_INVALID, "UTF-8"},
        {{"Count", 4, 4, NULL, 0}, NT_INVALID, "`Count` is taken"},
        {{"nextthink::Shape", 4, 4, NULL, 0}, NT_INVALID, "library's own"},
        {{"A", 4, 0, NULL, 0}, NT_INVALID, "power of two"},
        {{"A", 128, 128, NULL, 0}, NT_INVALID, "up to 64"},
        {{"A", 6, 4, NULL, 0}, NT_INVALID, "multiple of the alignment"},
        {{"A", SIZE_MAX, 1, NULL, 0}, NT_INVALID, "up to 65536"},
        {{"A", 4, 4, NULL, 1}, NT_NULL, "`fields`"},
        {{"A", 4, 4, (nt_field[]){{0, 4, 9}}, 1}, NT_INVALID, "9 is not an `nt_field_kind`"},
        {{"A", 4, 4, (nt_field[]){{2, SIZE_MAX, NT_BITS}}, 1}, NT_INVALID, "ends after"},
        {{"A", 4, 4, (nt_field[]){{0, 4, NT_DOUBLES}}, 1}, NT_INVALID, "whole number"},
        {{"A", 4, 4, (nt_field[]){{1, 3, NT_BITS}, {0, 2, NT_BITS}}, 2}, NT_INVALID, "overlaps"},
    };
    for (size_t index = 0; index < NT_COUNT(cases); index++) {
        REFUSED(nt_game_component(game, &cases[index].type, &id), cases[index].status, cases[index].text);
    }
    CHECK(id == 0);
    // None of those took the name or an id.
    OK(nt_game_component(game, &(nt_type){"A", 4, 4, NULL, 0}, &id));
    CHECK(id == EXTRA + 1);
    nt_game_free(game);
    nt_game_free(NULL);
}

TEST(bad_functions_are_refused) {
    nt_game *game = new_game();
    struct {
        nt_term terms[2];
        nt_status status;
        const char *text;
    } cases[] = {
        {{{0, NT_READ, 4}}, NT_UNKNOWN_ID, "no component with id 0"},
        {{{NOTE, NT_READ, 4}}, NT_UNKNOWN_ID, "no component"},
        {{{COUNT, 0, 4}}, NT_INVALID, "`nt_access`"},
        {{{COUNT, NT_WRITE, 8}}, NT_WRONG_SIZE, "`Count` needs 4 bytes here, not 8"},
        {{{COUNT, NT_WRITE, 4}, {COUNT, NT_READ, 4}}, NT_INVALID, "`Count` is listed twice"},
    };
    for (size_t index = 0; index < NT_COUNT(cases); index++) {
        nt_function function = {"idle", idle, cases[index].terms, 2, NULL};
        REFUSED(nt_game_think(game, &function, 1), cases[index].status, cases[index].text);
    }
    REFUSED(nt_game_think(game, NULL, 1), NT_NULL, "`function`");
    REFUSED(nt_game_think(game, &(nt_function){"idle", idle, NULL, 1, NULL}, 1), NT_NULL, "`terms`");
    REFUSED(nt_game_think(game, on_count("idle", NULL, NULL), 1), NT_NULL, "callback");
    REFUSED(nt_game_think(game, on_count("idle", idle, NULL), 0), NT_INVALID, "period");
    REFUSED(nt_game_scheduled(game, on_count("idle", idle, NULL), NULL), NT_NULL, "`id`");
    REFUSED(nt_game_handler(game, on_count("idle", idle, NULL), COUNT), NT_UNKNOWN_ID, "no message");
    OK(nt_game_think(game, on_count("idle", idle, NULL), 1));
    REFUSED(nt_game_handler(game, on_count("idle", idle, NULL), NOTE), NT_INVALID, "`idle` is taken");
    REFUSED(nt_game_log(game, 99), NT_UNKNOWN_ID, "99");
    REFUSED(nt_game_stage(NULL), NT_NULL, "`game`");
    nt_game_free(game);
}

static void never_submit(nt_job *job, void *user) {
    (void)job, (void)user;
    CHECK(false);
}

TEST(bad_settings_are_refused) {
    nt_game *game = new_game();
    nt_sim *sim = NULL;
    REFUSED(nt_sim_new(NULL, NULL, &sim), NT_NULL, "`game`");
    REFUSED(nt_sim_new(game, NULL, NULL), NT_NULL, "`sim`");
    REFUSED(nt_sim_new(game, &(nt_config){.workers = 1025}, &sim), NT_INVALID, "1025");
    REFUSED(nt_sim_new(game, &(nt_config){.submit = never_submit}, &sim), NT_INVALID, "workers, not 0");
    REFUSED(nt_sim_new(game, &(nt_config){.workers = 1, .history = 5000}, &sim), NT_INVALID, "history");
    REFUSED(nt_sim_new(game, &(nt_config){.workers = 1, .rollback = 5000}, &sim), NT_INVALID, "rollback");
    REFUSED(nt_sim_new(game, &(nt_config){.workers = 1, .input_capacity = UINT32_MAX}, &sim), NT_INVALID, "input");
    CHECK(sim == NULL);
    OK(nt_sim_new(game, NULL, &sim));
    OK(nt_sim_free(sim));
    nt_game_free(game);
}

TEST(null_objects_are_errors) {
    int32_t value = 0;
    nt_snapshot *snapshot;
    REFUSED(nt_sim_tick(NULL, NULL), NT_NULL, "`sim`");
    REFUSED(nt_sim_input(NULL, 1, 1, &value, 4), NT_NULL, "`sim`");
    REFUSED(nt_sim_pin(NULL, &snapshot), NT_NULL, "`sim`");
    REFUSED(nt_snapshot_get(NULL, 1, 1, &value, 4), NT_NULL, "`snapshot`");
    REFUSED(nt_snapshot_save_file(NULL, "x"), NT_NULL, "`snapshot`");
    REFUSED(nt_despawn(NULL, 0, 1), NT_NULL, "`call`");
    REFUSED(nt_job_run(NULL), NT_NULL, "`job`");
    CHECK(!nt_snapshot_contains(NULL, 1));
    OK(nt_sim_free(NULL));
    OK(nt_snapshot_release(NULL));
    nt_save_free(NULL);
}

typedef struct {
    alignas(64) uint8_t bytes[128];
} Wide;

static void check_alignment(const nt_call *call) {
    CHECK((uintptr_t)call->columns[0] % 64 == 0 && (uintptr_t)call->message % 64 == 0);
    *(Wide *)call->columns[0] = *(const Wide *)call->message;
}

TEST(columns_and_messages_are_aligned) {
    nt_game *game = new_game();
    nt_component component;
    nt_message message;
    OK(nt_game_component(game, &(nt_type)NT_TYPE(Wide), &component));
    OK(nt_game_message(game, &(nt_type)NT_TYPE(Wide), &message));
    nt_term term = NT_TERM(component, NT_WRITE, Wide);
    OK(nt_game_handler(game, &(nt_function){"copy", check_alignment, &term, 1, NULL}, message));
    nt_sim *sim = start(game, (nt_config){0});
    Wide values[2] = {0};
    nt_entity entities[2];
    OK(nt_sim_spawn(sim, &(nt_value)NT_VALUE(component, values), 1, 2, entities));
    for (uint8_t last = 1; last < 4; last++) {
        values[0].bytes[127] = last;
        OK(nt_sim_input(sim, entities[1], message, values, sizeof(Wide)));
    }
    run(sim, 1);
    OK(nt_sim_get(sim, entities[1], component, &values[1], sizeof(Wide)));
    CHECK(values[1].bytes[127] == 3);
    OK(nt_sim_free(sim));
}
