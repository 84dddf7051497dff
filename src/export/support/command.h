#pragma once

#include <chrono>
#include <ctime>

#include "export/support/npy.h"

// The command line of a model's program.

namespace numfuse::support {

/// An input or an output. Either of its names may be given.
struct Port {
    std::string identifier;
    std::string name;  ///< As the model spells it.
    NpyArray array;
    std::string path = "";
};

class Command {
  public:
    std::string program;
    std::vector<Port> inputs;
    std::vector<Port> outputs;

    /// Gives the exit status. `run(model)` must run a `Model` on the ports' arrays.
    template <class Model, class Run>
    int main(const std::vector<std::string>& words, Run run) try {
        if (words.size() < 2 || std::count(words.begin(), words.end(), "--help") > 0) {
            std::fputs(usage().c_str(), words.size() < 2 ? stderr : stdout);
            return words.size() < 2 ? 2 : 0;
        }
        const Options options = parse(words);
        for (Port& input : inputs) read_npy(input.path, input.array);
        Model model(options.weights);
        run(model);
        for (const Port& output : outputs) {
            if (!output.path.empty()) write_npy(output.path, output.array);
        }
        if (options.repeats > 0) time(options.repeats, [&] { run(model); });
        return 0;
    } catch (const std::invalid_argument& error) {
        std::fprintf(stderr, "%s: %s\n%s", program.c_str(), error.what(), usage().c_str());
        return 2;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s: %s\n", program.c_str(), error.what());
        return 1;
    }

  private:
    struct Options {
        std::string weights;
        int repeats = 0;
    };

    [[nodiscard]] std::string usage() const {
        std::string text = "usage: " + program + " name=file.npy ... [--weights FILE] [--time RUNS]\n";
        for (const auto& [role, ports] : {std::pair("  input  ", &inputs), std::pair("  output ", &outputs)}) {
            for (const auto& [identifier, name, array, path] : *ports)
                text += role + identifier + ": " + dtype_text(array.descr) + " " + shape_text(array.shape) + "\n";
        }
        return text;
    }

    Options parse(const std::vector<std::string>& words) {
        Options options{words[0].substr(0, words[0].rfind('/') + 1) + program + ".weights"};
        for (std::size_t i = 1; i < words.size(); ++i) {
            const std::string& word = words[i];
            if (word != "--weights" && word != "--time") {
                assign_path(word);
            } else if (++i == words.size()) {
                throw std::invalid_argument(word + " needs a value");
            } else if (word == "--weights") {
                options.weights = words[i];
            } else {
                options.repeats = parse_count(words[i]);
            }
        }
        for (const Port& input : inputs) {
            if (input.path.empty()) throw std::invalid_argument("no file is given for the input " + input.identifier);
        }
        const auto is_wanted = [](const Port& output) { return !output.path.empty(); };
        if (options.repeats == 0 && std::none_of(outputs.begin(), outputs.end(), is_wanted))
            throw std::invalid_argument("no file is given for any output");
        return options;
    }

    static int parse_count(const std::string& word) {
        int count = 0;
        const char* const end = word.data() + word.size();
        if (std::from_chars(word.data(), end, count).ptr != end || count < 1)
            throw std::invalid_argument("--time needs a number of runs, not " + word);
        return count;
    }

    /// Names may hold an equals sign, so the longest that fits is meant. Of two that are equal, the first is.
    void assign_path(const std::string& word) {
        Port* found = nullptr;
        std::size_t length = 0;
        for (const auto spelling : {&Port::name, &Port::identifier}) {
            for (std::vector<Port>* ports : {&inputs, &outputs}) {
                for (Port& port : *ports) {
                    const std::string start = port.*spelling + "=";
                    if (start.size() <= length || word.compare(0, start.size(), start) != 0) continue;
                    found = &port;
                    length = start.size();
                }
            }
        }
        if (found == nullptr) throw std::invalid_argument(word + " names no input or output");
        if (!found->path.empty()) throw std::invalid_argument(found->identifier + " is given twice");
        found->path = word.substr(length);
    }

    template <class Work>
    static void time(int repeats, Work work) {
        std::vector<double> elapsed;
        std::vector<double> used;
        for (int i = 0; i < repeats; ++i) {
            const auto start = std::chrono::steady_clock::now();
            const std::clock_t ticks = std::clock();
            work();
            used.push_back(1e3 * static_cast<double>(std::clock() - ticks) / CLOCKS_PER_SEC);
            elapsed.push_back(
                std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
        }
        for (std::vector<double>* times : {&elapsed, &used}) std::sort(times->begin(), times->end());
        std::printf("median of %d: %.3f ms, and %.3f ms of processor time\n", repeats, elapsed[repeats / 2],
                    used[repeats / 2]);
    }
};

}  // namespace numfuse::support
