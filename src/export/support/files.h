#pragma once

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Weights and .npy files are read as little-endian."
#endif

namespace numfuse::support {

/// An open file. Each of its errors is a std::runtime_error that names it.
class File {
  public:
    File(std::string path, const char* mode) : path_(std::move(path)), file_(std::fopen(path_.c_str(), mode)) {
        if (!file_) fail(std::strerror(errno));
    }

    [[noreturn]] void fail(const std::string& reason) const { throw std::runtime_error(path_ + ": " + reason); }

    /// False if the file ends first.
    [[nodiscard]] bool try_read(void* data, std::size_t bytes) {
        if (bytes == 0 || std::fread(data, 1, bytes, file_.get()) == bytes) return true;
        if (std::ferror(file_.get()) != 0) fail(std::strerror(errno));
        return false;
    }

    /// Reads what must be all the rest of the file.
    void read_rest(void* data, std::size_t bytes) {
        if (!try_read(data, bytes))
            fail("it is cut short: " + std::to_string(bytes) + " bytes should follow its header");
        if (std::fgetc(file_.get()) != EOF) fail("it goes on after its " + std::to_string(bytes) + " bytes of data");
    }

    void write(const void* data, std::size_t bytes) {
        if (bytes == 0) return;
        if (std::fwrite(data, 1, bytes, file_.get()) != bytes || std::fflush(file_.get()) != 0)
            fail(std::strerror(errno));
    }

  private:
    struct Closer {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };

    std::string path_;
    std::unique_ptr<std::FILE, Closer> file_;
};

}  // namespace numfuse::support
