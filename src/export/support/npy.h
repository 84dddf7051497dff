#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <string_view>
#include <vector>

#include "export/support/files.h"

// NumPy's .npy files, for arrays whose dtype and shape are known beforehand.

namespace numfuse::support {

/// An array in C order.
struct NpyArray {
    NpyArray(std::string dtype, std::size_t element_size, std::vector<std::size_t> extents)
        : descr(std::move(dtype)), itemsize(element_size), shape(std::move(extents)) {
        for (const std::size_t extent : shape) element_size *= extent;
        bytes.resize(element_size);
    }

    template <class T>
    T* as() {
        return reinterpret_cast<T*>(bytes.data());
    }

    std::string descr;  ///< Such as "<f4".
    std::size_t itemsize;
    std::vector<std::size_t> shape;
    std::vector<unsigned char> bytes;
};

constexpr std::string_view kNpyMagic = "\x93NUMPY";

static inline std::string shape_text(const std::vector<std::size_t>& shape) {
    std::string text;
    for (const std::size_t extent : shape) text += (text.empty() ? "" : ", ") + std::to_string(extent);
    return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

/// NumPy's name for a `descr`, if it is that of little-endian numbers; else the `descr` in quotes.
static inline std::string dtype_text(const std::string& descr) {
    if (descr == "|b1") return "bool";
    const std::pair<char, const char*> kinds[] = {{'i', "int"}, {'u', "uint"}, {'f', "float"}, {'c', "complex"}};
    for (const auto& [letter, name] : kinds) {
        for (const int size : {1, 2, 4, 8, 16}) {
            if (descr == (size == 1 ? "|" : "<") + (letter + std::to_string(size)))
                return name + std::to_string(8 * size);
        }
    }
    return "'" + descr + "'";
}

/// The Python dict at the start of a file. It must have each of its three keys once, and no other.
class NpyHeader {
  public:
    NpyHeader(std::string_view text, const File& file) : rest_(text), file_(file) {
        int seen = 0;
        expect("{");
        while (!take("}")) {
            const std::string key = read_string();
            const int bit = key == "descr" ? 1 : key == "fortran_order" ? 2 : key == "shape" ? 4 : 0;
            if (bit == 0 || (seen & bit) != 0) refuse();
            seen |= bit;
            expect(":");
            if (key == "descr") descr = read_string();
            if (key == "fortran_order") is_fortran = read_bool();
            if (key == "shape") read_shape();
            if (!take(",") && !is_next("}")) refuse();
        }
        skip_spaces();
        if (seen != 7 || !rest_.empty()) refuse();
    }

    std::string descr;
    bool is_fortran = false;
    std::vector<std::size_t> shape;

  private:
    [[noreturn]] void refuse() const { file_.fail("its header is not that of a plain array"); }

    void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \n"), rest_.size())); }
    bool is_next(std::string_view word) {
        skip_spaces();
        return rest_.substr(0, word.size()) == word;
    }
    bool take(std::string_view word) {
        if (!is_next(word)) return false;
        rest_.remove_prefix(word.size());
        return true;
    }
    void expect(std::string_view word) {
        if (!take(word)) refuse();
    }

    std::string read_string() {
        expect("'");
        const std::string text(rest_.substr(0, rest_.find('\'')));
        if (std::any_of(text.begin(), text.end(), [](char c) { return c < ' ' || c > '~'; })) refuse();
        rest_.remove_prefix(text.size());
        expect("'");
        return text;
    }
    bool read_bool() {
        if (take("True")) return true;
        expect("False");
        return false;
    }
    void read_shape() {
        expect("(");
        while (!take(")")) {
            const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), shape.emplace_back());
            if (error != std::errc()) refuse();
            rest_.remove_prefix(end - rest_.data());
            if (!take(",") && !is_next(")")) refuse();
        }
    }

    std::string_view rest_;
    const File& file_;
};

/// For an array whose bytes are in Fortran's order.
static inline void put_in_c_order(NpyArray& array) {
    const std::vector<unsigned char> turned = array.bytes;
    for (std::size_t place = 0; place * array.itemsize < turned.size(); ++place) {
        std::size_t rest = place;
        std::size_t position = 0;
        for (const std::size_t extent : array.shape) {
            position = position * extent + rest % extent;
            rest /= extent;
        }
        std::copy_n(&turned[place * array.itemsize], array.itemsize, &array.bytes[position * array.itemsize]);
    }
}

/// Fills the array from a file that has exactly its dtype and shape.
static inline void read_npy(const std::string& path, NpyArray& array) {
    constexpr std::size_t kLongestHeader = 1 << 16;
    File file(path, "rb");
    char start[8] = {};
    if (!file.try_read(start, sizeof(start)) || std::string_view(start, kNpyMagic.size()) != kNpyMagic)
        file.fail("it is not a .npy file");
    if (start[6] < 1 || start[6] > 3 || start[7] != 0) file.fail("its version of the .npy format is not 1, 2 or 3");
    std::size_t length = 0;
    if (!file.try_read(&length, start[6] == 1 ? 2 : 4)) file.fail("its header is cut short");
    if (length > kLongestHeader) file.fail("its header is too long");
    std::string text(length, ' ');
    if (!file.try_read(text.data(), length)) file.fail("its header is cut short");

    const NpyHeader header(text, file);
    if (header.descr != array.descr)
        file.fail("its dtype is " + dtype_text(header.descr) + ", and must be " + dtype_text(array.descr));
    if (header.shape != array.shape)
        file.fail("its shape is " + shape_text(header.shape) + ", and must be " + shape_text(array.shape));
    file.read_rest(array.bytes.data(), array.bytes.size());
    if (header.is_fortran) put_in_c_order(array);
}

static inline void write_npy(const std::string& path, const NpyArray& array) {
    constexpr std::size_t kStart = 10;
    constexpr std::size_t kAlignment = 64;
    std::string dict =
        "{'descr': '" + array.descr + "', 'fortran_order': False, 'shape': " + shape_text(array.shape) + "}";
    dict.append(kAlignment - 1 - (kStart + dict.size()) % kAlignment, ' ').push_back('\n');
    std::string header(kNpyMagic);
    header += {1, 0, static_cast<char>(dict.size() % 256), static_cast<char>(dict.size() / 256)};
    header += dict;
    File file(path, "wb");
    file.write(header.data(), header.size());
    file.write(array.bytes.data(), array.bytes.size());
}

}  // namespace numfuse::support
