// Runs the tick on the host's own threads, and shows that their number changes no result.

#include <nextthink.h>

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <functional>
#include <memory>
#include <mutex>
#include <queue>
#include <stdexcept>
#include <thread>
#include <vector>

namespace {

// Stands in for an engine's job system.
class ThreadPool {
public:
    explicit ThreadPool(unsigned count) {
        while (threads.size() < count) {
            threads.emplace_back([this] { work(); });
        }
    }

    // Jobs that still wait are run, which also frees them.
    ~ThreadPool() {
        {
            std::lock_guard lock(mutex);
            is_closing = true;
        }
        changed.notify_all();
        for (auto &thread : threads) {
            thread.join();
        }
    }

    void submit(std::function<void()> task) {
        {
            std::lock_guard lock(mutex);
            tasks.push(std::move(task));
        }
        submitted++;
        changed.notify_one();
    }

    std::atomic<unsigned> submitted{0};

private:
    void work() {
        for (;;) {
            std::unique_lock lock(mutex);
            changed.wait(lock, [this] { return is_closing || !tasks.empty(); });
            if (tasks.empty()) {
                return;
            }
            auto task = std::move(tasks.front());
            tasks.pop();
            lock.unlock();
            task();
        }
    }

    std::mutex mutex;
    std::condition_variable changed;
    std::queue<std::function<void()>> tasks;
    bool is_closing = false;
    std::vector<std::thread> threads;
};

void must(nt_status status) {
    if (status != NT_OK) {
        throw std::runtime_error(nt_last_error());
    }
}

struct Trader {
    nt_entity partner;
    uint64_t coins;
};

struct Payment {
    uint64_t coins;
};

// Traders pay their partners at random. One that goes broke is replaced.
struct Market {
    std::unique_ptr<nt_game, decltype(&nt_game_free)> game{nt_game_new(), nt_game_free};
    nt_component trader;
    nt_message payment;

    Market() {
        nt_type trader_type = NT_TYPE(Trader), payment_type = NT_TYPE(Payment);
        must(nt_game_component(game.get(), &trader_type, &trader));
        must(nt_game_message(game.get(), &payment_type, &payment));
        nt_term terms[] = {NT_TERM(trader, NT_WRITE, Trader)};
        nt_function think = {"pay", pay, terms, 1, this}, handler = {"receive", receive, terms, 1, this};
        must(nt_game_think(game.get(), &think, 1));
        must(nt_game_handler(game.get(), &handler, payment));
    }

    static void pay(const nt_call *call) noexcept {
        auto &market = *static_cast<const Market *>(call->user);
        auto *traders = static_cast<Trader *>(call->columns[0]);
        for (size_t row = 0; row < call->count; row++) {
            uint64_t draw;
            nt_random(call, row, &draw, 1);
            Payment payment = {draw % (traders[row].coins + 1)};
            traders[row].coins -= payment.coins;
            nt_send(call, row, traders[row].partner, market.payment, &payment, sizeof payment);
            if (traders[row].coins == 0) {
                Trader heir = {traders[row].partner, 100};
                nt_value value = NT_VALUE(market.trader, heir);
                nt_spawn(call, row, &value, 1, nullptr);
                nt_despawn(call, row, call->entities[row]);
            }
        }
    }

    static void receive(const nt_call *call) noexcept {
        auto &trader = *static_cast<Trader *>(call->columns[0]);
        trader.coins += static_cast<const Payment *>(call->message)->coins;
        trader.partner = call->sender;
    }
};

uint64_t trade(const Market &market, ThreadPool &pool, unsigned workers) {
    nt_config config = {};
    config.workers = workers;
    config.user = &pool;
    config.submit = [](nt_job *job, void *user) noexcept {
        static_cast<ThreadPool *>(user)->submit([job] { nt_job_run(job); });
    };
    nt_sim *sim;
    must(nt_sim_new(market.game.get(), &config, &sim));
    std::unique_ptr<nt_sim, decltype(&nt_sim_free)> owner(sim, nt_sim_free);

    std::vector<nt_entity> entities(40000);
    must(nt_sim_spawn(sim, nullptr, 0, entities.size(), entities.data()));
    for (size_t index = 0; index < entities.size(); index++) {
        Trader trader = {entities[(index * 7919 + 1) % entities.size()], 100};
        must(nt_sim_set(sim, entities[index], market.trader, &trader, sizeof trader));
    }
    for (int tick = 0; tick < 20; tick++) {
        must(nt_sim_tick(sim, nullptr));
    }

    nt_snapshot *snapshot;
    must(nt_sim_pin(sim, &snapshot));
    std::unique_ptr<nt_snapshot, decltype(&nt_snapshot_release)> pin(snapshot, nt_snapshot_release);
    uint64_t hash;
    must(nt_snapshot_hash(snapshot, &hash));
    return hash;
}

}  // namespace

int main() {
    Market market;
    uint64_t expected = 0;
    for (unsigned workers : {1, 2, 4, 8}) {
        // The thread that ticks is a worker too.
        ThreadPool pool(workers - 1);
        uint64_t hash = trade(market, pool, workers);
        std::printf("%u workers, %3u jobs: state %016llx\n", workers, pool.submitted.load(),
                    static_cast<unsigned long long>(hash));
        expected = workers == 1 ? hash : expected;
        if (hash != expected || (pool.submitted > 0) != (workers > 1)) {
            return 1;
        }
    }
}
