#include "export/support/npy.h"

#include "target.h"

namespace numfuse::fuzz {

/// A file is refused with a reason, or else its array survives being written and read again.
void try_input(std::string_view input) {
    using support::NpyArray;
    static const std::vector<NpyArray> wanted{
        {"<f4", 4, {2, 3}}, {"|b1", 1, {}}, {"<i2", 2, {5}}, {"<c16", 16, {0, 2}}, {"|u1", 1, {2, 1, 3}}};
    const std::string path = file_with(input);
    for (NpyArray array : wanted) {
        NpyArray again = array;
        try {
            support::read_npy(path, array);
        } catch (const std::runtime_error& error) {
            expect(std::string_view(error.what()).starts_with(path), "an error names the file");
            continue;
        }
        const std::vector<unsigned char> last(input.end() - std::ssize(array.bytes), input.end());
        expect(std::ranges::is_permutation(array.bytes, last), "the array has the file's last bytes");
        support::write_npy(path, array);
        support::read_npy(path, again);
        expect(again.bytes == array.bytes, "what is written is read back");
        return;
    }
}

}  // namespace numfuse::fuzz
