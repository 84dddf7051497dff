// One row per elementwise op. Its definition is the function of the same name in ops/scalar.
//
//   takes       the dtypes that it works in: NumPy's loops
//   result      its result's dtype, given that one
//   cost        of one element, in vectorised float32 additions
//   vectorised  the dtypes, among those, in which the definition is straight-line code on a CPU
//
// clang-format off
//         name            arity  takes         role    result  cost  vectorised

// Arithmetic.
NUMFUSE_OP(add,            2,     kAll,         Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(subtract,       2,     kNumbers,     Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(multiply,       2,     kAll,         Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(divide,         2,     kInexact,     Ufunc,  Same,   4,    kFloats)
NUMFUSE_OP(floor_divide,   2,     kRealNumbers, Ufunc,  Same,   40,   kNarrowIntegers)
NUMFUSE_OP(remainder,      2,     kRealNumbers, Ufunc,  Same,   40,   kNarrowIntegers)
NUMFUSE_OP(fmod,           2,     kRealNumbers, Ufunc,  Same,   30,   kNarrowIntegers)
NUMFUSE_OP(negative,       1,     kNumbers,     Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(positive,       1,     kNumbers,     Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(absolute,       1,     kAll,         Ufunc,  Real,   1,    kAll)
NUMFUSE_OP(fabs,           1,     kFloats,      Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(sign,           1,     kNumbers,     Ufunc,  Same,   2,    kReals)
NUMFUSE_OP(conjugate,      1,     kNumbers,     Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(square,         1,     kNumbers,     Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(reciprocal,     1,     kNumbers,     Ufunc,  Same,   4,    kReals)
NUMFUSE_OP(sqrt,           1,     kInexact,     Ufunc,  Same,   4,    kFloats)
NUMFUSE_OP(deg2rad,        1,     kFloats,      Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(rad2deg,        1,     kFloats,      Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(heaviside,      2,     kFloats,      Ufunc,  Same,   3,    kAll)

// Powers and logarithms.
NUMFUSE_OP(power,          2,     kNumbers,     Ufunc,  Same,   40,   kNone)
NUMFUSE_OP(float_power,    2,     kDoubles,     Ufunc,  Same,   80,   kNone)
NUMFUSE_OP(cbrt,           1,     kFloats,      Ufunc,  Same,   20,   kNone)
NUMFUSE_OP(hypot,          2,     kFloats,      Ufunc,  Same,   12,   kFloats)
NUMFUSE_OP(exp,            1,     kInexact,     Ufunc,  Same,   10,   kFloats)
NUMFUSE_OP(exp2,           1,     kInexact,     Ufunc,  Same,   14,   kNone)
NUMFUSE_OP(expm1,          1,     kInexact,     Ufunc,  Same,   16,   kNone)
NUMFUSE_OP(log,            1,     kInexact,     Ufunc,  Same,   12,   kFloats)
NUMFUSE_OP(log2,           1,     kInexact,     Ufunc,  Same,   16,   kNone)
NUMFUSE_OP(log10,          1,     kInexact,     Ufunc,  Same,   16,   kNone)
NUMFUSE_OP(log1p,          1,     kInexact,     Ufunc,  Same,   20,   kFloats)
NUMFUSE_OP(logaddexp,      2,     kFloats,      Ufunc,  Same,   30,   kFloats)
NUMFUSE_OP(logaddexp2,     2,     kFloats,      Ufunc,  Same,   200,  kNone)

// Angles.
NUMFUSE_OP(sin,            1,     kInexact,     Ufunc,  Same,   16,   kNone)
NUMFUSE_OP(cos,            1,     kInexact,     Ufunc,  Same,   16,   kNone)
NUMFUSE_OP(tan,            1,     kInexact,     Ufunc,  Same,   24,   kNone)
NUMFUSE_OP(arcsin,         1,     kInexact,     Ufunc,  Same,   20,   kFloats)
NUMFUSE_OP(arccos,         1,     kInexact,     Ufunc,  Same,   20,   kFloats)
NUMFUSE_OP(arctan,         1,     kInexact,     Ufunc,  Same,   20,   kNone)
NUMFUSE_OP(arctan2,        2,     kFloats,      Ufunc,  Same,   30,   kNone)
NUMFUSE_OP(sinh,           1,     kInexact,     Ufunc,  Same,   20,   kNone)
NUMFUSE_OP(cosh,           1,     kInexact,     Ufunc,  Same,   20,   kNone)
NUMFUSE_OP(tanh,           1,     kInexact,     Ufunc,  Same,   16,   kFloats)
NUMFUSE_OP(arcsinh,        1,     kInexact,     Ufunc,  Same,   30,   kNone)
NUMFUSE_OP(arccosh,        1,     kInexact,     Ufunc,  Same,   30,   kNone)
NUMFUSE_OP(arctanh,        1,     kInexact,     Ufunc,  Same,   30,   kNone)

// Rounding, and the parts of a float.
NUMFUSE_OP(floor,          1,     kReals,       Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(ceil,           1,     kReals,       Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(trunc,          1,     kReals,       Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(rint,           1,     kInexact,     Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(signbit,        1,     kFloats,      Ufunc,  Bool,   1,    kAll)
NUMFUSE_OP(copysign,       2,     kFloats,      Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(nextafter,      2,     kFloats,      Ufunc,  Same,   6,    kAll)
NUMFUSE_OP(spacing,        1,     kFloats,      Ufunc,  Same,   4,    kAll)
NUMFUSE_OP(ldexp,          2,     kFloats,      Ufunc,  Same,   60,   kNone)
NUMFUSE_OP(isnan,          1,     kAll,         Ufunc,  Bool,   1,    kAll)
NUMFUSE_OP(isinf,          1,     kAll,         Ufunc,  Bool,   1,    kAll)
NUMFUSE_OP(isfinite,       1,     kAll,         Ufunc,  Bool,   1,    kAll)

// Integers and their bits.
NUMFUSE_OP(gcd,            2,     kIntegers,    Ufunc,  Same,   400,  kNone)
NUMFUSE_OP(lcm,            2,     kIntegers,    Ufunc,  Same,   400,  kNone)
NUMFUSE_OP(bitwise_and,    2,     kExact,       Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(bitwise_or,     2,     kExact,       Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(bitwise_xor,    2,     kExact,       Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(invert,         1,     kExact,       Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(left_shift,     2,     kIntegers,    Ufunc,  Same,   2,    kAll)
NUMFUSE_OP(right_shift,    2,     kIntegers,    Ufunc,  Same,   2,    kAll)
NUMFUSE_OP(bitwise_count,  1,     kIntegers,    Ufunc,  UInt8,  6,    kAll)

// Comparing and choosing. For the logical ops, NumPy's other loops are a cast to bool and then this one.
NUMFUSE_OP(equal,          2,     kAll,         Ufunc,  Bool,   1,    kAll)
NUMFUSE_OP(not_equal,      2,     kAll,         Ufunc,  Bool,   1,    kAll)
NUMFUSE_OP(less,           2,     kAll,         Ufunc,  Bool,   1,    kAll)
NUMFUSE_OP(less_equal,     2,     kAll,         Ufunc,  Bool,   1,    kAll)
NUMFUSE_OP(greater,        2,     kAll,         Ufunc,  Bool,   1,    kAll)
NUMFUSE_OP(greater_equal,  2,     kAll,         Ufunc,  Bool,   1,    kAll)
NUMFUSE_OP(logical_and,    2,     kBool,        Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(logical_or,     2,     kBool,        Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(logical_xor,    2,     kBool,        Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(logical_not,    1,     kBool,        Ufunc,  Same,   1,    kAll)
NUMFUSE_OP(maximum,        2,     kAll,         Ufunc,  Same,   2,    kAll)
NUMFUSE_OP(minimum,        2,     kAll,         Ufunc,  Same,   2,    kAll)
NUMFUSE_OP(fmax,           2,     kAll,         Ufunc,  Same,   2,    kAll)
NUMFUSE_OP(fmin,           2,     kAll,         Ufunc,  Same,   2,    kAll)

// Not ufuncs. The other half of modf is trunc.
NUMFUSE_OP(cast,           1,     kAll,         Helper, Same,   1,    kAll)
NUMFUSE_OP(where,          3,     kAll,         Helper, Same,   1,    kAll)
NUMFUSE_OP(clip,           3,     kAll,         Helper, Same,   3,    kReals)
NUMFUSE_OP(lowest,         2,     kFloats,      Helper, Same,   2,    kAll)
NUMFUSE_OP(highest,        2,     kFloats,      Helper, Same,   2,    kAll)
NUMFUSE_OP(cube,           1,     kWideFloats,  Helper, Same,   2,    kAll)
NUMFUSE_OP(fourth_power,   1,     kWideFloats,  Helper, Same,   2,    kAll)
NUMFUSE_OP(real,           1,     kComplex,     Helper, Real,   1,    kAll)
NUMFUSE_OP(imag,           1,     kComplex,     Helper, Real,   1,    kAll)
NUMFUSE_OP(frexp_mantissa, 1,     kFloats,      Helper, Same,   60,   kNone)
NUMFUSE_OP(frexp_exponent, 1,     kFloats,      Helper, Int32,  60,   kNone)
NUMFUSE_OP(modf_fraction,  1,     kFloats,      Helper, Same,   3,    kAll)
NUMFUSE_OP(erf,            1,     kFloats,      Helper, Same,   16,   kNarrowFloats)

// Random numbers.
NUMFUSE_OP(threefry,       2,     kWord,        Helper, Same,   120,  kAll)
NUMFUSE_OP(multiply_high,  2,     kWord,        Helper, Same,   24,   kAll)
NUMFUSE_OP(fraction32,     1,     kWord,        Helper, Float32, 4,   kAll)
NUMFUSE_OP(fraction64,     1,     kWord,        Helper, Float64, 8,   kAll)
NUMFUSE_OP(exponential_of, 1,     kWideFloats,  Helper, Same,   12,   kAll)
NUMFUSE_OP(sine_of,        1,     kWideFloats,  Helper, Same,   8,    kAll)
// clang-format on
