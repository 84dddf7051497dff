#include "lines.h"

#include <algorithm>
#include <deque>
#include <string>
#include <vector>

#include "core/immortal.h"

namespace numfuse::np::python {
namespace {

/// File names that are not valid UTF-8 have surrogates in Python. Unlike most handlers, this one runs no Python.
constexpr const char* kSurrogates = "surrogatepass";

std::string encoded(nb::handle name) {
    const nb::object bytes = own(PyUnicode_AsEncodedString(name.ptr(), "utf-8", kSurrogates));
    return {PyBytes_AS_STRING(bytes.ptr()), static_cast<std::size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

enum class Author : std::uint8_t { Hidden, Library, User };

struct File {
    std::string name;
    Author author;
};

/// Every file that has been met on a stack.
class Files {
  public:
    std::vector<std::string> hidden;
    std::vector<std::string> libraries;

    /// `name` must be exactly a `str`, since a subclass could hash in Python.
    const File& find(PyObject* name) {
        if (PyObject* position = PyDict_GetItem(positions_.ptr(), name)) return files_[PyLong_AsSize_t(position)];
        const std::string path = encoded(name);
        files_.push_back({path, author_of(path)});
        positions_[nb::handle(name)] = files_.size() - 1;
        return files_.back();
    }

  private:
    [[nodiscard]] Author author_of(std::string_view path) const {
        const auto begins_path = [path](const std::string& start) { return path.starts_with(start); };
        if (std::ranges::any_of(hidden, begins_path)) return Author::Hidden;
        const bool is_installed =
            path.find("/site-packages/") != path.npos || path.find("/dist-packages/") != path.npos;
        return is_installed || std::ranges::any_of(libraries, begins_path) ? Author::Library : Author::User;
    }

    std::deque<File> files_;  ///< The engine keeps views of their names.
    nb::dict positions_;
};

Files& files() {
    static auto& all = immortal<Files>();
    return all;
}

/// Python makes the object of a frame when it is first asked for. Before 3.12 that may start a collection, whose
/// finalisers would enter the engine in the midst of its work.
class CollectorPause {
  public:
    CollectorPause() = default;
    CollectorPause(const CollectorPause&) = delete;
    CollectorPause& operator=(const CollectorPause&) = delete;
    ~CollectorPause() {
        if (was_enabled_) PyGC_Enable();
    }

  private:
    bool was_enabled_ = PyGC_Disable() != 0;
};

template <class Object>
nb::object steal(Object* object) {
    return nb::steal(reinterpret_cast<PyObject*>(object));
}

/// The frames and their code belong to calls that are under way, so letting go of them here frees nothing.
SourceLine find_line() {
    const CollectorPause pause;
    SourceLine in_library;
    for (nb::object held = steal(PyThreadState_GetFrame(PyThreadState_Get())); held.is_valid();) {
        auto* const frame = reinterpret_cast<PyFrameObject*>(held.ptr());
        const nb::object code = steal(PyFrame_GetCode(frame));
        PyObject* const name = reinterpret_cast<PyCodeObject*>(code.ptr())->co_filename;
        if (PyUnicode_CheckExact(name)) {
            const File& file = files().find(name);
            if (file.author == Author::User) return {file.name, PyFrame_GetLineNumber(frame)};
            if (file.author == Author::Library && !in_library.is_known())
                in_library = {file.name, PyFrame_GetLineNumber(frame)};
        }
        held = steal(PyFrame_GetBack(frame));
    }
    return in_library;
}

}  // namespace

void find_lines_in_python(const nb::list& hidden, const nb::list& libraries) {
    for (const nb::handle start : hidden) files().hidden.push_back(encoded(start));
    for (const nb::handle start : libraries) files().libraries.push_back(encoded(start));
    set_line_finder(find_line);
}

nb::str file_of(const SourceLine& line) {
    const std::string name(line.file);
    return nb::borrow<nb::str>(own(PyUnicode_DecodeUTF8(name.data(), std::ssize(name), kSurrogates)));
}

}  // namespace numfuse::np::python
