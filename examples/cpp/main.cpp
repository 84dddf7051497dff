// Trains a small convolutional network to tell which way the stripes in a noisy image run.

#include <numfuse/numfuse.h>

#include <iostream>
#include <numbers>
#include <random>
#include <span>
#include <vector>

namespace nf = numfuse;

namespace {

constexpr int kImages = 256;
constexpr int kSide = 12;
constexpr int kFilters = 8;
constexpr int kDirections = 4;
constexpr int kSteps = 60;

nf::Array normal(std::mt19937& generator, int count) {
    std::normal_distribution<float> distribution;
    std::vector<float> numbers(count);
    for (float& number : numbers) number = distribution(generator);
    return nf::array(numbers);
}

/// One image for each direction, with shape (N, 1, side, side).
nf::Array draw(std::mt19937& generator, const nf::Array& directions) {
    const nf::Array angle = directions.astype(nf::float32).reshape({-1, 1, 1, 1}) * (std::numbers::pi / kDirections);
    const nf::Array phase = 3 * normal(generator, kImages).reshape({-1, 1, 1, 1});
    const nf::Array x = nf::arange(kSide, nf::float32);
    const nf::Array y = x[{nf::Slice{}, nf::newaxis}];
    const nf::Array stripes = nf::sin(1.5 * (x * nf::cos(angle) + y * nf::sin(angle)) + phase);
    return stripes + 0.2 * normal(generator, kImages * kSide * kSide).reshape(stripes.shape());
}

nf::Array scores(const nf::Arrays& weights, const nf::Array& images) {
    const nf::Array features = nf::nn::max_pool(nf::maximum(nf::nn::conv(images, weights[0]), 0), 2);
    return nf::matmul(nf::mean(features, {2, 3}), weights[1]);
}

nf::Array loss(const nf::Arrays& weights, const nf::Array& images, const nf::Array& directions) {
    const nf::Array is_right = directions[{nf::Slice{}, nf::newaxis}] == nf::arange(kDirections);
    return -nf::sum(nf::where(is_right, nf::nn::log_softmax(scores(weights, images)), 0)) / kImages;
}

void train_and_test() {
    std::mt19937 generator(1);
    const nf::Arrays weights{0.3 * normal(generator, kFilters * 9).reshape({kFilters, 1, 3, 3}),
                             0.3 * normal(generator, kFilters * kDirections).reshape({kFilters, kDirections})};

    // The forward pass, the backward pass and the update are recorded once, and then replayed.
    const auto step = nf::fuse([](nf::Arrays state, const nf::Array& images, const nf::Array& directions) {
        const auto [value, gradients] = nf::value_and_grad(loss)(state, images, directions);
        for (std::size_t i = 0; i < state.size(); ++i) state[i] -= 0.5 * gradients[i];
        return value;
    });

    const nf::Array directions = nf::arange(kImages) % kDirections;
    for (int i = 0; i < kSteps; ++i) {
        const nf::Array value = step(weights, draw(generator, directions), directions);
        if (i % 10 == 0) std::cout << "step " << i << ": loss " << value << '\n';
    }

    std::vector<int> guesses(kImages);
    nf::argmax(scores(weights, draw(generator, directions)), 1).copy_to(std::span(guesses));
    int right = 0;
    for (int i = 0; i < kImages; ++i) right += guesses[i] == i % kDirections ? 1 : 0;
    std::cout << right << " of " << kImages << " new images are right, on " << directions.device().name() << '\n';
}

}  // namespace

int main() {
    try {
        train_and_test();
    } catch (const nf::Error& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
