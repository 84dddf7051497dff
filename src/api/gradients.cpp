#include "numfuse/gradients.h"

#include <memory>

#include "api/bridge.h"
#include "array/compose.h"
#include "array/promotion.h"
#include "array/strides.h"
#include "grad/gradient.h"

namespace numfuse::api {
namespace {

/// Calls `f` on copies of the primals that the trace follows.
template <class Function>
v1::Arrays follow(grad::Trace& trace, const Function& f, const v1::Arrays& primals) {
    v1::Arrays watched;
    for (const v1::Array& primal : primals) watched.push_back(wrap(trace.watch(unwrap(primal))));
    v1::Arrays results = unlocked([&] { return f(watched); });
    trace.finish(unwrap(results));
    return results;
}

/// The way back through one call. The last `std::function` that holds it may be destroyed on any thread.
class WayBack {
  public:
    WayBack() = default;
    WayBack(const WayBack&) = delete;
    WayBack& operator=(const WayBack&) = delete;
    ~WayBack() {
        const Lock lock;
        trace_.reset();
    }

    v1::Arrays follow(const std::function<v1::Arrays(const v1::Arrays&)>& f, const v1::Arrays& primals) {
        v1::Arrays results = api::follow(*trace_, f, primals);
        for (const View& result : unwrap(results)) forms_.push_back({result.shape(), result.dtype, result.device()});
        return results;
    }

    v1::Arrays pull_back(const v1::Arrays& given) {
        std::vector<View> cotangents = unwrap(given);
        if (cotangents.size() != forms_.size()) {
            fail(ErrorKind::Value, "there are ", cotangents.size(), " cotangents for ", forms_.size(), " results");
        }
        for (std::size_t i = 0; i < forms_.size(); ++i) {
            const auto& [shape, dtype, device] = forms_[i];
            View& cotangent = cotangents[i];
            if (!(cotangent.shape() == shape) || cotangent.device() != device) {
                fail(ErrorKind::Value, "a cotangent has shape ", np::shape_text(cotangent.shape()), " on ",
                     cotangent.device().name(), ", but its result has shape ", np::shape_text(shape), " on ",
                     device.name());
            }
            cotangent = np::as_dtype(cotangent, dtype);
        }
        return wrap(trace_->pull_back(cotangents, false));
    }

  private:
    struct Form {
        Dims shape;
        DType dtype;
        Device device;
    };

    std::unique_ptr<grad::Trace> trace_ = std::make_unique<grad::Trace>();
    std::vector<Form> forms_;
};

}  // namespace
}  // namespace numfuse::api

namespace numfuse::v1 {

std::pair<Array, Arrays> detail::differentiate(const std::function<Array(const Arrays&)>& f, const Arrays& primals) {
    return locked([&] {
        numfuse::grad::Trace trace;
        Arrays results = api::follow(trace, [&](const Arrays& watched) { return to_group(f(watched)); }, primals);
        const View& value = unwrap(results.front());
        if (value.rank() != 0 || kind(value.dtype) != Kind::Float) {
            fail(ErrorKind::Type, "the function must return one real float, not ", np::name(value.dtype), " of shape ",
                 np::shape_text(value.shape()), "; sum it, or use vjp");
        }
        const View one = np::convert(np::Input::weak_int(1), value.dtype, value.device(), scalar_layout());
        Arrays gradients = wrap(trace.pull_back({&one, 1}, true));
        return std::pair(std::move(results.front()), std::move(gradients));
    });
}

Vjp vjp(const std::function<Arrays(const Arrays&)>& f, const Arrays& primals) {
    return locked([&] {
        const auto way = std::make_shared<api::WayBack>();
        return Vjp{way->follow(f, primals),
                   [way](const Arrays& cotangents) { return locked([&] { return way->pull_back(cotangents); }); }};
    });
}

Array stop_gradient(const Array& x) {
    return wrapped([&] { return numfuse::grad::stop_gradient(unwrap(x)); });
}

}  // namespace numfuse::v1
